#!/usr/bin/env bash
# copresent merge: merge.sh CASE. The samples are files of version 1, which must stay readable.
# shellcheck disable=SC2016,SC2317 # Quoted variables are jq's; run_case calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

cp "$(dirname "$0")"/samples/*.json .

# refuses REGEX FILE...: and leaves the folder as it was.
refuses() {
    echo earlier >all.json
    local before
    before=$(ls -A)
    expect 1 copresent merge --output all.json "${@:2}"
    shows "$1"
    [[ $(<all.json) == earlier && $(ls -A) == "$before" ]] || fail "the folder has changed"
}

test_sample_reports() {
    copresent merge report-1.json report-0.json >all.json
    holds all.json \
        '.format == "copresent-merged-report" and .version == 1' \
        '[.bytes_to_device, .bytes_to_host, .live_mappings, .peak_bytes_in_use]
            == [3584, 512, 6, 1536]' \
        '.ranks | map([.rank, .bytes_to_device]) == [[0, 1536], [1, 2048]]' \
        '.runtimes["gcc-openacc"].bytes_to_device == 3584' \
        '.arrays | map(.rank) == [1, 0, 0, 0, 1, 1, 1] and all(.bytes == 512)' \
        '.sites | map(.bytes_to_device) == [3072, 512]' \
        '.findings | map([.kind, .count, .ranks]) == [["leak", 6, [0, 1]]]'
}

test_sample_traces() {
    expect 0 copresent merge -o all.json trace-0.json trace-1.json
    local first_kernel='first(slices("kernel") | select(.pid == 2)).ts + .start_unix_us'
    holds all.json \
        '.format == "copresent-merged-trace" and .version == 1' \
        '[.traceEvents[] | select(.name == "process_name") | [.pid, .args.name]]
            == [[1, "rank 0"], [2, "rank 1"]]' \
        ".traceEvents | length == $(cat trace-?.json | grep -c '"ph"')" \
        "$first_kernel - $(jq "first(.traceEvents[] | select(.name | startswith(\"kernel\"))).ts
            + .start_unix_us" trace-1.json) | fabs < 1"
}

test_in_two_steps() {
    local kind
    for kind in report trace; do
        copresent merge $kind-0.json >first.json
        copresent merge $kind-1.json >second.json
        copresent merge $kind-?.json >direct.json
        expect 0 cmp direct.json <(copresent merge first.json $kind-1.json)
        expect 0 cmp direct.json <(copresent merge first.json second.json)
    done
}

test_under_mpirun() {
    expect 0 on_ranks 3 --report r%r.json --trace t%r.json -- "$PROGRAM" hand_over
    expect 0 copresent merge -o report.json r?.json
    expect 0 copresent merge -o trace.json t?.json
    uploaded 1536
    holds report.json '[.ranks[].rank] == [0, 1, 2] and .hand_overs == 6 and (.sites | length == 5)'
    holds trace.json '[slices("kernel").pid] == [1, 1, 1, 2, 2, 2, 3, 3, 3]'
}

test_foreign_files() {
    echo '{"format": "other", "version": 1}' >other.json
    echo text >text.json
    : >empty.json
    head -c 300 trace-0.json >cut.json
    local file
    for file in other.json text.json empty.json cut.json; do
        refuses "$file is not a report or trace of copresent" report-0.json "$file"
    done
    refuses 'cannot read missing.json' missing.json
    refuses 'cannot read \.' .
    expect 2 copresent merge
}

test_unknown_version() {
    local kind
    for kind in report trace; do
        jq '{format, version: 2}' $kind-1.json >new.json
        refuses 'new.json has version 2, and this copresent reads version 1' $kind-0.json new.json
    done
}

test_damaged_files() {
    jq 'del(.kernels)' report-1.json >bad.json
    refuses 'bad.json is damaged: missing field .kernels.' report-0.json bad.json
    jq '.traceEvents += [7]' trace-1.json >bad.json
    refuses 'bad.json is damaged' trace-0.json bad.json
}

test_files_that_do_not_belong_together() {
    refuses 'a report and a trace' report-0.json trace-1.json
    refuses 'come from the same process' report-0.json report-1.json report-0.json
    copresent merge trace-?.json >merged.json
    refuses 'merged.json is merged already' merged.json
    refuses 'come from the same process' merged.json merged.json
    refuses 'a report and a trace' merged.json report-0.json
    copresent merge report-?.json >merged.json
    refuses 'come from the same process' merged.json report-1.json
}

test_bad_output() {
    expect 1 copresent merge -o ./report-0.json report-?.json
    shows 'one of the files to merge'
    holds report-0.json '.rank == 0'
    expect 1 copresent merge -o . report-?.json
    shows 'not a plain file'
    expect 1 copresent merge -o gone/all.json report-?.json
    shows 'cannot write gone/all.json: No such file'
}

test_standard_output_by_name() {
    echo earlier >log
    copresent merge -o /dev/stdout report-?.json >>log
    [[ $(head -n 1 log) == earlier ]] || fail "the log has lost its line"
    tail -n +2 log >all.json
    holds all.json '.ranks | length == 2'
}

test_input_from_a_pipe() {
    refuses 'it is not a plain file' report-0.json <(cat report-1.json)
}

test_reader_that_has_gone() {
    mkfifo pipe
    # shellcheck disable=SC2094 # Opens the pipe to write, and then takes its only reader away.
    exec 3<>pipe 4>pipe 3<&-
    local words
    for words in 'merge trace-?.json' 'merge -o /dev/stdout report-?.json' doctor; do
        expect 141 sh -c "copresent $words >&4"
        output_is ''
    done
}

# The limits leave room for neither all the text of a kind, nor all its files open at once.
test_memory_and_descriptors_are_bounded() {
    jq -c '.traceEvents |= [range(12000) as $_ | .[]]' trace-0.json >large.json
    jq -c '.arrays |= [range(150) as $_ | .[]]' report-0.json >wide.json
    local rank
    for rank in {1..40}; do
        sed "s/\"rank\":0/\"rank\":$rank/" wide.json >"r$rank.json"
        jq -c ".rank = $rank" trace-1.json >"t$rank.json"
    done
    (
        ulimit -d 4096 -n 20
        copresent merge -o trace.json large.json t[0-9]*.json
        copresent merge -o report.json r[0-9]*.json
        copresent merge -o again.json report.json report-0.json
    )
    holds again.json '.arrays | length == 40 * 150 * 3 + 3'
    holds report.json '.arrays | length == 40 * 150 * 3'
    (($(grep -c '"pid":1,' trace.json) == 12000 * $(grep -c '"ph"' trace-0.json))) ||
        fail "events are missing"
}

run_case "$1"
