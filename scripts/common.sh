# shellcheck shell=bash
# What the scripts share. These variables override the defaults:
#   COPRESENT_BUILD_DIR     everything that the scripts make (build/)
#   COPRESENT_PREFIX        an installed tree to use, rather than building one
#   COPRESENT_CUDA_PATH     a CUDA 12 tree, rather than the one from setup.sh
#   COPRESENT_SUITES        the folders of tests to build, such as "api;c-examples"
#   COPRESENT_TOOLCHAINS    where toolchains.sh installs (~/.cache/copresent-toolchains)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath -m "${COPRESENT_BUILD_DIR:-$root/build}")
prefix=$(realpath -m "${COPRESENT_PREFIX:-$build_dir/prefix}")
cuda_path=${COPRESENT_CUDA_PATH:-$build_dir/tools/cuda-12}
libomp_22=$build_dir/tools/libomp-22
toolchains=${COPRESENT_TOOLCHAINS:-${XDG_CACHE_HOME:-$HOME/.cache}/copresent-toolchains}
toolchains=$(realpath -m "$toolchains")
# shellcheck disable=SC2034 # For the scripts that source this one.
extra_toolchains=(gcc13 gcc14 gcc15 gcc16) SKIPPED=77
# shellcheck disable=SC2034
openmp_compilers=(llvm19 llvm22) matrix_suites="auto;ordering;model"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Ends a script, or a subshell, that cannot run here: skip_because WHAT REASON
skip_because() {
    echo "$1 is skipped: $2" >&2
    exit "$SKIPPED"
}

# What an exit status means. In CI nothing may be skipped.
verdict() {
    if (($1 == 0)); then
        echo passed
    elif [[ $1 == "$SKIPPED" && ${CI-} != true ]]; then
        echo skipped
    else
        echo FAILED
    fi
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

# Installs a GCC such as gcc16, and adds to `flags` what makes CMake use it.
use_gcc() {
    local drivers=$toolchains/gcc-${1#gcc}/drivers
    [[ $1 != gcc12 ]] || return 0
    "$root/scripts/toolchains.sh" "$1" || return
    flags+=(-DCMAKE_C_COMPILER="$drivers/gcc" -DCMAKE_CXX_COMPILER="$drivers/g++"
        -DCMAKE_Fortran_COMPILER="$drivers/gfortran")
}

# Builds tests/ in $build_dir/CONFIGURATION. For the CPU device that is llvm19 or llvm22, with the
# system's GCC, or a pair such as gcc16-llvm19. For a GPU it is an architecture, such as sm_90.
build_tests() {
    local configuration=$1 flags=(-DCOPRESENT_CLANG=clang-19)
    [[ $configuration != gcc*-* ]] || use_gcc "${configuration%%-*}" || return
    case ${configuration#gcc*-} in
    llvm19) ;;
    llvm22)
        flags+=(-DCOPRESENT_CLANG=clang-22 -DCOPRESENT_LIBOMP_PATH="$libomp_22/usr/lib/llvm-22"
            -DCOPRESENT_LLVM_TESTS_ONLY=ON)
        ;;
    sm_*) flags+=(-DCOPRESENT_OFFLOAD="$configuration" -DCOPRESENT_CUDA_PATH="$cuda_path") ;;
    *) die "unknown configuration '$configuration': use, say, llvm19, gcc16-llvm22 or sm_90" ;;
    esac
    quietly cmake -G Ninja -S "$root/tests" -B "$build_dir/$configuration" "${flags[@]}" \
        -Dcopresent_DIR="$prefix/lib/cmake/copresent" -DCOPRESENT_SUITES="${COPRESENT_SUITES-}"
    cmake --build "$build_dir/$configuration"
}

run_ctest() {
    ctest --test-dir "$build_dir/$1" --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" --output-on-failure \
        --no-tests=error
}

run_tests() {
    build_tests "$1"
    run_ctest "$1"
}
