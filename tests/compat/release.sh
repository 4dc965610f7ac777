#!/usr/bin/env bash
# Holds today's tree to the frozen files in $RELEASE: release.sh CASE
# shellcheck disable=SC2016,SC2317 # Quoted variables are jq's; run_case calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=../cli/support.sh
source "$(dirname "$0")/../cli/support.sh"

export RELEASE PROGRAM

test_files() {
    local file
    while read -r file; do
        [[ -s $COPRESENT_PREFIX/$file ]] || fail "$file is no longer installed"
    done <"$RELEASE/files.txt"
}

test_interposed_symbols() {
    local library symbol
    while read -r library symbol; do
        output=$(nm --dynamic --defined-only "$COPRESENT_PREFIX/lib/$library")
        shows " [TW] $symbol\$"
    done <"$RELEASE/interposed.txt"
}

# An option is parsed before --help takes effect.
test_options() {
    local words
    while read -ra words; do
        expect 0 copresent "${words[@]}" --help
    done <"$RELEASE/options.txt"
    expect 2 copresent run --never-released --help
}

# That a bad value is refused shows that the variable is still read.
test_variables() {
    local name good bad
    while read -r name good bad; do
        expect 0 env "$name=$good" copresent run -- "$PROGRAM" sharing
        lacks warning
        expect 125 env "$name=$bad" copresent run -- "$PROGRAM" sharing
        shows "$bad"
    done <"$RELEASE/variables.txt"
}

# Today's merge may add keys, but must have each value of the old one in its place.
merges_as_before() {
    local kind=$1
    copresent merge -o merged.json "$RELEASE/$kind"-?.json
    expect 0 jq -nc --slurpfile old "$RELEASE/merged-$kind.json" --slurpfile new merged.json '
        [$old[0] | tostream | select(length == 2) | . as [$path, $value]
            | select($new[0] | getpath($path) != $value)]'
    output_is '[]'
}

test_old_reports_merge() {
    merges_as_before report
}

test_old_traces_merge() {
    merges_as_before trace
}

test_old_merged_files_merge() {
    expect 0 copresent run --report report.json --trace trace.json -- "$PROGRAM" sharing
    copresent merge -o all.json "$RELEASE/merged-report.json" report.json
    expect 0 jq -es '.[0] as $all | .[1:]
        | $all.bytes_to_device == (map(.bytes_to_device) | add)
        and ($all.arrays | length) == (map(.arrays | length) | add)
        and ($all.ranks | map(.rank)) == [null, 0, 1]
        and $all.findings == .[0].findings' all.json "$RELEASE/merged-report.json" report.json

    copresent merge -o all.json "$RELEASE/merged-trace.json" trace.json
    expect 0 jq -es 'map(.traceEvents | map([.pid, .name, .args])) as [$all, $old, $new]
        | $all == $old + ($new | map(.[0] = 3))' all.json "$RELEASE/merged-trace.json" trace.json
}

# A job may have ranks of both releases, and a reader may rely on each key.
test_reports_keep_their_keys() {
    expect 0 copresent run --report new.json -- "$PROGRAM" sharing
    expect 0 jq -nc --slurpfile old "$RELEASE/report-1.json" --slurpfile new new.json '
        def shape: [{format, version}, keys[], {array: .arrays[0] | keys[]},
            {site: .sites[0] | keys[]}, {runtime: .runtimes["gcc-openacc"] | keys[]}];
        ($old[0] | shape) - ($new[0] | shape)'
    output_is '[]'
    expect 0 copresent merge -o both.json new.json "$RELEASE/report-1.json"
}

run_case "$1"
