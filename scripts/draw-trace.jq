# Draws a small trace for the docs:
#   copresent run --trace trace.json -- fock 48
#   jq -r -f scripts/draw-trace.jq trace.json >docs/trace.svg

def left: 150;
def width: 720;
def row: 34;
def colours: {
  "OpenACC kernel": "#0072b2", "OpenMP kernel": "#d55e00", "transfer": "#009e73", "wait": "#c8c8c8"
};

def legend_entry:
  (.cat | split(",")[0]) as $kind
  | if $kind != "kernel" then $kind
    elif .args.runtime == "gcc-openacc" then "OpenACC kernel"
    else "OpenMP kernel" end;

def tenths: . * 10 | round / 10;
def text($x; $y): "<text x='\($x | tenths)' y='\($y)'>\(@html)</text>";
def box($x; $y; $width; $height):
  "<rect x='\($x | tenths)' y='\($y)' width='\($width | tenths)' height='\($height)' fill='\(.)'/>";

.traceEvents
| map(select(.name == "thread_name")) as $tracks
| map(select(.ph == "X" and colours[legend_entry])) as $slices
| ($slices | map(.ts + .dur) | max) as $last
| (width / $last) as $scale
| (($tracks | length) * row + 28) as $axis
| "<svg xmlns='http://www.w3.org/2000/svg' width='\(left + width + 30)' height='\($axis + 44)'"
    + " font-family='sans-serif' font-size='13'>",
  ("white" | box(0; 0; left + width + 30; $axis + 44)),
  ($tracks | to_entries[] | (.key * row + 12) as $y | .value as $track
    | ($track.args.name | text(10; $y + 18)),
      ($slices[] | select(.tid == $track.tid) | . as $slice | colours[legend_entry]
        | box(left + $slice.ts * $scale; $y; [$slice.dur * $scale - 1, 1.5] | max; 26))),
  (pow(10; $last / 6 | log10 | floor) as $unit | ($last / 6 / $unit | round | . * $unit) as $step
    | range(0; $last; $step) as $time
    | ("black" | box(left + $time * $scale; $axis - 14; 1; 16)),
      ("\($time / 1000) ms" | text(left + $time * $scale + 4; $axis))),
  (colours | to_entries | to_entries[] | (left + .key * 150) as $x | .value
    | (.value | box($x; $axis + 18; 14; 14)), (.key | text($x + 20; $axis + 30))),
  "</svg>"
