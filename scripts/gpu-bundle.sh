#!/usr/bin/env bash
# Carries the tests, examples and benchmarks to a GPU node that has no compilers.
#
#   gpu-bundle.sh build [sm_90]              makes dist/copresent-sm_90.tar.xz; llvm22-sm_90 has
#                                            LLVM 22 for 19, and llvm19 is for the CPU device
#   gpu-bundle.sh run BUNDLE [NAME-REGEX]    runs the tests, $JOBS (4) at a time
#   gpu-bundle.sh exec BUNDLE COMMAND...     runs a command with the bundle's libraries, and its
#                                            programs on the path
#
# `run` and `exec` need only this file, bash, coreutils, tar and xz.
set -euo pipefail
shopt -s nullglob

SKIPPED=77

usage() {
    echo "usage: gpu-bundle.sh build [ARCH] | run BUNDLE [REGEX] | exec BUNDLE COMMAND..." >&2
    exit 2
}

# Prints "name path" for each library that the files load, but for the C library.
dependencies() {
    ldd "$@" | awk '$3 ~ /^\// && $1 !~ /^lib[cm]\.so/ { print $1, $3 }' | sort -u
}

# Prints a tar archive without its end marker, so that another can follow it.
open_tar() {
    tar --create --blocking-factor=1 "$@" | head -c -1024
}

# The runtimes are most of the bundle and take minutes to compress, so they are an xz stream of
# their own that is made once.
pack_runtimes() {
    local stream=$1 stage=$2 llvm=$3 file name path roots=()
    for file in libgomp.so.1 libgomp-plugin-nvptx.so.1 libgfortran.so.5; do
        roots+=("$(gcc -print-file-name="$file")")
    done
    roots+=("$("clang-$llvm" -print-resource-dir)/../../libomptarget.so.$llvm.1")

    mkdir -p "$stage/runtimes" "$stage/fallback"
    ln -s "${roots[@]}" "$stage/runtimes/"
    while read -r name path; do
        case $name in
        libomp.* | libLLVM.*) ln -s "$path" "$stage/runtimes/$name" ;;
        *) ln -s "$path" "$stage/fallback/$name" ;;
        esac
    done < <(dependencies "${roots[@]}" | grep -v '^libgomp')

    local contents
    contents=$(cd "$stage" && stat -Lc '%n %s %Y' runtimes/* fallback/*)
    if [[ ! -f $stream.contents || $(<"$stream.contents") != "$contents" ]]; then
        echo "Compressing the runtimes, once"
        open_tar --dereference -C "$stage" runtimes fallback | xz -T0 --x86 --lzma2 >"$stream"
        echo "$contents" >"$stream.contents"
    fi
}

# FFTW and MPI's Fortran bindings. The rest of MPI must match the node's mpirun.
stage_example_libraries() {
    local stage=$1 name path programs
    mapfile -t programs < <(find "$stage/build" -type f -executable)
    mkdir "$stage/fallback"
    while read -r name path; do
        [[ ! $name =~ ^lib(fftw|mpi_) ]] || cp -L "$path" "$stage/fallback/$name"
    done < <(dependencies "${programs[@]}")
}

build() {
    local configuration=${1:-sm_90} llvm=19
    # shellcheck source=scripts/common.sh
    source "$(dirname "$0")/common.sh"
    if [[ $configuration =~ ^(llvm22-)?sm_ ]]; then
        "$root/scripts/setup.sh" gpu
    elif [[ $configuration != llvm19 ]]; then
        usage
    fi
    if [[ $configuration == llvm22-* ]]; then
        llvm=22
        "$root/scripts/setup.sh" test
    fi
    install_copresent
    build_tests "$configuration"

    local stream=$build_dir/runtimes-$llvm.tar.xz bundle=$root/dist/copresent-$configuration.tar.xz
    pack_runtimes "$stream" "$work/runtimes" "$llvm"

    local stage=$work/programs
    mkdir -p "$stage/build" "$stage/source" "$root/dist"
    cp -a "$prefix" "$stage/prefix"
    tar -c -C "$build_dir/$configuration" --exclude={CMakeFiles,Testing,'*.'{a,o,mod,cmake}} \
        --exclude='*ninja*' . | tar -x -C "$stage/build"
    tar -c -C "$root" tests benches c-examples fortran-examples | tar -x -C "$stage/source"
    stage_example_libraries "$stage"

    { cat "$stream" && tar -c -C "$stage" . | xz -T0 -3; } >"$bundle"
    du -h "$bundle"
}

unpack() {
    local library folder
    tar -xJf "$1" -C "$work" --no-same-owner

    # The node's own programs get our library path too, so they keep their own system libraries.
    for library in "$work"/fallback/*; do
        for folder in /usr/lib/"$HOSTTYPE"-linux-gnu /usr/lib64; do
            [[ ! -e $folder/${library##*/} ]] || rm -f "$library"
        done
    done

    export COPRESENT_BUNDLE=$work COPRESENT_PREFIX=$work/prefix
    local libraries=$work/prefix/lib:$work/runtimes:$work/fallback
    export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

run_case() {
    local file=$1 name=$2 status=0 output
    output=$(bash "$work/source/tests/run-case.sh" "$file" 2>&1) || status=$?
    case $status in
    0) touch "$work/results/$name.passed" ;;
    "$SKIPPED")
        output=${output##*skipped: }
        echo "${output%%$'\n'*}" >"$work/results/$name.skipped"
        ;;
    *)
        touch "$work/results/$name.failed"
        printf '==== %s\n%s\n' "$name" "$(tail -n 30 <<<"$output")"
        ;;
    esac
}

run_tests() {
    local regex=${1-} file name running=0
    mkdir "$work/results"
    for file in "$work"/build/cases/*.case; do
        name=$(basename "$file" .case)
        [[ $name =~ $regex ]] || continue
        if ((++running > ${JOBS:-4})); then
            wait -n
        fi
        run_case "$file" "$name" &
    done
    wait

    cd "$work/results"
    local passed=(*.passed) failed=(*.failed) skipped=(*.skipped)
    for file in "${skipped[@]}"; do
        echo "skipped: ${file%.*}: $(<"$file")"
    done
    for file in "${failed[@]}"; do
        echo "failed: ${file%.*}"
    done
    echo "${#passed[@]} passed, ${#failed[@]} failed, ${#skipped[@]} skipped"
    ((${#failed[@]} == 0 && ${#passed[@]} > 0))
}

run_command() {
    local folder
    for folder in "$work"/build/*/ "$work"/build/*/*/ "$work/prefix/bin"; do
        PATH=${folder%/}:$PATH
    done
    "$@"
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

case ${1-}:$# in
build:[12])
    build "${@:2}"
    ;;
run:[23])
    unpack "$2"
    run_tests "${@:3}"
    ;;
exec:[12])
    usage
    ;;
exec:*)
    unpack "$2"
    run_command "${@:3}"
    ;;
*)
    usage
    ;;
esac
