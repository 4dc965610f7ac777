#!/usr/bin/env bash
# Builds programs with the wrappers on the path, for COPRESENT_TARGET: build.sh FOLDER WHAT...
#
#   make, cmake, fpm    the porting project, as heat-WHAT-0 to -2: no kernel moved, one, and all
#   programs            those of programs/
#
# Only the programs are left in FOLDER, so each run also shows that they can be moved.
# shellcheck disable=SC2016,SC2317 # The loader expands $ORIGIN; the last lines call the functions.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
mkdir -p "$1"
results=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS

with_make() {
    make -j4 FC="copresent fc" CC="copresent cc"
    cp heat "$1"
}

with_cmake() {
    [[ -d build ]] || FC=copresent-fc CC=copresent-cc cmake -G Ninja -B build
    cmake --build build
    cmake --install build --prefix installed
    cp installed/bin/heat "$1"
}

with_fpm() {
    "${FPM:-fpm}" install --prefix installed --compiler copresent-gfortran \
        --c-compiler copresent-cc --flag "-O2 -fopenacc" --c-flag "-O2 -fopenacc"
    cp installed/bin/heat "$1"
}

port() {
    sed -i -e 's/!$acc parallel loop .*/!$omp target parallel do/' \
        -e 's/acc parallel loop .*/omp target teams distribute parallel for map(tofrom: u[:n])/' \
        "$@"
}

project() {
    cp -r "$here/../../fortran-examples/porting/project/." .
    "with_$1" "$results/heat-$1-0"
    port src/flux.f90
    "with_$1" "$results/heat-$1-1"
    port src/update.f90 src/cool.c
    "with_$1" "$results/heat-$1-2"
}

programs() {
    local flags=(-O2 -g -Wall -fopenacc -fopenmp)
    cp "$here"/programs/* .
    copresent cc "${flags[@]}" -fPIC -c kernel.c square.c threads.c
    copresent cc "${flags[@]}" -c main.c
    copresent cc "${flags[@]}" main.o kernel.o square.o threads.o -o "$results/halves"

    # A kernel can call only what is in its own program or library, so each has square.o.
    copresent cc -shared kernel.o square.o threads.o -foffload=disable -o "$results/libhalves.so"
    copresent cc "${flags[@]}" main.o square.o -L"$results" -lhalves -Wl,-rpath,'$ORIGIN' \
        -o "$results/halves-shared"

    copresent fc -fopenacc -std=f2008 strips.F90 check_strips.f90 -o "$results/strips-gfortran"
    copresent fc -fopenacc -DMOVED strips.F90 check_strips.f90 -o "$results/strips-flang"
    copresent fc -fopenacc twice.f90 formulas.F90 check_formulas.f90 -o "$results/formulas"
}

for what in "${@:2}"; do
    mkdir "$work/$what"
    cd "$work/$what"
    if [[ $what == programs ]]; then programs; else project "$what"; fi
done
