# shellcheck shell=bash
# What the scripts share. These variables override the defaults:
#   COPRESENT_BUILD_DIR     everything that the scripts make (build/)
#   COPRESENT_PREFIX        an installed tree to use, rather than building one
#   COPRESENT_CUDA_PATH     a CUDA 12 tree, rather than the one from setup.sh
#   COPRESENT_SUITES        the folders of tests to build, such as "api;c-examples"

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath -m "${COPRESENT_BUILD_DIR:-$root/build}")
prefix=$(realpath -m "${COPRESENT_PREFIX:-$build_dir/prefix}")
cuda_path=${COPRESENT_CUDA_PATH:-$build_dir/tools/cuda-12}
libomp_22=$build_dir/tools/libomp-22
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || die "$* failed:"$'\n'"$output"
}

# Builds and installs copresent.
install_copresent() {
    [[ -z ${COPRESENT_PREFIX-} ]] || return 0
    quietly cmake -G Ninja -S "$root" -B "$build_dir/copresent" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
    cmake --build "$build_dir/copresent"
    quietly cmake --install "$build_dir/copresent" --prefix "$prefix"
}

# Builds tests/ in $build_dir/CONFIGURATION, for llvm19 or llvm22 on the CPU device, or for a GPU
# architecture such as sm_90.
build_tests() {
    local configuration=$1 flags=(-DCOPRESENT_CLANG=clang-19)
    case $configuration in
    llvm19) ;;
    llvm22)
        flags=(-DCOPRESENT_CLANG=clang-22 -DCOPRESENT_LIBOMP_PATH="$libomp_22/usr/lib/llvm-22"
            -DCOPRESENT_LLVM_TESTS_ONLY=ON)
        ;;
    sm_*) flags+=(-DCOPRESENT_OFFLOAD="$configuration" -DCOPRESENT_CUDA_PATH="$cuda_path") ;;
    *) die "unknown configuration '$configuration': use llvm19, llvm22 or, say, sm_90" ;;
    esac
    quietly cmake -G Ninja -S "$root/tests" -B "$build_dir/$configuration" "${flags[@]}" \
        -Dcopresent_DIR="$prefix/lib/cmake/copresent" -DCOPRESENT_SUITES="${COPRESENT_SUITES-}"
    cmake --build "$build_dir/$configuration"
}
