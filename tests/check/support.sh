# shellcheck shell=bash
# What the tests of reports, traces and merge share. Each function test_NAME of a script is a case.

# shellcheck source-path=SCRIPTDIR source=../cli/support.sh
source "$(dirname "$0")/../cli/support.sh"

export PROGRAM

# holds FILE CONDITION...: each is a jq expression that must be true of the file.
holds() {
    local file=$1 condition
    shift
    # shellcheck disable=SC2016 # The variable is jq's.
    local helpers='def slices($kind): .traceEvents[] | select(.cat // "" | split(",")[0] == $kind);'
    [[ -s $file ]] || fail "there is no $file"
    for condition; do
        [[ $(jq "$helpers $condition" "$file") == true ]] ||
            fail "$condition is not true of: $(head -c 4000 "$file")"
    done
}

# observe STATUS ARGUMENTS...: runs a command with report.json and trace.json.
observe() {
    expect "$1" copresent run --report report.json --trace trace.json "${@:2}"
}

# Both files must be whole, and show that many bytes going to the device.
uploaded() {
    holds report.json ".bytes_to_device == $1"
    local uploads='slices("transfer") | select(.name | startswith("upload"))'
    holds trace.json "[0, ($uploads).args.bytes] | add == $1"
}

# on_ranks COUNT ARGUMENTS...
on_ranks() {
    mpirun --allow-run-as-root --oversubscribe -n "$1" copresent run "${@:2}"
}
