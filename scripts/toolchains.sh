#!/usr/bin/env bash
# Installs the compilers that Debian 12 lacks.
#
#   toolchains.sh [gcc13] [gcc14] [gcc15] [gcc16]    from conda-forge; all four by default
#   toolchains.sh fpm                                the Fortran package manager, from conda-forge
#   toolchains.sh ifx                                from conda-forge and Intel's packages; 1.7 GB
#   toolchains.sh [llvm21] [llvm23]                  from Debian unstable, with its C library
#   toolchains.sh llvm22-nvptx                       LLVM 22's GPU runtime, from Debian's source
#
# Each goes into a folder of COPRESENT_TOOLCHAINS, where a GCC takes 450 MB. Status 77 says that one was
# skipped, as there is no micromamba or the download failed.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

skip() {
    skip_because "$name" "$*"
}

# conda_forge FOLDER PACKAGE...
conda_forge() {
    local folder=$1 verb=install output
    shift
    command -v micromamba >/dev/null || skip "micromamba is needed to install it"
    if [[ ! -e $folder/.complete ]]; then
        verb=create
        rm -rf "$folder"
    fi
    echo "Installing $*"
    output=$(micromamba "$verb" -q -y -p "$folder" --override-channels -c conda-forge "$@" 2>&1) ||
        skip "micromamba could not install it:"$'\n'"$output"
    touch "$folder/.complete"
}

# conda-forge's libgomp loads no plugin, and its drivers tie each program to it. The ones written
# here link to the system's libgomp and C library, and to this release's other runtimes.
write_gcc_drivers() {
    local folder=$1 drivers=$1/drivers library driver system
    # Release 13 does not look in Debian's folders for an architecture.
    system="-B/usr/lib/$(gcc -print-multiarch)/ -idirafter /usr/include/$(gcc -print-multiarch)"
    mkdir -p "$drivers/lib"
    cp "$folder"/lib/gcc/*/*/builtin.specs "$drivers/specs"
    ln -sf "$(gcc -print-file-name=libgomp.so)" "$drivers/"
    for library in gfortran.so.5 quadmath.so.0 stdc++.so.6 gcc_s.so.1; do
        ln -sf "../../lib/lib$library" "$drivers/lib/"
    done
    for driver in gcc g++ gfortran; do
        printf '#!/bin/bash\nexec %q --sysroot=/ -B%q %s "$@"\n' \
            "$folder/bin/$(uname -m)-conda-linux-gnu-$driver" "$drivers/" "$system" \
            >"$drivers/$driver"
        chmod +x "$drivers/$driver"
    done
    printf '*link:\n+ --enable-new-dtags -rpath %s\n\n' "${drivers// /\\ }/lib" >>"$drivers/specs"
}

install_gcc() {
    local major=$1 folder=$toolchains/gcc-$1 platform=linux-64
    [[ $(uname -m) == x86_64 ]] || platform=linux-$(uname -m)
    [[ ! -e $folder/drivers/.complete ]] || return 0
    conda_forge "$folder" {gcc,gxx,gfortran}"_impl_$platform=$major"
    write_gcc_drivers "$folder"
    touch "$folder/drivers/.complete"
}

