#!/usr/bin/env bash
# --record, --compare and `copresent diff`, on the time loop of c/port_main.c.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

export PORT
sources=$(dirname "$0")/c

# line_of FILE MODEL MARK
line_of() {
    echo "$1:$(grep -n "pragma $2 .*@$3\$" "$sources/$1" | cut -d : -f 1)"
}

record() {
    expect 0 copresent run --record "good run" "$@" -- "$PORT"
}

# compare STATUS WORD...
compare() {
    expect "$1" copresent run --compare "good run" -- "$PORT" "${@:2}"
}

test_a_port_may_move_split_and_merge_kernels() {
    local words
    record
    shows '^copresent: record: 24 launches, [0-9]+ bytes in /.*/good run/rank-0.recording$'
    for words in '' openmp split merged healed moves "openmp split merged"; do
        # shellcheck disable=SC2086 # Several words.
        compare 0 $words
        shows '^copresent: compare: [0-9]+ launches against 24 recorded; equal results: [1-9][0-9]$'
        lacks '(fault|warning) \[' 'so far'
    done
    expect 0 copresent run --record "good run" -- "$PORT" openmp split merged
    compare 0
}

test_the_first_lasting_difference_is_named() {
    local model
    record
    for model in acc omp; do
        compare 1 wrong split "open${model/omp/mp}"
        shows "fault .differs.: 'u.0:20000.' differs .* at .*$(line_of port.c $model apply), at step 4$" \
            '^  3 of 20000 elements differ$' '^  first: u.12345. is 1\.[0-9]+, and was 0\.[0-9]+$' \
            '^  worst: u.12347. is '
        [[ $(grep -c 'fault .differs.:' <<<"$output") == 1 ]] || fail "later kernels are blamed too"
    done
    compare 1 short
    shows "'next.0:20000.' differs .*$(line_of port.c acc smooth), at step 1$" \
        '1 of 20000 elements differ, and the kernel has changed none' 'next.19998. is NaN'
    compare 1 nan
    shows 'first: u.12345. is NaN, and was '
    expect 1 copresent run --compare "good run" --report report.json -- "$PORT" wrong
    holds report.json '.findings | map(.kind) == ["differs"]'
}

test_a_dropped_update_is_pointed_out() {
    record
    compare 1 no_update
    shows "$(line_of port.c acc smooth), at step 3$" "before the kernel, 'u.0:20000.' differed already: u.0. is 2.0, and was 3.0" \
        "the recording uploads 'u.0:1.' at the OpenACC update at .*$(line_of port_main.c acc update), and this run does not"
}

test_reductions_count() {
    record
    compare 1 wrong_sum
    shows "('sum'|a scalar result) differs .*$(line_of port.c acc norm), at step 2$"
    compare 1 lost_sum openmp
    shows "no kernel gives the result .* = [0-9]" "this run has the .*$(line_of port.c omp lost)"
    compare 1 early_end
    shows 'this run ends before the result'
}

test_tolerances_replace_the_defaults() {
    record
    compare 1 tiny
    expect 0 copresent run --compare "good run" --tolerance "REL=1d-5" -- "$PORT" tiny
    COPRESENT_TOLERANCE=abs=1e-5 compare 0 tiny
    expect 1 copresent run --compare "good run" --tolerance ulp=0 -- "$PORT" merged
    expect 0 copresent run --compare "good run" --tolerance ulp=1000 -- "$PORT" merged
    expect 125 copresent run --compare "good run" --tolerance 1e-5 -- "$PORT"
    shows '^copresent: error: --tolerance is "1e-5", but must be a list such as'
    expect 125 copresent run --tolerance rel=1 -- "$PORT"
    shows '--tolerance has no effect without --compare'
}

test_nan_equals_nan() {
    expect 0 copresent run --record "good run" -- "$PORT" nan
    compare 0 nan openmp
    compare 1
    shows 'and was NaN$'
}

size() {
    stat -c %s "good run/rank-0.recording"
}

test_a_recording_can_be_narrowed() {
    local whole
    record
    whole=$(size)
    ((whole < 20 * 160000)) || fail "$whole bytes are more than the arrays that changed"
    record --steps 1-3
    (($(size) < whole * 2 / 3)) || fail "three steps take $(size) bytes"
    compare 0 wrong
    record --steps 4-
    compare 0 openmp
    compare 1 wrong
    shows "$(line_of port.c acc apply), at step 4$"

    record --kernels "$(line_of port.c acc scale)"
    shows 'record: 6 launches'
    compare 0
    compare 1 wrong
    shows "$(line_of port.c acc scale), at step 4$"

    record --arrays 'other, none*'
    (($(size) < 20000)) || fail "the sums take $(size) bytes"
    compare 0 openmp
    compare 1 wrong
    shows "('sum'|a scalar result) differs"

    record --record-limit 1M
    shows 'the size limit left out the rest'
    (($(size) <= 1 << 20)) || fail "the limit is passed"
    compare 0 wrong
    compare 1 short
}

