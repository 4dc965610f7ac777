#!/usr/bin/env bash
# Records what a compiler passes to its runtime. See ../README.md.
#
#   record.sh NAME-RELEASE COMPILER [FLAG...]
#
# NAME is gcc, gfortran, clang, flang or ifx, and chooses the programs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

usage() {
    echo "usage: record.sh {gcc,gfortran,clang,flang,ifx}-RELEASE COMPILER [FLAG...]" >&2
    exit 2
}

(($# >= 2)) || usage
folder=$here/$1
compiler=("${@:2}")
gcc_flags=(-fopenacc -fopenmp -foffload=disable -ftrivial-auto-var-init=zero)
llvm_flags=(-g -fopenmp "-fopenmp-targets=$(uname -m)-pc-linux-gnu")
case $1 in
gcc-*) programs=(openacc.c openmp.c) flags=("${gcc_flags[@]}") ;;
gfortran-*) programs=(openacc.f90 openmp.f90 arrays.f90) flags=("${gcc_flags[@]}" -cpp) ;;
clang-*)
    programs=(openmp.c clang.cpp image.c)
    flags=("${llvm_flags[@]}" -fopenmp-extensions -fno-exceptions -ftrivial-auto-var-init=zero)
    ;;
flang-*)
    programs=(openmp.f90 arrays.f90)
    flags=("${llvm_flags[@]}" -cpp -fopenmp-version=50 "$here/recorder/flang.f90")
    ;;
ifx-*) programs=(openmp.f90 ifx.f90) flags=(-g -fpp -shared-intel -fiopenmp -fopenmp-targets=spir64) ;;
*) usage ;;
esac

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
gcc -O1 -fPIC -Wall -Werror -c "$here"/recorder/*.c

# Puts a call of `directive`, with the line's text, before each construct and each `describe`.
label() {
    local construct='(acc|omp) (serial|data|enter|exit|update|host_data|target)'
    # In Fortran the text gets a NUL, and a continuation line that does not look like a directive.
    local call="call directive('\1\\&\n\\&\2'\/\/char(0))"
    sed -E -e "s/^(#pragma $construct.*)/directive(\"\1\");\n&/" \
        -e "s/^ *([!c])(([$]$construct|all describe).*)/$call\n&/" "$1"
}

mkdir -p "$folder"
for program in "${programs[@]}"; do
    label "$here/programs/$program" >"$program"
    "${compiler[@]}" "${flags[@]}" -O0 "$program" ./*.o -o program -rdynamic \
        -Wl,--as-needed,--wrap=malloc,--wrap=aligned_alloc,--wrap=free
    {
        echo "# $("${compiler[0]}" --version | sed -n 1p), on $(uname -m)"
        ./program | sed "s|$scratch/||; s|;[.]/|;|"
    } >list
    mv list "$folder/$program.txt"
done
