#!/usr/bin/env bash
# Runs GCC's own libgomp tests on the CPU device.
#
#   run.sh [OPTION...] PREFIX [SUITE...]
#
# Each test that passes with `copresent run --no-auto`, its baseline, must also pass in the
# automatic mode, unless exceptions.txt lists it, and under both checks, unless faulty.txt does.
# A test that fails, and whose baseline then fails in a repeat, is counted as unstable instead.
# The suites are openacc-c, openacc-fortran, openmp-c and openmp-fortran; those for C have C++ too.
# The default is all.
#
#   --gcc RELEASE      takes that GCC's tests and builds them with it: 12, the default, to 16
#   --new-libgomp      runs them on Debian unstable's libgomp, rather than on the system's
#   --only REGEX       takes the tests whose path matches
#   --keep-baseline    reuses the baselines of an earlier run, and so runs only the automatic mode
#   --failed           the same, for just the tests that did not pass in the automatic mode then
#
# The tests come from Debian's gcc-RELEASE-source, and the compilers after 12 from toolchains.sh.
# The tests are unpacked and built once, in COPRESENT_GCC_SUITE_DIR (build/gcc-suite), where their
# logs stay too. JOBS run at a time, each for at most TIME_LIMIT seconds (60).
set -euo pipefail
shopt -s nullglob
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/common.sh
source "$here/../../scripts/common.sh"

folder=$(realpath -m "${COPRESENT_GCC_SUITE_DIR:-$build_dir/gcc-suite}")
# Many tests spend their time waiting, so more of them run than there are cores.
jobs=${JOBS:-$((2 * CMAKE_BUILD_PARALLEL_LEVEL))}

skip() {
    echo "gcc-suite: skipped: $*"
    [[ ${CI-} != true ]] || exit 1
    exit "$SKIPPED"
}

# from_unstable FOLDER PACKAGE...: unpacks packages of Debian unstable, and leaves the system alone.
from_unstable() {
    local target=$1 apt=$folder/apt package
    shift
    [[ ! -d $target ]] || return 0
    rm -rf "$apt"
    mkdir -p "$apt"
    (cd "$apt" && other_apt deb sid download "$@") || skip "it needs $* from Debian unstable"
    for package in "$apt"/*.deb; do
        dpkg -x "$package" "$apt/root"
    done
    mv -T "$apt/root" "$target"
    rm -r "$apt"
}

unpack_sources() {
    local package=$folder/package archives=(/usr/src/gcc-"$release"/gcc-"$release"*.tar.xz)
    local unpacking
    [[ ! -d $sources ]] || return 0
    if ((${#archives[@]} == 0)); then
        ((release > 12)) || skip "it needs Debian's package gcc-12-source"
        rm -rf "$package"
        from_unstable "$package" "gcc-$release-source"
        archives=("$package"/usr/src/gcc-"$release"/gcc-"$release"*.tar.xz)
    fi
    mkdir -p "$folder"
    unpacking=$(mktemp -d "$folder/unpacking.XXXXXX")
    tar -xf "${archives[0]}" -C "$unpacking" --strip-components=1 --wildcards \
        '*/libgomp/testsuite' '*/libgomp/*.h' '*/include/gomp-constants.h'
    mv -T "$unpacking" "$sources"
    rm -rf "$package"
}

# Sets GCC, GXX and GFORTRAN, and LIBGOMP, which has every routine that the release's tests call.
choose_compilers() {
    local toolchain=$toolchains/gcc-$release compiler
    if ((release == 12)); then
        GCC=gcc-12 GXX=g++-12 GFORTRAN=gfortran-12 LIBGOMP=-lgomp
    else
        "$root/scripts/toolchains.sh" "gcc$release" || skip "it needs GCC $release"
        GCC=$toolchain/drivers/gcc GXX=$toolchain/drivers/g++ GFORTRAN=$toolchain/drivers/gfortran
        LIBGOMP=$toolchain/lib/libgomp.so
    fi
    for compiler in "$GCC" "$GXX" "$GFORTRAN"; do
        command -v "$compiler" >/dev/null || skip "it needs $compiler"
    done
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
        tests=(libgomp.oacc-c{,-c++-common}/*.c libgomp.oacc-c++/*.C)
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
        if [[ $verdict == blamed ]]; then
            grep -qF "$test:" "$here/faulty.txt" && continue
            echo "FAILS under a check: $test"
            { grep -m 1 -A 3 'fault \[' "$log" || tail -n 8 "$log"; } | sed 's/^/    /'
            unexpected=$((unexpected + 1))
        elif grep -qF "$test:" "$here/exceptions.txt"; then
            case $verdict in
            regressed) echo "known exception: $test" ;;
            passed) echo "passes, although exceptions.txt lists it: $test" ;;
            esac
        elif [[ $verdict == regressed ]]; then
            echo "FAILS in the automatic mode: $test"
            tail -n 8 "$log" | sed 's/^/    /'
            unexpected=$((unexpected + 1))
        fi
    done < <(grep -E '^(regressed|passed|blamed) ' <<<"$results" | sort)

    echo "gcc-suite $suite: ${#tests[@]} files: $(count passed) pass in both modes and" \
        "under both checks, $(count blamed) fail a check," \
        "$(count regressed) pass only with --no-auto ($unexpected of these two unexpected)," \
        "$(count unstable) are unstable and $(count unsupported) fail even with --no-auto," \
        "$(count unbuilt) are no run tests or do not build"
    if (($(count passed) + $(count blamed) < least)); then
        echo "gcc-suite: at least $least should pass"
        status=1
    fi
    ((unexpected == 0)) || status=1
}

only='' release=12 is_new_libgomp=false
export KEEP_BASELINE=false KEEP_PASSES=false
while [[ ${1-} == --* ]]; do
    case $1 in
    --only) only=${2:?--only needs a regex} && shift ;;
    --gcc) release=${2:?--gcc needs a release} && shift ;;
    --new-libgomp) is_new_libgomp=true ;;
    --keep-baseline) KEEP_BASELINE=true ;;
    --failed) KEEP_BASELINE=true KEEP_PASSES=true ;;
    *) die "unknown option $1" ;;
    esac
    shift
done
(($#)) || die "usage: run.sh [OPTION...] PREFIX [SUITE...]"
[[ $release == 1[2-6] ]] || die "--gcc takes 12 to 16, not '$release'"
COPRESENT=$(realpath -m "$1")/bin/copresent
[[ -x $COPRESENT ]] || die "there is no $COPRESENT"
shift
all_suites=(openacc-c openacc-fortran openmp-c openmp-fortran)
(($#)) || set -- "${all_suites[@]}"

choose_compilers
sources=$folder/source
((release == 12)) || sources+=-$release
unpack_sources
NEW_LIBRARIES=
if $is_new_libgomp; then
    from_unstable "$folder/new-libgomp" libc6 libgomp1 libgcc-s1
    NEW_LIBRARIES=$folder/new-libgomp/usr/lib/$(uname -m)-linux-gnu
fi
cd "$sources/libgomp/testsuite"
BUILD_DIR=$folder/build-$("$GCC" -dumpfullversion)
export RELEASE=$release COPRESENT BUILD_DIR GCC GXX GFORTRAN LIBGOMP NEW_LIBRARIES

status=0 chosen=0
for suite; do
    run_suite "$suite"
done
((chosen > 0)) || die "no test matches $only"
cd "$BUILD_DIR"
grep -rE --include='*.log' '^exit status .* after [0-9]{2,} s' | sed 's/^/slow: /' || true
exit "$status"