test_a_bad_recording_is_refused_before_the_run() {
    local file="good run/rank-0.recording"
    compare 125
    output_is "copresent: error: good run holds no recording of rank 0; make one with \`copresent run --record\`"
    record
    cp "$file" whole
    truncate -s -1 "$file"
    compare 125
    output_is "copresent: error: the recording $file is cut short; copy or record it again"
    cp whole "$file"
    printf 'damage' | dd of="$file" bs=1 seek=100000 conv=notrunc status=none
    compare 125
    shows "the recording $file is damaged: bad checksum at byte"
    sed '1s/ 1$/ 2/' whole >"$file"
    compare 125
    shows 'has version 2, and this copresent reads version 1'
    echo '{}' >"$file"
    compare 125
    shows 'is not a recording of copresent'
    expect 125 copresent run --record whole/inside -- "$PORT"
    shows 'cannot record in whole/inside: Not a directory'

    record
    expect 1 copresent run --compare "good run" -- "$PROGRAM" output_openacc
    shows 'nothing could be compared'
}

test_a_full_disk_keeps_the_earlier_recording() {
    record
    (ulimit -f 500 && expect 1 copresent run --record "good run" -- "$PORT" wrong &&
        shows 'cannot write the recording .*File too large')
    [[ $(ls "good run") == rank-0.recording ]] || fail "something is left behind"
    compare 0
}

test_each_rank_has_its_own() {
    expect 0 on_ranks 2 --record "good run" -- "$PORT"
    expect 0 on_ranks 2 --compare "good run" -- "$PORT" openmp
    shows '^copresent: compare of rank 0: 24 launches' '^copresent: compare of rank 1: 24 launches'
    cp "good run/rank-0.recording" "good run/rank-1.recording"
    OMPI_COMM_WORLD_RANK=1 compare 1
    OMPI_COMM_WORLD_RANK=2 compare 125
    shows 'holds no recording of rank 2'
}

test_suppressions_go_by_kind_and_place() {
    printf '# Known.\r\n\r\n STALE  Contents.c \r\n' >"my list"
    expect 0 copresent run --check --suppress "my list" -- "$PROGRAM" --faulty stale_openacc
    shows '^copresent: check: 4 suppressed$'
    lacks 'stale'
    COPRESENT_SUPPRESS="my list" expect 1 copresent run --check -- "$PROGRAM" --faulty freed_openacc
    echo 'stale contents.c:1' >"my list"
    expect 1 copresent run --check --suppress "my list" -- "$PROGRAM" --faulty stale_openacc
    echo 'stail *' >"my list"
    expect 125 copresent run --check --suppress "my list" -- "$PROGRAM" stale_openacc
    shows '^copresent: error: my list:1: "stail" is no kind of finding'

    record
    echo "differs $(line_of port.c acc norm)" >"my list"
    COPRESENT_SUPPRESS="my list" compare 0 wrong_sum
}

test_the_summary_shows_the_port() {
    expect 0 copresent run --summary --report report.json -- "$PORT" openmp split
    shows '^  kernels by device time$' " ms +[0-9]+% +6 launches  OpenMP target .*$(line_of port.c omp scale)$" \
        '1 of 5 kernels, 20%  gcc-openacc$' '4 of 5 kernels, 80%  llvm-openmp$'
    holds report.json '.kernel_ns > 0' '.kernel_ns == (.sites | map(.kernel_ns) | add)'
    expect 0 copresent run --report report.json -- "$PROGRAM" queued
    holds report.json '.kernel_ns > 0'
}

# Times are written into the reports, since a test measures none.
test_diff_names_the_kernel_and_the_array() {
    expect 0 copresent run --report before.json -- "$PORT"
    expect 0 copresent run --report after.json -- "$PORT" openmp moves
    jq '.sites[].kernel_ns = 1e6' before.json >before
    jq '.sites[] |= (.kernel_ns = if .kernels_before == 2 then 3e6 else 1e6 end)' after.json >after
    expect 0 copresent diff before after
    shows "^  slower: 3.0 times, 1.000 ms -> 3.000 ms, OpenMP .*$(line_of port.c omp scale), which was the OpenACC .*$(line_of port.c acc scale)$" \
        "^  began to move: 'u.0:20000.', 160048 -> 160048 bytes to device, 160000 -> 1120000 to host"
    lacks 'faster|new:|gone:|next'
    expect 0 copresent diff before before
    shows 'no kernel is slower or faster' 'every array moves as much as before'
    expect 0 copresent diff "$sources/../samples/report-0.json" after
    shows '^  new: 1.000 ms, OpenMP'
    jq 'del(.kernel_ns)' before.json >older
    expect 0 copresent diff older after
    shows 'timed no kernels'
    expect 1 copresent diff before "$sources/../samples/trace-0.json"
    shows 'is a trace, and this needs a report'
}

run_case "$1"
