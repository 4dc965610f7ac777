#!/usr/bin/env bash
# Runs GCC's own libgomp tests on the CPU device.
#
#   run.sh [--only REGEX] [--keep-baseline] PREFIX [SUITE...]
#
# Each test that passes with `copresent run --no-auto`, its baseline, must also pass in the automatic
# mode, unless exceptions.txt lists it. The suites are openacc-c, openacc-fortran, openmp-c (with C++)
# and openmp-fortran; the default is all.
#
#   --only REGEX       takes the tests whose path matches
#   --keep-baseline    reuses the baselines of an earlier run, and so runs only the automatic mode
#
# The tests come from Debian's gcc-12-source. They are unpacked and built once, in
# COPRESENT_GCC_SUITE_DIR (build/gcc-suite), where their logs stay too. JOBS run at a time, each for
# at most TIME_LIMIT seconds (60).
set -euo pipefail
shopt -s nullglob
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/common.sh
source "$here/../../scripts/common.sh"

readonly SKIPPED=77
folder=$(realpath -m "${COPRESENT_GCC_SUITE_DIR:-$build_dir/gcc-suite}")
# Many tests spend their time waiting, so more of them run than there are cores.
jobs=${JOBS:-$((2 * CMAKE_BUILD_PARALLEL_LEVEL))}

skip() {
    echo "gcc-suite: skipped: $*"
    [[ ${CI-} != true ]] || exit 1
    exit "$SKIPPED"
}

unpack_sources() {
    local archives=(/usr/src/gcc-12/gcc-12*.tar.xz) unpacking
    [[ ! -d $folder/source ]] || return 0
    ((${#archives[@]})) || skip "it needs Debian's package gcc-12-source"
    mkdir -p "$folder"
    unpacking=$(mktemp -d "$folder/unpacking.XXXXXX")
    tar -xf "${archives[0]}" -C "$unpacking" --strip-components=1 --wildcards \
        '*/libgomp/testsuite' '*/libgomp/*.h' '*/include/gomp-constants.h'
    mv -T "$unpacking" "$folder/source"
}

offloading() {
    grep -ilE 'omp +target' "$@"
}

# Sets `tests`, and `least`: a little under the number that pass, so that a broken device cannot
# pass the suite.
choose_tests() {
    case $1 in
    openacc-c)
        least=310
        tests=(libgomp.oacc-c{,-c++-common}/*.c)
        ;;
    openacc-fortran)
        least=175
        tests=(libgomp.oacc-fortran/*.[fF]{,90,95,03,08})
        ;;
    openmp-c)
        least=145
        mapfile -t tests < <(offloading libgomp.c{,-c++-common,/*}/*.c libgomp.c++{,/*}/*.C)
        ;;
    openmp-fortran)
        least=72
        mapfile -t tests < <(offloading libgomp.fortran{,/*}/*.[fF]{,90,95,03,08})
        ;;
    *) die "'$1' is none of: ${all_suites[*]}" ;;
    esac
}

count() {
    grep -c "^$1 " <<<"$results" || true
}

run_suite() {
    local suite=$1 tests least results verdict test log unexpected=0
    choose_tests "$suite"
    if [[ -n $only ]]; then
        least=0
        mapfile -t tests < <(printf '%s\n' "${tests[@]}" | grep -E -- "$only")
        ((${#tests[@]})) || return 0
    fi
    chosen=$((chosen + ${#tests[@]}))
    results=$(printf '%s\n' "${tests[@]}" | xargs -n 1 -P "$jobs" "$here/one-test.sh")

    while read -r verdict test log; do
        if grep -qF "$test:" "$here/exceptions.txt"; then
            case $verdict in
            regressed) echo "known exception: $test" ;;
            passed) echo "passes, although exceptions.txt lists it: $test" ;;
            esac
        elif [[ $verdict == regressed ]]; then
            echo "FAILS in the automatic mode: $test"
            tail -n 8 "$log" | sed 's/^/    /'
            unexpected=$((unexpected + 1))
        fi
    done < <(grep -E '^(regressed|passed) ' <<<"$results" | sort)

    echo "gcc-suite $suite: ${#tests[@]} files: $(count passed) pass in both modes," \
        "$(count regressed) only with --no-auto ($unexpected unexpected)," \
        "$(count unstable) are unstable and $(count unsupported) fail even with --no-auto," \
        "$(count unbuilt) are no run tests or do not build"
    if (($(count passed) < least)); then
        echo "gcc-suite: at least $least should pass"
        status=1
    fi
    ((unexpected == 0)) || status=1
}

only=
export KEEP_BASELINE=false
while [[ ${1-} == --* ]]; do
    case $1 in
    --only) only=${2:?--only needs a regex} && shift ;;
    --keep-baseline) KEEP_BASELINE=true ;;
    *) die "unknown option $1" ;;
    esac
    shift
done
(($#)) || die "usage: run.sh [--only REGEX] [--keep-baseline] PREFIX [SUITE...]"
COPRESENT=$(realpath -m "$1")/bin/copresent
[[ -x $COPRESENT ]] || die "there is no $COPRESENT"
shift
all_suites=(openacc-c openacc-fortran openmp-c openmp-fortran)
(($#)) || set -- "${all_suites[@]}"

for compiler in gcc-12 g++-12 gfortran-12; do
    command -v "$compiler" >/dev/null || skip "it needs $compiler"
done
unpack_sources
cd "$folder/source/libgomp/testsuite"
BUILD_DIR=$folder/build-$(gcc-12 -dumpfullversion)
export COPRESENT BUILD_DIR

status=0 chosen=0
for suite; do
    run_suite "$suite"
done
((chosen > 0)) || die "no test matches $only"
cd "$BUILD_DIR"
grep -rE --include='*.log' '^exit status .* after [0-9]{2,} s' | sed 's/^/slow: /' || true
exit "$status"
