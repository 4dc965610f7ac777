# Draws the scaling, sweep and large groups of a CSV file from copresent-bench:
#
#     gnuplot -c plot.gnuplot FIGURES.csv PLOT.svg

if (ARGC != 2) {
    print "usage: gnuplot -c plot.gnuplot FIGURES.csv PLOT.svg"
    exit status 2
}
csv = ARG1

set terminal svg size 1080, 680 font "sans-serif,13" background "white"
set output ARG2
set datafile separator comma
set datafile missing NaN
set border 3 linecolor "#777777"
set tics nomirror textcolor "#333333"
set grid linetype 1 linecolor "#e4e4e4"
set style data linespoints
set key Left reverse vertical samplen 2

set linetype 1 linecolor "#0072b2" linewidth 2.5 pointtype 7 pointsize 0.6
set linetype 2 linecolor "#d55e00" linewidth 1.5 pointtype 5 pointsize 0.5
set linetype 3 linecolor "#009e73" linewidth 1.5 pointtype 9 pointsize 0.6
set linetype 4 linecolor "#56b4e9" linewidth 2.5 pointtype 13 pointsize 0.6

# Both give NaN, which gnuplot passes over, for the lines of other rows and contenders.
in_groups(groups) = strstrt(groups, strcol("group")) > 0
median(groups, row, contender) = \
    in_groups(groups) && strcol("row") eq row && strcol("contender") eq contender \
    ? column("median") : NaN
rate(row, contender) = column("size") / median("sweep large", row, contender)

set multiplot

array table_rows = ["random lookup", "add an entry", "heap per entry"]
array table_titles = ["Random lookup, ns", "Adding an entry, ns", "Heap per entry, bytes"]
array tables = ["copresent", "libgomp", "libomptarget"]
set size 1 / 3.0, 0.46
set logscale x
set xrange [7:1.5e6]
set xtics ("10" 10, "100" 100, "1k" 1e3, "10k" 1e4, "100k" 1e5, "1M" 1e6)
set xlabel "entries"
set logscale y
set key at screen 0.5, 0.52 center center maxrows 1
do for [panel = 1:3] {
    set origin (panel - 1) / 3.0, 0.54
    set title table_titles[panel]
    if (panel == 3) {
        unset logscale y
        set yrange [0:*]
    }
    plot for [i = 1:3] csv using "size":(median("scaling", table_rows[panel], tables[i])) \
        linetype i title (panel == 1 ? tables[i] : "")
}

array directions = ["upload", "download"]
array direction_titles = ["Upload of ordinary memory, GB/s", "Download of ordinary memory, GB/s"]
array movers = ["copresent (OpenACC)", "libgomp", "libomptarget", "copresent (OpenMP)"]
set size 0.5, 0.44
set xrange [5:2.0**30]
set xtics ("8 B" 8, "512 B" 512, "32 KiB" 2**15, "2 MiB" 2**21, "512 MiB" 2**29)
set xlabel "size"
set key at screen 0.5, 0.025
do for [panel = 1:2] {
    set origin (panel - 1) / 2.0, 0.05
    set title direction_titles[panel]
    plot for [i in "1 4 2 3"] csv using "size":(rate(directions[panel], movers[i + 0])) \
        smooth unique with linespoints linetype i + 0 title (panel == 1 ? movers[i + 0] : "")
}

unset multiplot
