#!/usr/bin/env bash
# Installs what is missing on Debian 12, as root or through sudo. Rust must be there already.
#
#   setup.sh build   CMake and GCC 12, which build copresent itself
#   setup.sh demo    those, and LLVM 19
#   setup.sh matrix  those, LLVM 22 and MPI
#   setup.sh test    those, the checkers, fpm and the tools for aarch64 (the default)
#   setup.sh gpu     what GPU builds need; the CUDA 12 tree comes through micromamba
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build_tools=(cmake ninja-build make gcc g++ gfortran)
compilers=("${build_tools[@]}" clang-19 clang-tools-19 flang-19 libflang-19-dev libomp-19-dev)
example_libraries=(libfftw3-dev libopenmpi-dev openmpi-bin pkgconf)
gpu_tools=(gcc-12-offload-nvptx git llvm-19 xz-utils)
llvm_22=(clang-22 clang-tools-22 flang-22 libflang-22-dev liboffload-22-dev lld-22 llvm-22)
checkers=(gcc-12-source gnuplot-nox jq libclang-19-dev shellcheck valgrind)
cross_tools=({gcc,g++,gfortran}-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
apt_options=()

apt_get() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

install_packages() {
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    apt_get update
    quietly apt_get install -y --no-install-recommends "${apt_options[@]}" "${missing[@]}"
}

# libomp-22-dev conflicts with libomp-19-dev, so it is only unpacked, for its omp.h. LLVM 22's
# libomptarget runs with the libomp that is installed.
unpack_libomp_22() {
    local libraries
    libraries=usr/lib/$(gcc -print-multiarch)
    [[ ! -e $libomp_22/$libraries/libomp.so.5 ]] || return 0
    mkdir -p "$libomp_22"
    (cd "$libomp_22" && quietly apt-get download libomp-22-dev)
    dpkg -x "$libomp_22"/libomp-22-dev_*.deb "$libomp_22"
    ln -s "/$libraries/libomp.so.5" "$libomp_22/$libraries/"
}

install_cuda_12() {
    [[ ! -e $cuda_path/include ]] || return 0
    command -v micromamba >/dev/null ||
        skip_because CUDA "install micromamba, or set COPRESENT_CUDA_PATH to a CUDA 12 toolkit"
    quietly micromamba create -y -p "$cuda_path" --override-channels -c conda-forge \
        cuda-version=12.4 cuda-nvcc-tools cuda-nvvm-impl cuda-cudart-dev cuda-crt-dev_linux-64
    # clang accepts no tree without this folder.
    (cd "$cuda_path" && ln -s targets/*-linux/include include)
}

command -v cargo >/dev/null || die "cargo is not on the path: install Rust first"
command -v apt-get >/dev/null || die "this is not Debian: docs/building.md lists what to install"

case ${1:-test} in
build)
    install_packages "${build_tools[@]}"
    ;;
demo)
    install_packages "${compilers[@]}"
    ;;
matrix)
    install_packages "${compilers[@]}" "${example_libraries[@]}" "${llvm_22[@]}" jq valgrind
    unpack_libomp_22
    ;;
test)
    install_packages "${compilers[@]}" "${example_libraries[@]}" "${gpu_tools[@]}" \
        "${llvm_22[@]}" "${checkers[@]}"
    unpack_libomp_22
    # They conflict with gcc-multilib, which must stay.
    (apt_options=(--no-remove) && install_packages "${cross_tools[@]}") ||
        echo "The tools for aarch64 are skipped"
    "$root/scripts/toolchains.sh" fpm || [[ $(verdict $?) == skipped ]]
    if ! { cargo fmt --version && cargo clippy --version; } &>/dev/null; then
        rustup component add rustfmt clippy
    fi
    ;;
gpu)
    install_packages "${compilers[@]}" "${example_libraries[@]}" "${gpu_tools[@]}"
    install_cuda_12
    ;;
*)
    die "usage: setup.sh [build|demo|matrix|test|gpu]"
    ;;
esac
