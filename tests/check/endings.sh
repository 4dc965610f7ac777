#!/usr/bin/env bash
# What a process leaves when it does not reach exit: endings.sh CASE
# shellcheck disable=SC2016,SC2317 # Inner shells expand $0; run_case calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

earlier_job() {
    observe 0 -- "$PROGRAM" round_trip round_trip round_trip
}

# ends STATUS CASE...: a test runner may have left signals ignored.
ends() {
    observe "$1" --check --summary -- env --default-signal "$PROGRAM" "${@:2}"
}

test_termination_and_interruption() {
    earlier_job
    ends 143 enter_openacc be_terminated print_result
    shows 'summary: 512 bytes to device' 'check: no findings'
    lacks 'the result'
    uploaded 512
    holds report.json '.signal == 15 and .live_mappings == 1 and .findings == []'
    ends 130 --faulty stale_openacc be_interrupted
    holds report.json '.signal == 2 and .findings[0].kind == "stale"'
    expect 0 copresent merge -o all.json report.json
    holds all.json '.ranks[0].signal == 2'
}

test_signal_inside_copresent_or_malloc() {
    local place
    for place in while_mapping in_malloc; do
        for _ in {1..8}; do
            MALLOC_ARENA_MAX=1 ends 143 round_trip "be_terminated_$place"
            holds report.json '.signal == 15 and .kernels == 1'
            holds trace.json '[slices("kernel")] | length == 1'
        done
    done
}

test_signal_while_nobody_reads() {
    mkfifo pipe
    expect 143 copresent run --report pipe -- "$PROGRAM" round_trip be_terminated print_result
    lacks 'the result'
}

test_own_handlers() {
    ends 0 handle_termination round_trip be_terminated was_handled_once round_trip
    uploaded 1024
    ends 0 round_trip handle_termination be_terminated was_handled_once round_trip
    uploaded 1024
    holds report.json '.signal == null'
}

test_ignored_and_blocked_signals() {
    observe 0 -- env --ignore-signal=TERM "$PROGRAM" round_trip be_terminated round_trip
    uploaded 1024
    observe 0 -- env --block-signal=TERM "$PROGRAM" round_trip be_terminated round_trip
    uploaded 1024
    ends 0 enter_openacc wait_for_termination leave_openacc
    holds report.json '.signal == null and .bytes_to_host == 512'
}

test_signal_in_a_child() {
    ends 115 round_trip go_on_in_child round_trip be_terminated
    uploaded 512
    holds report.json '.signal == null'
}

test_main_thread_that_ends_first() {
    observe 0 -- "$PROGRAM" enter_openacc end_main_thread
    uploaded 512
}

test_no_code_runs_at_the_end() {
    local ending
    ulimit -c 0
    for ending in 137:be_killed 134:be_aborted 4:leave_at_once; do
        earlier_job
        observe "${ending%:*}" -- "$PROGRAM" round_trip "${ending#*:}"
        holds report.json '.format == "copresent-unfinished-report" and .bytes_to_device == null'
        holds trace.json '[slices("kernel")] | length <= 1'
    done
    expect 1 copresent merge report.json
    shows 'report.json is unfinished'
}

test_script_keeps_an_unfinished_report() {
    observe 0 -- sh -c '"$0" round_trip be_killed; env true' "$PROGRAM"
    holds report.json '.format == "copresent-unfinished-report"'
}

test_end_before_any_mapping() {
    earlier_job
    observe 137 -- "$PROGRAM" be_killed
    uploaded 0
    earlier_job
    expect 137 copresent run -- env COPRESENT_REPORT=report.json COPRESENT_TRACE=trace.json \
        "$PROGRAM" be_killed
    uploaded 0
}

test_program_that_never_starts() {
    earlier_job
    observe 127 -- ./missing
    [[ ! -s report.json && ! -s trace.json ]] || fail "the earlier job's files are left"
}

run_case "$1"
