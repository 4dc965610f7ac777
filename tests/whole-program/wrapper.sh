#!/usr/bin/env bash
# What the compiler refuses, and how it may be called: wrapper.sh CASE, for the CPU device.
set -euo pipefail
export COPRESENT_TARGET=cpu

# refuses WORDS COMMAND...
refuses() {
    local output
    ! output=$("${@:2}" 2>&1) || { echo "${*:2} has succeeded" && exit 1; }
    [[ $output == *"$1"* ]] || { echo "no '$1' in: $output" && exit 1; }
}

missing_functions_are_named() {
    printf '#include <unistd.h>\nextern int lost;\nint main(void) { return fork() + lost; }\n' >a.c
    refuses "undefined reference to 'fork' in '" copresent cc --whole-program a.c
    refuses "undefined reference to 'lost'" copresent-device-cc -O2 a.c
    [[ ! -e a.out ]]
}

other_inputs_are_refused() {
    echo 'int f(void) { return 0; }' | tee b.c b.cpp >/dev/null
    gcc -c b.c
    refuses 'b.o is code for the host' copresent-device-cc b.o
    refuses 'b.cpp is not C' copresent-device-cc -c b.cpp
    refuses 'the program has no main' copresent-device-cc b.c
    refuses 'cannot be used with -shared' copresent-device-cc -shared b.c
    refuses 'only for C' copresent fc --whole-program b.c
    printf '_Thread_local int own;\nint main(void) {\n#pragma omp parallel\nown++;\n}\n' >c.c
    refuses "'own' is _Thread_local" copresent-device-cc -fopenmp c.c
    refuses 'needs sm_70' env COPRESENT_TARGET=sm_60 copresent-device-cc c.c
}

what_a_format_cannot_do_is_named() {
    # shellcheck disable=SC2016
    printf '#include <stdio.h>\nint main(void) { printf("%%1$d", 1); }\n' >a.c
    copresent-device-cc a.c
    refuses 'a format has a numbered argument' ./a.out
    refuses OMP_NUM_THREADS env OMP_NUM_THREADS=many ./a.out
}

files_are_built_apart_in_any_folder() {
    mkdir 'my files' && cd 'my files'
    printf 'int answer(void);\r\nint main(void) { return answer(); }\r\n' >'main part.c'
    echo 'int answer(void) { return ANSWER; }' >answer.c
    copresent-device-cc -g -MD -flto=auto -DANSWER=6 -c 'main part.c' answer.c 2>warnings
    [[ ! -s warnings ]]
    grep -q '^answer.o: answer.c' answer.d
    ar rcs libanswer.a answer.o
    copresent-device-cc --show 'main part.o' -L. -lanswer | grep -c loader.c
    [[ ! -e a.out ]]
    TMPDIR=$PWD copresent-device-cc 'main part.o' -L. -lanswer -lm -o 'the program'
    local status=0
    copresent run --device cpu --check --report report.json -- './the program' 2>found || status=$?
    ((status == 6))
    grep -q 'check: no findings' found
    grep -q copresent_launch report.json
}

"$1"
