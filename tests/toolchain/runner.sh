#!/usr/bin/env bash
# Every other test trusts run-case.sh, so this one checks that it fails, for the right reason.
set -euo pipefail

# expect STATUS WORDS SCRIPT [SETTING...]
expect() {
    local expected=$1 words=$2 script=$3 status=0 output
    shift 3
    printf '%s\n' "built_in=('$COPRESENT_PREFIX') direct=TRUE output= fails= program=(bash)" \
        "args=(-c ${script@Q})" "$@" >inner.case
    output=$(bash "$(dirname "$0")/../run-case.sh" inner.case) || status=$?
    if [[ $status != "$expected" || $output != *"$words"* ]]; then
        echo "expected status $expected and '$words', but got $status and: $output"
        exit 1
    fi
}

write_report="echo '{\"nested\": {\"bytes\": 1}, \"bytes\": 2}' >report-0.json"

expect 0 "" "echo first; echo second" "output=^second$"
expect 1 "FAILED: the output does not match" "echo first" "output=second"
expect 1 "FAILED: status 3" "exit 3"
expect 77 "" "exit 77"
expect 1 "FAILED: no result after 1 s" "sleep 30" "timeout=1"
expect 0 "" "echo refused; exit 1" "fails=refused"
expect 1 "FAILED: succeeded" "echo refused" "fails=refused"
expect 1 "FAILED: the failure does not match" "exit 1" "fails=refused"
expect 1 "FAILED: crashed" "echo refused; exit 139" "fails=refused"
expect 0 "" "$write_report" "report=(bytes=2)"
expect 1 "FAILED: the report has bytes=2" "$write_report" "report=(bytes=1)"
expect 1 "FAILED: no report" "true" "report=(bytes=2)"

# The inner test must not be given this one's temporary folder.
touch "$TMPDIR/outer"
expect 0 "" "cd \"\$TMPDIR\" && test ! -e outer"
