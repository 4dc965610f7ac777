#!/usr/bin/env bash
# Runs the automatic-mode, ordering and model tests with every pair of compilers, and installs those
# that are missing. Name pairs to run only those:
#
#   matrix.sh [gcc12-llvm19] [gcc16-llvm22] ...
#
# LLVM 21 and 23, and ifx, which has tests of its own, are paired with GCC 12 unless named.
# A pair whose compiler cannot be installed is skipped; with CI=true, it fails.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

logs=$build_dir/matrix-logs
pairs=("$@")
if (($# == 0)); then
    for openmp in "${openmp_compilers[@]}"; do
        pairs+=(gcc{12..16}-"$openmp")
    done
    pairs+=("${further_openmp_compilers[@]/#/gcc12-}")
fi
openmp_compilers+=("${further_openmp_compilers[@]}")
for pair in "${pairs[@]}"; do
    [[ $pair =~ ^gcc1[2-6]-(.+)$ && " ${openmp_compilers[*]} " == *" ${BASH_REMATCH[1]} "* ]] ||
        die "'$pair' is not one of gcc12 to gcc16, a dash, and one of: ${openmp_compilers[*]}"
done

"$root/scripts/setup.sh" matrix
install_copresent
export COPRESENT_SUITES=${COPRESENT_SUITES:-$matrix_suites}
mkdir -p "$logs"

failures=0
for pair in "${pairs[@]}"; do
    # A subshell in a condition would ignore errors.
    set +e
    (set -e && run_tests "$pair") </dev/null &>"$logs/$pair.log"
    result=$(verdict $?)
    set -e
    detail=$(grep -m 1 -E 'tests passed|is skipped' "$logs/$pair.log") || detail="it does not build"
    printf '%-14s %-8s %s\n' "$pair" "$result" "$detail"
    [[ $result != FAILED ]] || ((++failures))
done
((failures == 0)) || die "$failures of ${#pairs[@]} failed; the output is in $logs"
