#!/usr/bin/env bash
# Runs one test that copresent_add_test described: run-case.sh FILE.case
#
# It passes on exit status 0 or, with FAILS, on a failure that is no crash and matches that regex.
# OUTPUT must match too. Both are extended regexes, tried on all output and on each line. REPORT
# compares top-level numbers of the report, summed over ranks. Status 77 is a skip.
#
# This also runs in the GPU bundle, so it uses only bash and coreutils.
set -euo pipefail

readonly SKIPPED=77 VALGRIND_FAULT=99 TIMED_OUT=124

declare -a built_in program args=() run_flags=() env=() report=() emulator=()
declare device direct ranks timeout output fails skip_reason valgrind=FALSE

# The bundle holds the three trees that a case names in other places.
load_case() {
    local settings trees=(prefix build source) i
    settings=$(<"$1")
    eval "$settings"
    [[ -n ${COPRESENT_BUNDLE-} ]] || return 0
    for i in "${!trees[@]}"; do
        settings=${settings//"${built_in[i]}"/"@BUNDLE@/${trees[i]}"}
    done
    eval "${settings//@BUNDLE@/"$COPRESENT_BUNDLE"}"
}

fail() {
    echo "FAILED: $*"
    exit 1
}

matches() {
    local regex=$1 line
    [[ $log =~ $regex ]] && return
    while IFS= read -r line; do
        [[ $line =~ $regex ]] && return
    done <<<"$log"
    return 1
}

# Prints the sum of one top-level number over all reports.
reported() {
    local key=$1 file json sum=0 nested='\{[^{}]*\}'
    for file in report-*.json; do
        [[ -f $file ]] || return 1
        json=$(<"$file")
        json=${json#*\{}
        while [[ $json =~ $nested ]]; do
            json=${json/"${BASH_REMATCH[0]}"/}
        done
        [[ $json =~ \"$key\":[[:space:]]*([0-9]+) ]] || return 1
        sum=$((sum + BASH_REMATCH[1]))
    done
    echo "$sum"
}

build_command() {
    command=(env "${env[@]}")
    if ((${#report[@]})); then
        command+=("COPRESENT_REPORT=$PWD/report-%p.json")
    fi
    if [[ -n ${ranks-} ]]; then
        # Containers run as root, and have fewer cores than a test has ranks.
        command+=(mpirun --allow-run-as-root --oversubscribe -n "$ranks")
    fi
    if [[ $direct == FALSE ]]; then
        command+=("${emulator[@]}" "$(type -P copresent)" run --device "$device")
        command+=("${run_flags[@]}" --)
    fi
    if [[ $valgrind == TRUE ]]; then
        command+=(valgrind --quiet --error-exitcode="$VALGRIND_FAULT" --fair-sched=yes
            --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite
            --num-callers=40 --suppressions="$COPRESENT_PREFIX/share/copresent/valgrind.supp")
    fi
    command+=("${emulator[@]}" "${program[@]}" "${args[@]}")
}

check_status() {
    local status=$1
    ((status != SKIPPED)) || exit "$SKIPPED"
    ((status != TIMED_OUT)) || fail "no result after $limit s"
    ((status != VALGRIND_FAULT)) || fail "valgrind found errors"
    ((status < TIMED_OUT)) || fail "crashed or could not start: status $status"
    if [[ -z $fails ]]; then
        ((status == 0)) || fail "status $status"
    else
        ((status != 0)) || fail "succeeded, but should fail with: $fails"
        matches "$fails" || fail "the failure does not match: $fails"
    fi
}

check_report() {
    local expected key actual
    for expected in "${report[@]}"; do
        key=${expected%%=*}
        actual=$(reported "$key") || fail "no report with $key"
        [[ $key=$actual == "$expected" ]] || fail "the report has $key=$actual, not $expected"
    done
}

load_case "${1:?usage: run-case.sh FILE.case}"
if [[ -n ${skip_reason-} ]]; then
    echo "skipped: $skip_reason"
    exit "$SKIPPED"
fi
export COPRESENT_PREFIX=${built_in[0]}
export PATH=$COPRESENT_PREFIX/bin:$PATH

work=$(mktemp -d)
# Two of Open MPI's mpirun that start together race to make a folder in TMPDIR, and the loser fails.
TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -rf "$work" "$TMPDIR"' EXIT
cd "$work"

limit=${timeout:-60}
if [[ $valgrind == TRUE ]] || ((${#emulator[@]})); then
    limit=$((limit * 5))
fi

build_command
echo "+ ${command[*]}"
status=0
timeout --kill-after=5 "$limit" "${command[@]}" </dev/null >.output 2>&1 || status=$?
log=$(tr -d '\0' <.output)
echo "$log"

check_status "$status"
[[ -z $output ]] || matches "$output" || fail "the output does not match: $output"
check_report
