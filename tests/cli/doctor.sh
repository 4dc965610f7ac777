#!/usr/bin/env bash
# Cases for `copresent doctor`, and for the same warnings of `copresent run`: doctor.sh CASE
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

is_sound() {
    expect 0 copresent doctor "$1"
    shows '^No faults found'
    lacks 'the program runs'
    expect 0 copresent run -- "$1"
    lacks '^copresent:'
}

# has_fault PROGRAM REGEX...: doctor finds one fault, and run warns in the same words.
has_fault() {
    local program=$1
    shift
    expect 1 copresent doctor "$program"
    shows '^fault: ' '^  fix: ' '^1 fault found' "$@"
    lacks 'the program runs'
    # The program may well crash.
    output=$(copresent run --no-auto -- "$program" 2>&1) || true
    shows '^copresent: warning: ' "$@"
}

test_machine() {
    expect 0 copresent doctor
    shows '^  cpu: 4 ' '^  cuda: none \(CUDA_VISIBLE_DEVICES' 'takes cpu$' '/gcc[-0-9]*: gcc ' \
        '/clang[-0-9]*: .*clang version' 'libgomp.so.1: libgomp, for cpu and cuda$' \
        ': libomptarget$' '^No faults found'
    expect 1 copresent doctor --device cuda
    shows '^fault: cannot use the device cuda'
    LD_LIBRARY_PATH=$PROGRAMS/impostor expect 1 copresent doctor
    shows "^fault: .*impostor/libgomp.so.1 is really LLVM's libomp"
    mock_gpus 2
    expect 0 copresent doctor
    shows '^  CUDA 12.4$' '^  cuda 1: Mock GPU 1$' 'takes cuda$'
}

test_sound_programs() {
    local program
    for program in sound sound-in-one gcc-only host-only; do
        is_sound "$PROGRAMS/$program"
    done
    ln -s "$PROGRAMS/sound" link
    is_sound ./link
    is_sound true
    LD_LIBRARY_PATH=$PROGRAMS/impostor is_sound "$PROGRAMS/host-only"

    expect 0 copresent doctor "$PROGRAMS/sound"
    shows '/sound: GCC OpenACC, GCC OpenMP$' '/libkernel.so: LLVM OpenMP$' ': libomptarget$'
    expect 0 copresent doctor "$PROGRAMS/libkernel.so"
}

test_file_names_are_shown_as_text() {
    cp "$PROGRAMS/libgomp-first" $'a\e[2J\nb'
    expect 1 copresent doctor $'./a\e[2J\nb'
    shows 'LLVM code in a\\u\{1b\}\[2J\\nb calls the wrong runtime'
    lacks $'\e' '^b'
}

test_llvm_code_binds_to_libgomp() {
    has_fault "$PROGRAMS/libgomp-first" 'LLVM code in libgomp-first calls the wrong runtime' \
        'omp_target_is_present binds to .*libgomp' 'omp_get_max_threads binds to .*libgomp' \
        'clang -fopenmp .* -shared'
}

test_gcc_code_binds_to_libomp() {
    has_fault "$PROGRAMS/libomp-first" 'GCC code in libomp-first calls the wrong runtime' \
        'GOMP_parallel binds to .*libomp' 'omp_get_thread_num binds to .*libomp' 'without -lomp'
    LD_PRELOAD=libomp.so.5 \
        has_fault "$PROGRAMS/sound" 'GOMP_parallel binds to .*libomp' 'out of LD_PRELOAD'
}

test_libgomp_is_libomp() {
    LD_LIBRARY_PATH=$PROGRAMS/impostor has_fault "$PROGRAMS/gcc-only" \
        "impostor/libgomp.so.1 is really LLVM's libomp" 'found through LD_LIBRARY_PATH'
    has_fault "$PROGRAMS/impostor-on-rpath" "is really LLVM's libomp" 'found through an rpath'
}

test_missing_llvm_image() {
    has_fault "$PROGRAMS/no-image" 'no-image has LLVM target constructs, but its offload image' \
        'clang -fopenmp .* -shared'
}

test_images_for_another_device() {
    expect 1 copresent doctor --device cuda "$PROGRAMS/sound"
    shows 'sound has GCC kernels, but their offload image for cuda is missing' \
        '-foffload=nvptx-none' 'libkernel.so has an LLVM offload image for cpu, but that for cuda' \
        '--offload-arch' '^2 faults found'
    expect 1 copresent doctor --device cuda "$PROGRAMS/sound-in-one"
    shows "a link by clang or flang drops GCC's image"
}

test_static_libgomp() {
    has_fault "$PROGRAMS/static-libgomp" 'static-libgomp has a static libgomp' 'no -static'
}

