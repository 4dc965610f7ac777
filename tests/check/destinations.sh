#!/usr/bin/env bash
# Reports and traces that go to streams, links, busy files and full disks: destinations.sh CASE
# shellcheck disable=SC2016,SC2317 # Inner shells expand $0; run_case calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

# log_has LINE...: and after those lines, a report and then a trace of 200 kernels.
log_has() {
    output=$(head -n $# log)
    output_is "$(printf '%s\n' "$@")"
    tail -n +$(($# + 1)) log | jq -s . >both.json
    holds both.json 'length == 2 and .[0].kernels == 200' \
        '.[1] | [slices("kernel")] | length == 200'
}

test_log_keeps_its_lines() {
    local name
    for name in /dev/stdout /dev/stderr /proc/self/fd/1 log; do
        echo earlier >log
        copresent run --report $name --trace $name -- "$PROGRAM" print_result many_round_trips \
            >>log 2>&1
        log_has earlier 'the result'
    done
    {
        echo earlier
        copresent run --report /dev/stdout --trace /dev/stdout -- \
            sh -c 'echo "$(env echo script)"; "$0" many_round_trips; true' "$PROGRAM"
    } >log
    log_has earlier script
}

test_inherited_descriptor() {
    copresent run --report /dev/fd/3 -- "$PROGRAM" round_trip 3>>all
    copresent run --report /dev/fd/3 -- "$PROGRAM" nothing 3>>all
    jq -s 'map(.kernels)' all >kernels.json
    holds kernels.json '. == [1, 0]'
}

test_redirected_standard_output() {
    copresent run --report /dev/stdout -- "$PROGRAM" redirect_output print_result round_trip \
        >report.json
    holds report.json '.kernels == 1'
    [[ $(<own.txt) == 'the result' ]] || fail "the program's file has more than its line"
}

test_reused_descriptors() {
    observe 0 -- "$PROGRAM" round_trip take_all_descriptors many_round_trips
    output_is ''
    uploaded $((201 * 512))
    copresent run --report /dev/stdout -- "$PROGRAM" round_trip take_all_descriptors >report.json
    holds report.json '.kernels == 1'
    [[ ! -s own.txt ]] || fail "the program's file was written"
}

test_named_pipes() {
    mkfifo report trace
    cat report >report.json &
    cat trace >trace.json &
    expect 0 copresent run --report report --trace trace -- \
        sh -c 'env true; "$0" many_round_trips; true' "$PROGRAM"
    wait
    uploaded $((200 * 512))
    [[ -p report && -p trace ]] || fail "a pipe was replaced"
}

test_reader_that_leaves() {
    mkfifo trace
    true <trace &
    expect 0 copresent run --trace trace -- env --default-signal=PIPE \
        "$PROGRAM" many_round_trips many_round_trips print_result
    shows 'warning: cannot write .*/trace: Broken pipe' 'the result'
}

test_standard_error_without_a_reader() {
    mkfifo pipe
    # shellcheck disable=SC2094 # Opens the pipe to write, and then takes its only reader away.
    exec 3<>pipe 4>pipe 3<&-
    expect 0 sh -c 'copresent run --report /dev/stderr -- env --default-signal=PIPE \
        "$0" round_trip print_result 2>&4' "$PROGRAM"
    output_is 'the result'
}

test_links() {
    echo '{}' >kept.json
    chmod 640 kept.json
    ln kept.json twin.json
    ln -s kept.json report.json
    ln -s new.json trace.json
    observe 0 -- "$PROGRAM" round_trip
    uploaded 512
    [[ -L report.json && -L trace.json ]] || fail "a link has gone"
    [[ $(stat -c %a kept.json) == 640 ]] || fail "the permissions have changed"
    cmp kept.json twin.json
}

test_files_that_the_program_removes() {
    observe 0 -- "$PROGRAM" round_trip remove_files
    holds report.json '.bytes_to_device == 512'
    shows 'cannot write .*/trace.json: it was removed while the program ran'
}

test_one_file_for_both() {
    expect 125 copresent run --report both.json --trace ./both.json -- "$PROGRAM" round_trip
    shows 'the report and the trace would both go to .*both.json'
    expect 0 copresent run -- env COPRESENT_REPORT=both.json COPRESENT_TRACE=both.json \
        "$PROGRAM" many_round_trips
    shows 'cannot write .*both.json: this process has it open for something else'
    holds both.json '.kernels == 200'
}

test_two_processes_at_once() {
    COMMAND='env true; "$PROGRAM" hand_over' observe 0 -- "$PROGRAM" many_round_trips run_command
    shows 'another process is writing .*/trace.json, so this one writes .*/trace.[0-9]+.json'
    uploaded $((200 * 512))
    holds report.*.json '.kernels == 3'
    holds trace.*.json '[slices("kernel")] | length == 3'
}

test_commands_without_run_leave_the_files_alone() {
    COMMAND='env true' expect 0 copresent run -- env COPRESENT_REPORT=report.json \
        COPRESENT_TRACE=trace.json sh -c '"$0" round_trip run_command; env true' "$PROGRAM"
    uploaded 512
}

# within KIBIBYTES COMMAND...: SIGXFSZ would end the program, if it got one.
within() {
    (ulimit -f "$1" && env --default-signal=XFSZ "${@:2}")
}

test_trace_that_does_not_fit() {
    local size
    for size in 2 17 40; do
        expect 0 within $size copresent run --trace trace.json -- \
            "$PROGRAM" many_round_trips print_result
        shows 'warning: cannot write .*/trace.json: File too large' 'the result'
        (($(wc -l <<<"$output") == 2)) || fail "the warning is repeated"
        holds trace.json '.traceEvents | length > 1'
        (($(wc -c <trace.json) > (size - 1) * 1024)) || fail "events that fitted are missing"
    done
}

test_report_that_does_not_fit() {
    expect 0 within 1 copresent run --report report.json -- "$PROGRAM" round_trip
    shows 'warning: cannot write .*/report.json: File too large'
    holds report.json '.format == "copresent-unfinished-report"'
}

run_case "$1"
