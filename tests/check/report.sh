#!/usr/bin/env bash
# --report, and which process writes which file: report.sh CASE
# shellcheck disable=SC2016,SC2317 # Inner shells expand $0; run_case calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

test_fields() {
    observe 0 -- "$PROGRAM" hand_over
    holds report.json \
        '.format == "copresent-report" and .version == 1 and .rank == null and .process > 0' \
        '.device_kind == "cpu" and .findings == [] and .arrays_are_complete' \
        '[.bytes_to_device, .bytes_to_host, .transfers_to_device, .transfers_to_host]
            == [512, 512, 1, 1]' \
        '[.allocations, .bytes_allocated, .kernels, .hand_overs] == [1, 512, 3, 2]' \
        '.live_mappings == 0 and .peak_bytes_in_use >= 512' \
        '.runtimes | map_values([.bytes_to_device, .bytes_to_host, .kernels, .hand_overs]) == {
            "gcc-openacc": [512, 0, 1, 0], "llvm-openmp": [0, 0, 1, 1],
            "gcc-openmp": [0, 512, 1, 1]}' \
        '.arrays | map([.bytes, .owner, .runtime, .kernels, .hand_overs, .crosses_on_every_call])
            == [[512, "table", "gcc-openacc", 3, 2, false]]' \
        '.arrays[0] | (.name | startswith("shared[")) and (.place | test("openacc.c:[0-9]+$"))' \
        '.sites | length == 5 and (map(.bytes_to_device + .bytes_to_host) == [512, 512, 0, 0, 0])'
}

test_fields_of_the_samples_remain() {
    local keys='[paths | map(strings) | select(.[0] != "runtimes") | join(".")] | unique'
    observe 1 --check -- "$PROGRAM" --faulty growing_leak_openacc
    holds report.json "$(jq "$keys" "$(dirname "$0")/samples/report-0.json") - ($keys) == []"
}

test_hidden_copies() {
    observe 0 -- "$PROGRAM" --faulty hidden_copy_llvm_openmp unchanged_upload_openacc
    holds report.json \
        '.arrays | map(.bytes_to_device) == [6144, 2048, 512]' \
        '.arrays[0] | .name == "table" and .crosses_on_every_call' \
        '.arrays[1] | .unchanged_uploads == 3 and (.crosses_on_every_call | not)'
}

test_findings_and_statuses() {
    observe 1 --check -- "$PROGRAM" --faulty growing_leak_openacc dropped_llvm_openmp
    holds report.json '.live_mappings == 3' \
        '.findings | map([.kind, .severity, .count])
            == [["dropped", "warning", 3], ["leak", "fault", 3]]' \
        '.findings[1] | (.place | test("lifetimes.c:[0-9]+$")) and (.message | contains("at exit"))'
    expect 3 copresent run --check -- "$PROGRAM" --faulty stale_openacc fail_with_3
    shows 'check: fault .stale.'
    expect 0 copresent run -- "$PROGRAM" --faulty stale_openacc leak_openacc
    output_is ''
}

test_fatal_error() {
    observe 1 -- "$PROGRAM" --faulty enter_openacc compute_llvm_openmp
    shows 'partially present'
    uploaded 256
    holds report.json '.live_mappings == 1'
}

test_program_that_maps_nothing() {
    observe 0 -- "$PROGRAM" round_trip
    observe 0 --check --summary -- "$PROGRAM" nothing
    lacks fault
    uploaded 0
    observe 0 --check --summary -- true
    output_is ''
    holds report.json '.device_kind == null and .arrays == []'
}

test_wrappers_keep_their_programs_files() {
    local shell
    for shell in sh bash; do
        observe 0 -- "$shell" -c 'env true; "$0" round_trip | cat; env true; exit 0' "$PROGRAM"
        uploaded 512
        rm ./*.json
    done
}

test_child_leaves_its_parents_files_alone() {
    observe 0 --check --summary -- "$PROGRAM" round_trip go_on_in_child
    uploaded 512
    (($(grep -c -e 'no findings' -e 'copresent: summary' <<<"$output") == 2)) ||
        fail "the child spoke too"
}

test_child_that_maps_first_writes_the_files() {
    observe 0 -- "$PROGRAM" go_on_in_child round_trip
    uploaded 512
}

test_child_with_assertions_stays_out_of_the_trace() {
    observe 0 -- "$PROGRAM" round_trip go_on_in_child assert_a_transfer many_round_trips
    uploaded 512
}

test_child_exits_after_queued_work() {
    observe 3 -- "$PROGRAM" queued go_on_in_child fail_with_3
    uploaded 512
}

test_names_are_printed_as_text() {
    observe 1 --check --summary -- "$PROGRAM" steering_name
    (($(grep -cF "'a\u{1b}[H\nb'" <<<"$output") == 3)) || fail "not in error, finding and summary"
    lacks $'\e'
    holds report.json '.arrays[0].name == "a\u001b[H\nb"'
    observe 0 --check --summary -- "$PROGRAM" steering_place
    shows 'check: warning .leak. at .*a.u.1b..Hb.c:7'
    lacks $'\e'
    holds report.json '[.sites[0], .findings[0]] | all(.place | endswith("a\u001b[Hb.c:7"))'
}

test_placeholders() {
    SLURM_PROCID=5 expect 0 copresent run --report 'r%r-p%p-%%.json' -- "$PROGRAM" round_trip
    local files=(r5-p*-%.json)
    holds "${files[0]}" ".rank == 5 and \"r5-p\(.process)-%.json\" == \"${files[0]}\""
}

test_ranks_with_one_name() {
    mkdir 100%r
    cd 100%r
    expect 0 on_ranks 2 --report report.json -- "$PROGRAM" round_trip
    holds report.json '.rank == 0'
    holds report.1.json '.rank == 1'
}

test_variables_alone_and_another_folder() {
    expect 0 copresent run -- env COPRESENT_REPORT=report.json COPRESENT_TRACE=trace.json \
        "$PROGRAM" change_folder round_trip
    uploaded 512
}

test_unwritable_files_cost_only_a_warning() {
    expect 0 copresent run -- env COPRESENT_REPORT=gone/report.json \
        COPRESENT_TRACE=gone/trace.json "$PROGRAM" hand_over
    shows 'cannot write .*/gone/report.json: No such file' 'cannot write .*/gone/trace.json'
    (($(wc -l <<<"$output") == 2)) || fail "a warning is repeated"
    expect 0 copresent run --report /dev/full --trace /dev/full -- "$PROGRAM" hand_over
    shows 'cannot write /dev/full: No space'
}

run_case "$1"