# conda-forge has ifx, but its offload runtime is only in Intel's own Python packages.
install_ifx() {
    local version=$1 folder=$toolchains/ifx-$1 name output
    [[ $(uname -m) == x86_64 ]] || skip "it exists only for x86-64"
    [[ ! -e $folder/offload/.complete ]] || return 0
    conda_forge "$folder" "ifx_impl_linux-64=$version"
    output=$(python3 -m pip install --no-deps --no-compile --ignore-installed \
        --prefix "$folder/offload" {intel-openmp,intel-cmplr-lib-ur}"==$version.0" 2>&1) ||
        skip "pip could not install its offload runtime:"$'\n'"$output"
    ln -sf "$folder"/offload/opt/compiler/lib/* "$folder/opt/compiler/lib/"
    # Not all of lib/, whose libgomp.so.1 and libiomp5.so are LLVM's libomp.
    for name in ifport.so.5 ifcoremt.so.5 imf.so svml.so intlc.so.5 irng.so OpenCL.so \
        stdc++.so.6 gcc_s.so.1; do
        ln -sf "$folder/lib/lib$name" "$folder/offload/lib/"
    done
    touch "$folder/offload/.complete"
}

# Debian unstable's LLVM needs that release's C library, so both are unpacked beside the system,
# and the compilers are tied to it.
install_unstable_llvm() {
    local major=$1 folder=$toolchains/debian-sid package output
    local tree=$folder/usr/lib/llvm-$major libraries
    libraries=$folder/usr/lib/$(gcc -print-multiarch)
    [[ ! -e $tree/.complete ]] || return 0
    local packages=({clang,clang-tools,flang,llvm,liboffload,libmlir}"-$major"
        {libllvm,libclang-cpp}"$major" lib{clang-common,flang,offload,omp}"-$major-dev")
    [[ -e $libraries/libc.so.6 ]] || packages+=(libc6 libstdc++6 libgcc-s1 libgomp1 libomp5
        libedit2 libffi8 libxml2-16 libz3-4 libzstd1 zlib1g libtinfo6 libbsd0 libmd0)
    echo "Unpacking LLVM $major from Debian unstable"
    mkdir -p "$folder/apt" && cd "$folder/apt"
    output=$({ apt-get download patchelf && other_apt deb sid download "${packages[@]}"; } 2>&1) ||
        skip "apt-get could not download it:"$'\n'"$output"
    for package in *.deb; do
        dpkg -x "$package" "$folder" && rm "$package"
    done

    local patchelf=$folder/usr/bin/patchelf tool
    for tool in clang clang-linker-wrapper clang-offload-packager llvm-offload-binary flang; do
        [[ ! -e $tree/bin/$tool ]] || "$patchelf" --force-rpath --set-rpath "$libraries:$tree/lib" \
            --set-interpreter "$libraries"/ld-linux*.so.? "$(realpath "$tree/bin/$tool")"
    done
    for tool in {"$libraries"/lib{LLVM,MLIR},"$tree/lib/libclang-cpp"}".so.$major.1"; do
        "$patchelf" --force-rpath --set-rpath "$libraries:$tree/lib" "$(realpath "$tool")"
    done
    # What has a RUNPATH ignores its program's search path, but looks here.
    ln -sf "$libraries"/lib{m,stdc++,gcc_s}.so.* "$libraries/libLLVM.so.$major.1" \
        "$tree/lib/"
    mkdir -p "$folder/usr/libgomp-12"
    ln -sf "$(gcc -print-file-name=libgomp.so.1)" "$folder/usr/libgomp-12/"
    touch "$tree/.complete"
}

# Debian's LLVM 22 has the CUDA plugin, but the runtime that goes into each kernel only as source.
# The flags are those of openmp/device/CMakeLists.txt there.
install_llvm_22_nvptx() {
    local folder=$toolchains/llvm-22-nvptx version output
    [[ ! -e $folder/libompdevice.a ]] || return 0
    version=$(clang-22 -dumpversion) || skip "scripts/setup.sh installs the clang-22 that builds it"
    echo "Building LLVM $version's runtime for NVIDIA GPUs"
    mkdir -p "$folder/source" && cd "$folder/source"
    output=$(other_apt deb-src sid source --download-only --tar-only llvm-toolchain-22 2>&1) ||
        skip "apt-get could not download its source:"$'\n'"$output"
    local archive=llvm-toolchain-22_$version.orig.tar.xz
    [[ -e $archive ]] || skip "Debian has no source of LLVM $version"
    tar -xJf "$archive" --strip-components=1 --wildcards --no-wildcards-match-slash \
        '*/openmp/device' '*/offload/include' '*/libc/shared'
    rm openmp/device/src/Stub.cpp
    quietly clang++-22 --target=nvptx64-nvidia-cuda --cuda-feature=+ptx63 -std=c++17 -O3 -flto \
        -fvisibility=hidden -nogpulib -nostdlibinc -fno-rtti -fno-exceptions \
        -fconvergent-functions -mllvm -vectorize-slp=false -DSHARED_SCRATCHPAD_SIZE=512 \
        -Iopenmp/device/include -Ioffload/include -Ilibc openmp/device/src/*.cpp \
        -r -nostdlib -Wl,--lto-emit-llvm -o ../libomptarget-nvptx.bc
    cd .. && rm -r source
    llvm-ar-22 rcs libompdevice.a libomptarget-nvptx.bc
}

install_fpm() {
    [[ -e $toolchains/fpm/.complete ]] || conda_forge "$toolchains/fpm" fpm
}

# locked FOLDER COMMAND...: several checkouts may share the folder.
locked() {
    mkdir -p "$toolchains"
    exec 9>"$toolchains/$1.lock"
    flock 9
    "${@:2}"
}

install() {
    case $1 in
    gcc1[3-6]) locked "gcc-${1#gcc}" install_gcc "${1#gcc}" ;;
    llvm2[13]) locked debian-sid install_unstable_llvm "${1#llvm}" ;;
    llvm22-nvptx) locked llvm-22-nvptx install_llvm_22_nvptx ;;
    fpm) locked fpm install_fpm ;;
    ifx) locked "ifx-$ifx_version" install_ifx "$ifx_version" ;;
    *) die "'$1' is none of: ${extra_toolchains[*]}" ;;
    esac
}

status=0
for name in "${@:-${extra_toolchains[@]}}"; do
    # A subshell in a condition would ignore errors.
    set +e
    (set -e && install "$name")
    result=$?
    set -e
    ((result == 0 || result == SKIPPED)) || exit "$result"
    ((result == 0)) || status=$SKIPPED
done
((status == 0)) || exit "$status"
