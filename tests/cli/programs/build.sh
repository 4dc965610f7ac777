#!/usr/bin/env bash
# Links the same two halves in sound and in faulty ways, into the current folder:
# build.sh GCC CLANG LLVM_LIB_DIR PREFIX [LIBOMP_TREE]
set -euo pipefail

here=$(dirname "$0")
gcc=("$1" -O1 -Wall -Wextra -Werror -foffload=disable)
clang=("$2" -O1 -Wall -Wextra -Werror -fPIC -fopenmp "-fopenmp-targets=$(uname -m)-pc-linux-gnu")
llvm_lib=$3
prefix=$4
libomp_lib=$llvm_lib
omp_headers=()
if [[ -n ${5-} ]]; then
    libomp_lib=$5/lib
    omp_headers=(-idirafter "$libomp_lib"/clang/*/include)
fi
libgomp=$("$1" -print-file-name=libgomp.so.1)
llvm_runtimes=("$libomp_lib/libomp.so" "$llvm_lib"/libomptarget.so.*)
# shellcheck disable=SC2016 # The dynamic loader expands it.
rpath='-Wl,-rpath,$ORIGIN'

# LLVM's folder has a libgomp.so.1 that is libomp, so programs get a folder without it.
mkdir -p llvm impostor
ln -sf "$llvm_lib"/libomptarget.so.* llvm/
ln -sf "$libomp_lib/libomp.so" impostor/libgomp.so.1

"${gcc[@]}" -fopenacc -c "$here/main.c" -o openacc.o
"${gcc[@]}" -fopenacc -fopenmp -c "$here/main.c" -o both.o
"${gcc[@]}" -fopenacc -DGCC_ONLY -c "$here/main.c" -o gcc-only.o
"${gcc[@]}" -fopenmp "$here/host.c" -o host-only
"${clang[@]}" "${omp_headers[@]}" -c "$here/kernel.c" -o kernel.o

link_with_clang() {
    "${clang[@]}" "$@" -L"$libomp_lib" "$rpath/llvm"
}

link_with_gcc() {
    "${gcc[@]}" "$@" -fopenacc -L. "$rpath:\$ORIGIN/llvm" -Wl,-rpath-link,"$llvm_lib"
}

link_with_clang -shared kernel.o -o libkernel.so
link_with_gcc both.o -lkernel -o sound
link_with_clang openacc.o kernel.o "${llvm_runtimes[@]}" "$libgomp" -o sound-in-one
link_with_gcc gcc-only.o -o gcc-only
link_with_gcc "$here/device_numbers.c" -lkernel -o device-numbers
link_with_gcc gcc-only.o -Wl,--gc-sections -o no-tables
link_with_gcc gcc-only.o "$here/newer.c" -o newer-gcc

link_with_clang openacc.o kernel.o "$libgomp" -o libgomp-first
link_with_gcc both.o -lkernel "$libomp_lib/libomp.so" -o libomp-first
link_with_gcc openacc.o kernel.o "${llvm_runtimes[@]}" -o no-image
link_with_gcc gcc-only.o -Wl,--disable-new-dtags "$rpath/impostor" -o impostor-on-rpath
link_with_gcc gcc-only.o -Wl,--no-as-needed "$libgomp" -L"$prefix/lib" -lcopresent-auto \
    -Wl,-rpath,"$prefix/lib" -o late-interposer
"${gcc[@]}" gcc-only.o "$("$1" -print-file-name=libgomp.a)" -s -o static-libgomp
"${gcc[@]}" -fopenacc -fsanitize=address gcc-only.o -o sanitized

# Stands in for a libgomp that was configured without offload targets, such as conda's.
mkdir -p no-plugins
LC_ALL=C sed 's/GOMP_OFFLOAD_version/NONE_OFFLOAD_version/' "$libgomp" >no-plugins/libgomp.so.1
link_with_gcc gcc-only.o -Wl,--disable-new-dtags "$rpath/no-plugins" -o no-plugins-on-rpath

# And this for one from before a version that the program needs.
mkdir -p older
LC_ALL=C sed 's/GOACC_2\.0\.1/GOACC_1.9.9/g' "$libgomp" >older/libgomp.so.1

"${gcc[@]}" -DRUNTIME -shared -fPIC "$here/other_vendor.c" -o libvendor.so
"${gcc[@]}" "$here/other_vendor.c" -L. -lvendor "$rpath" -o other-vendor
