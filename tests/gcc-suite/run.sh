#!/usr/bin/env bash
# Runs GCC's own libgomp tests on the CPU device: run.sh PREFIX [SUITE]
#
# Each test that passes with `copresent run --no-auto` must also pass in the automatic mode, unless
# exceptions.txt lists it. SUITE is openacc-c (the default), openacc-fortran or openmp-c.
#
# The tests come from Debian's gcc-12-source. They are unpacked and built once, in
# COPRESENT_GCC_SUITE_DIR (default: ~/.cache/copresent/gcc-suite). JOBS run at a time.
set -euo pipefail
shopt -s nullglob

readonly SKIPPED=77
here=$(dirname "$(realpath "$0")")
prefix=$(realpath "${1:?usage: run.sh PREFIX [openacc-c|openacc-fortran|openmp-c]}")
suite=${2:-openacc-c}
cache=${COPRESENT_GCC_SUITE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/copresent/gcc-suite}

skip() {
    echo "gcc-suite: skipped: $*"
    [[ ${CI-} != true ]] || exit 1
    exit "$SKIPPED"
}

unpack_sources() {
    local archives=(/usr/src/gcc-12/gcc-12*.tar.xz) unpacking
    [[ ! -d $cache/source ]] || return 0
    ((${#archives[@]})) || skip "it needs Debian's package gcc-12-source"
    mkdir -p "$cache"
    unpacking=$(mktemp -d "$cache/unpacking.XXXXXX")
    tar -xf "${archives[0]}" -C "$unpacking" --strip-components=1 --wildcards \
        '*/libgomp/testsuite' '*/libgomp/*.h' '*/include/gomp-constants.h'
    mv -T "$unpacking" "$cache/source"
}

unpack_sources
cd "$cache/source/libgomp/testsuite"

# `least` is a little under the number that pass, so that a broken device cannot pass the suite.
case $suite in
openacc-c)
    compiler=(gcc-12 -fopenacc) least=310
    tests=(libgomp.oacc-c{,-c++-common}/*.c)
    ;;
openacc-fortran)
    compiler=(gfortran-12 -fopenacc) least=175
    tests=(libgomp.oacc-fortran/*.[fF]{,90,95,03,08})
    ;;
openmp-c)
    compiler=(gcc-12 -fopenmp) least=110
    mapfile -t tests < <(grep -lE 'omp +target' libgomp.c{,-c++-common}/*.c libgomp.c/*/*.c)
    ;;
*)
    echo "gcc-suite: there is no suite $suite" >&2
    exit 2
    ;;
esac
command -v "${compiler[0]}" >/dev/null || skip "it needs ${compiler[0]}"

results=$(mktemp)
trap 'rm -f "$results"' EXIT
export COPRESENT=$prefix/bin/copresent COMPILER=${compiler[*]}
BUILD_DIR=$cache/build-$("${compiler[0]}" -dumpfullversion)
export BUILD_DIR
printf '%s\n' "${tests[@]}" | xargs -n 1 -P "${JOBS:-$(nproc)}" "$here/one-test.sh" >"$results"

count() {
    grep -c "^$1 " "$results" || true
}

unexpected=0
while read -r _ test log; do
    if grep -q "^$test:" "$here/exceptions.txt"; then
        echo "known exception: $test"
    else
        echo "FAILS in the automatic mode: $test"
        tail -n 8 "$log" | sed 's/^/    /'
        unexpected=$((unexpected + 1))
    fi
done < <(grep '^regressed ' "$results" | sort)

echo "gcc-suite $suite: ${#tests[@]} files: $(count passed) pass in both modes," \
    "$(count regressed) only with --no-auto ($unexpected unexpected)," \
    "$(count unstable) are unstable and $(count unsupported) fail even with --no-auto," \
    "$(count unbuilt) are no run tests or do not build"
if (($(count passed) < least)); then
    echo "gcc-suite: at least $least should pass"
    exit 1
fi
((unexpected == 0))
