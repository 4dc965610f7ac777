#!/usr/bin/env bash
# --trace: trace.sh CASE
# shellcheck disable=SC2016,SC2317 # Quoted variables are jq's; run_case calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

test_transfers_kernels_and_memory() {
    observe 0 -- "$PROGRAM" hand_over
    holds trace.json \
        '.format == "copresent-trace" and .version == 1 and .start_unix_us > 0' \
        '[slices("transfer") | [.name, .args.bytes, .args.runtime]]
            == [["upload shared[0:64]", 512, "gcc-openacc"],
                ["download shared[0:64]", 512, "gcc-openmp"]]' \
        '[slices("kernel").args.runtime] == ["gcc-openacc", "llvm-openmp", "gcc-openmp"]' \
        'all(slices("kernel"); .name | test("^kernel open(acc|mp).c:[0-9]+$"))' \
        '[.traceEvents[] | select(.ph == "X") | .ts, .ts + .dur] | . == sort' \
        '[.traceEvents[] | select(.ph == "C").args.bytes] | first >= 512 and last == 0'
}

test_queues_waits_and_hooks() {
    COPRESENT_CPU_DELAY_MS=300 observe 0 -- "$PROGRAM" queued
    holds trace.json \
        '(.traceEvents[] | select(.args.name == "queue 0 of device 0").tid) as $queue
            | [slices("kernel") | [.args.runtime, .tid == $queue]] | sort
            == [["gcc-openacc", true], ["llvm-openmp", false]]' \
        '[slices("enqueue").args.runtime] == ["gcc-openacc"]' \
        'any(slices("wait"); .args.runtime == "llvm-openmp")' \
        '[slices("hook").name] == ["callback"]'
}

test_threads() {
    observe 0 -- "$PROGRAM" threads
    uploaded 1024
    holds trace.json \
        '[slices("kernel").tid] | unique | length == 2' \
        '[.traceEvents[] | select(.name == "thread_name").args.name] | unique
            == ["worker \"\\\ufffd"]'
}

test_names_stay_text() {
    local name='"\"}],\\\n\t<b>größe"'
    observe 0 -- "$PROGRAM" awkward_name
    holds trace.json "[slices(\"transfer\").args.array] == [$name]"
    holds report.json ".arrays[0].name == $name"
}

test_memory_is_bounded() {
    expect 0 copresent run --trace trace.json -- "$PROGRAM" many_events
    holds trace.json '[slices("transfer")] | length == 41000'
}

test_killed_program() {
    local cases=()
    while ((${#cases[@]} < 100)); do
        cases+=(round_trip)
    done
    expect 137 copresent run --trace trace.json -- "$PROGRAM" "${cases[@]}" be_killed
    holds trace.json '[slices("kernel")] | length > 50'
}

test_pipe() {
    copresent run --trace /dev/stdout -- "$PROGRAM" round_trip | cat >trace.json
    holds trace.json '[slices("kernel")] | length == 1'
}

run_case "$1"
