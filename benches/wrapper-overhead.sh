#!/usr/bin/env bash
# What the wrappers on the path add to a build with no moved file: wrapper-overhead.sh [ROUNDS]
#
# Each project is built with GCC alone and with the wrappers, in turn. A figure is the median of the
# processor time, that of all child processes included.
# shellcheck disable=SC2317 # The last lines call the projects by name.
set -euo pipefail

rounds=${1:-21}
[[ $rounds =~ ^[1-9][0-9]*$ ]] || { echo "usage: wrapper-overhead.sh [ROUNDS]" >&2 && exit 2; }
root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C COPRESENT_TARGET=cpu
unset MAKEFLAGS COPRESENT_LLVM_SOURCES
# What the wrappers would add, so that GCC does the same work either way.
flags="-O2 -fopenacc -foffload=disable"

# Five files of 4 to 41 lines, an archive and a link: the least work that a call can have.
small_fortran() {
    cp -r "$root/fortran-examples/porting/project/." .
    make FC="$1" CC="$2" FFLAGS="$flags" CFLAGS="$flags"
}

# The benchmark's own runner: files of a usual size, with headers to search.
usual_c() {
    local source
    for source in "$root"/benches/runner/*.c "$root/benches/cores.c"; do
        # shellcheck disable=SC2086 # Both are lists of words.
        $2 $flags -D_GNU_SOURCE -c "$source"
    done
    $2 ./*.o -lm
}

# milliseconds PROJECT FC CC
milliseconds() {
    local user system TIMEFORMAT='%3U %3S'
    cd "$(mktemp -d -p "$work")"
    { time "$@" >/dev/null 2>&3; } 3>&2 2>../time
    read -r user system <../time
    echo $((10#${user/./} + 10#${system/./}))
}

median() {
    sort -n "$1" | sed -n "$(((rounds + 1) / 2))p"
}

for project in small_fortran usual_c; do
    rm -f "$work"/{alone,wrapped}
    for ((round = 0; round < rounds; round++)); do
        milliseconds "$project" gfortran gcc >>"$work/alone"
        milliseconds "$project" "copresent fc" "copresent cc" >>"$work/wrapped"
    done
    awk -v name="$project" -v alone="$(median "$work/alone")" \
        -v wrapped="$(median "$work/wrapped")" \
        'BEGIN { printf "%-14s GCC %d ms, wrappers %d ms: %+.1f%% (target: under 5%%)\n",
                        name, alone, wrapped, 100 * (wrapped - alone) / alone }'
done
