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
extra_toolchains=(gcc13 gcc14 gcc15 gcc16) SKIPPED=77 ifx_version=2026.2
# shellcheck disable=SC2034
openmp_compilers=(llvm19 llvm22) further_openmp_compilers=(llvm21 llvm23 ifx)
# shellcheck disable=SC2034
matrix_suites="auto;ordering;model"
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

# other_apt deb|deb-src SUITE ARGUMENT...: apt-get on one suite of the system's Debian mirror, with
# its lists in the current folder. The system's own stay as they are.
other_apt() {
    local mirror options=(-qq -o Dir::Etc::sourcelist="$PWD/sources.list" -o Dir::Cache="$PWD"
        -o Dir::Etc::sourceparts=- -o Dir::State::lists="$PWD/lists" -o Dir::State::status=/dev/null)
    # shellcheck disable=SC2016 # apt fills this in.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mkdir -p lists/partial
    echo "$1 $mirror $2 main" >sources.list
    apt-get "${options[@]}" update && apt-get "${options[@]}" "${@:3}"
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

# Installs llvm21 or llvm23, and adds to `flags` what builds with it and runs on its C library,
# which valgrind does not know. libgomp stays the system's.
use_unstable_llvm() {
    local usr=$toolchains/debian-sid/usr libraries loader
    "$root/scripts/toolchains.sh" "$1" || return
    libraries=$usr/lib/$(gcc -print-multiarch)
    loader=("$libraries"/ld-linux*.so.?)
    local link="--dynamic-linker=${loader[0]},-rpath,$usr/libgomp-12:$libraries"
    link+=",--disable-new-dtags"
    flags+=(-DCOPRESENT_CLANG="$usr/lib/llvm-${1#llvm}/bin/clang" -DCOPRESENT_LLVM_TESTS_ONLY=ON
        -DCMAKE_EXE_LINKER_FLAGS="'-Wl,$link,--allow-shlib-undefined'" -DCOPRESENT_VALGRIND=OFF)
}

# Builds tests/ in $build_dir/CONFIGURATION. For the CPU device that is llvm19, llvm21, llvm22,
# llvm23 or ifx, with the system's GCC, or a pair such as gcc16-llvm19. For a GPU it is an
# architecture such as sm_90, with LLVM 19, or llvm22-sm_90.
build_tests() {
    local configuration=$1 flags=(-DCOPRESENT_CLANG=clang-19)
    [[ $configuration != gcc*-* ]] || use_gcc "${configuration%%-*}" || return
    case ${configuration#gcc*-} in
    llvm19) ;;
    llvm22 | llvm22-sm_*)
        flags+=(-DCOPRESENT_CLANG=clang-22 -DCOPRESENT_LIBOMP_PATH="$libomp_22/usr/lib/llvm-22"
            -DCOPRESENT_LLVM_TESTS_ONLY=ON)
        ;;
    llvm2[13]) use_unstable_llvm "${configuration#gcc*-}" || return ;;
    ifx)
        "$root/scripts/toolchains.sh" ifx || return
        local COPRESENT_SUITES=ifx
        ;;
    sm_*) ;;
    *) die "unknown configuration '$configuration': use, say, llvm19, gcc16-llvm22 or sm_90" ;;
    esac
    if [[ $configuration =~ sm_.* ]]; then
        flags+=(-DCOPRESENT_OFFLOAD="${BASH_REMATCH[0]}" -DCOPRESENT_CUDA_PATH="$cuda_path")
    fi
    if [[ $configuration == llvm22-sm_* ]]; then
        "$root/scripts/toolchains.sh" llvm22-nvptx || return
        local -x LIBRARY_PATH=$toolchains/llvm-22-nvptx
    fi
    quietly cmake -G Ninja -S "$root/tests" -B "$build_dir/$configuration" "${flags[@]}" \
        -DCOPRESENT_IFX="$toolchains/ifx-$ifx_version" \
        -Dcopresent_DIR="$prefix/lib/cmake/copresent" -DCOPRESENT_SUITES="${COPRESENT_SUITES-}"
    cmake --build "$build_dir/$configuration"
}

# What the failed tests printed is repeated last, after ctest's long list of the skipped ones.
run_ctest() {
    ctest --test-dir "$build_dir/$1" --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" --output-on-failure \
        --no-tests=error && return
    awk '/^[0-9]+\/[0-9]+ Testing: / { name = $3 }
        /^<end of output>$/ { output = text }
        { text = /^Output:$/ ? "" : text $0 "\n" }
        /^Test Failed\.$/ { printf "==== %s\n%s", name, output }' \
        "$build_dir/$1/Testing/Temporary/LastTest.log"
    return 1
}

run_tests() {
    build_tests "$1"
    run_ctest "$1"
}
