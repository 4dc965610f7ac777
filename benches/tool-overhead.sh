#!/usr/bin/env bash
# What --record, --compare and --check=strict cost: tool-overhead.sh PREFIX BUILD [cpu|cuda]
#
# BUILD is a build of tests/ with the examples. Each figure is the best of three whole runs, as a
# ratio to `copresent run` alone.
set -euo pipefail
copresent=$1/bin/copresent build=$2 device=${3:-cpu}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints microseconds.
best_of_three() {
    local best=0 start took
    for _ in 1 2 3; do
        start=${EPOCHREALTIME/[.,]/}
        "$copresent" run --device "$device" "$@" &>"$work/log" || { cat "$work/log" >&2 && exit 1; }
        took=$((${EPOCHREALTIME/[.,]/} - start))
        ((best > 0 && best < took)) || best=$took
    done
    echo "$best"
}

# row PROGRAM ARGUMENT...
row() {
    local command=("$build/$1" "${@:2}") plain tool took
    plain=$(best_of_three "${command[@]}")
    printf '| %s | %d ms |' "${1##*/}${2+ }${*:2}" $((plain / 1000))
    for tool in --record="$work/recording" --compare="$work/recording" --check=strict; do
        [[ $tool != --check* || $device == cpu ]] || continue
        took=$(best_of_three "$tool" "${command[@]}")
        printf ' %d.%d× |' $((took / plain)) $((10 * took / plain % 10))
    done
    echo " $(du -sm "$work/recording" | cut -f 1) MiB |"
}

echo "| Program | Alone | --record | --compare |$([[ $device != cpu ]] || echo ' --check=strict |') Recording |"
row c-examples/livermore/livermore all
row c-examples/livermore/livermore --size 100000 all
row c-examples/tide/tide openacc 200000 200
row c-examples/tide/tide openmp 200000 200
row c-examples/gamess/fock
row c-examples/gridmini/su3_openacc_openmp mapped
row c-examples/porting/project/step2
row fortran-examples/diffusion/diffusion 960
row fortran-examples/poster/poster_unmodified_flang
