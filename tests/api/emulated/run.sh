#!/usr/bin/env bash
# Cross-builds copresent for aarch64, and runs the C interface's tests under qemu, with the 64 KiB
# pages of a Grace Hopper node. `scripts/setup.sh test` installs the tools.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../../scripts/common.sh"

target=aarch64-unknown-linux-gnu
prefix=$build_dir/copresent-aarch64
toolchain=$root/cmake/aarch64.cmake

for tool in aarch64-linux-gnu-{gcc,g++,gfortran} qemu-aarch64; do
    command -v "$tool" >/dev/null || skip_because aarch64 "there is no $tool"
done
[[ -d $(rustc --print target-libdir --target $target) ]] || rustup target add $target ||
    skip_because aarch64 "Rust has no standard library for it"

# Unoptimised and without debug information, it takes a fraction of the time to build.
quietly cmake -G Ninja -S "$root" -B "$prefix" --toolchain "$toolchain" \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 cmake --build "$prefix"

# qemu cannot map a library whose file ends inside one of the larger pages.
mkdir -p "$prefix/sysroot/lib"
cp -a /usr/aarch64-linux-gnu/lib/*.so.* "$prefix/sysroot/lib"
find "$prefix"/{,sysroot/}lib -type f -name '*.so*' -exec truncate --size=%64K {} +

quietly cmake -G Ninja -S "$root/tests" -B "$build_dir/aarch64" --toolchain "$toolchain" \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-p;65536;-L;$prefix/sysroot" \
    -Dcopresent_DIR="$prefix/lib/cmake/copresent" -DCOPRESENT_SUITES=api
cmake --build "$build_dir/aarch64"
run_ctest aarch64