test_missing_library() {
    cp "$PROGRAMS/sound" .
    has_fault ./sound 'libkernel.so, which sound needs, cannot be found' 'LD_LIBRARY_PATH'
}

test_missing_llvm_library() {
    cp "$PROGRAMS"/{sound,libkernel.so} .
    if [[ $(ldd sound) != *'not found'* ]]; then
        echo "skipped: this libomptarget is in the system's folders"
        exit 77
    fi
    has_fault ./sound 'libomptarget.so.*, which libkernel.so needs, cannot be found' \
        'link libkernel.so with -Wl,-rpath,/usr/lib/llvm-'
    cp "$PROGRAMS/sound-in-one" .
    has_fault ./sound-in-one 'link sound-in-one with -Wl,-rpath,/[^:]*-linux-gnu:/usr/lib/llvm-'
}

test_libgomp_without_plugins() {
    local problem='no-plugins/libgomp.so.1 cannot load the plugin of the cpu device'
    export LD_LIBRARY_PATH=$PROGRAMS/no-plugins
    expect 1 copresent doctor "$PROGRAMS/gcc-only"
    shows "$problem" '--enable-offload-targets'
    expect 125 copresent run -- "$PROGRAMS/gcc-only"
    shows "^copresent: error: .*$problem"
    is_sound "$PROGRAMS/host-only"
}

test_the_advice_beats_an_rpath() {
    local program=$PROGRAMS/no-plugins-on-rpath
    expect 125 copresent run -- "$program"
    shows 'found through an rpath that comes before LD_LIBRARY_PATH' '^    export LD_PRELOAD=/'
    eval "${output##*$'\n'}"
    is_sound "$program"
    shows '^value 1$'
}

test_libgomp_is_too_old() {
    LD_LIBRARY_PATH=$PROGRAMS/older has_fault "$PROGRAMS/gcc-only" \
        'older/libgomp.so.1 is older than' '^    GOACC_parallel_keyed@GOACC_2.0.1 in gcc-only$'
}

test_releases_are_named() {
    expect 0 copresent doctor "$PROGRAMS/sound"
    grep -A1 '/sound: GCC' <<<"$output" | grep -qx "    built by GCC $GCC_RELEASE" ||
        fail "the program's release is not named"
    grep -A1 '/libkernel.so: LLVM' <<<"$output" | grep -qE "^    built by LLVM $LLVM_MAJOR\.[0-9.]+$" ||
        fail "the library's release is not named"
    cp "$PROGRAMS/gcc-only" .
    strip --remove-section=.comment gcc-only
    expect 0 copresent doctor ./gcc-only
    shows "its compiler's release is not recorded"
}

test_other_vendors_routines() {
    # As if a numerical library had brought it in.
    export LD_PRELOAD=$PROGRAMS/no-plugins/libgomp.so.1
    expect 0 copresent doctor "$PROGRAMS/other-vendor"
    shows "/other-vendor: another vendor's OpenACC$"
    lacks 'built by GCC'
}

test_missing_list_of_globals() {
    expect 0 copresent doctor "$PROGRAMS/no-tables"
    shows 'any global that it declares for the device is absent'
    expect 0 copresent doctor "$PROGRAMS/gcc-only"
    lacks 'any global'
    expect 1 copresent doctor --device cuda "$PROGRAMS/no-tables"
    shows 'a GCC that was configured with --enable-offload-targets=nvptx-none'
}

test_what_is_not_known_is_named() {
    expect 1 copresent doctor "$PROGRAMS/newer-gcc"
    shows 'newer-gcc was built by GCC 99.1.0, which copresent does not know' 'with GCC 12 to 16$' \
        'newer-gcc passes unknown map kinds' '^    0xfb in newer.c$' '^2 faults found'
    lacks 0x03
}

test_interposer_linked_too_late() {
    expect 1 copresent doctor "$PROGRAMS/late-interposer"
    shows 'libcopresent-auto.so is loaded after libgomp.so.1'
    expect 0 copresent run -- "$PROGRAMS/late-interposer"
    lacks '^copresent:'
}

test_files_that_are_no_programs() {
    local file reason
    printf '#!/bin/sh\necho script\n' >script
    chmod +x script
    echo words >text
    touch empty
    mkfifo pipe
    head -c 1000 "$PROGRAMS/sound" >truncated
    cp "$PROGRAMS/kernel.o" .
    while read -r file reason; do
        expect 2 copresent doctor "./$file"
        shows "^copresent: error: cannot examine ./$file: $reason"
    done <<'END'
script it is a script
text it is not a program
empty it is not a program
kernel.o it is not a program, but an object
truncated it is damaged
pipe it is not a regular file
. it is not a regular file
absent No such file
END
    expect 0 copresent run -- ./script
    output_is script
}

run_case "$1"
