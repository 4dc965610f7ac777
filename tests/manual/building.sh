#!/usr/bin/env bash
# The pages that build programs. tests/packaging builds copresent itself.
# shellcheck disable=SC2016,SC2317 # The loader expands $ORIGIN; `follow` calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

poster=$checkout/fortran-examples/poster

copy_poster() {
    cat "$poster"/{poster,unmodified}.f90 >main.f90
    cp "$poster/add_delta.c" kernels.c
}

link_kernels() {
    clang-19 -O2 -fPIC -shared -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu kernels.c \
        -Wl,-rpath,/usr/lib/llvm-19/lib -o libkernels.so
}

# As on a fresh Debian machine.
hide_micromamba() {
    local found stand_in
    unset CI COPRESENT_TOOLCHAINS XDG_CACHE_HOME
    while found=$(type -P micromamba); do
        stand_in=$(mktemp -d -p "$HOME")
        ln -s "${found%/*}"/* "$stand_in"
        rm "$stand_in/micromamba"
        PATH=:$PATH:
        PATH=${PATH/":${found%/*}:"/":$stand_in:"}
        PATH=${PATH:1:-1}
        [[ $PATH == *"$stand_in"* ]] || fail "cannot take $found off the path"
    done
}

test_demo() {
    copy_checkout
    hide_micromamba
    scripts/setup.sh demo
    expect 0 scripts/demo.sh
    shows ' 3\.0 +6\.0 ' '^gcc16 is skipped: micromamba'
    shows_answer
}

test_cmake_project() {
    copy_poster
    block docs/building.md 'cmake_minimum_required' >CMakeLists.txt
    cmake -B build -DCMAKE_PREFIX_PATH=~/copresent
    cmake --build build
    expect 0 copresent run -- build/app
    shows_answer
}

test_link_layout() {
    copy_poster
    link_kernels
    gfortran -O2 -fopenacc -foffload=disable main.f90 -L. -lkernels -Wl,-rpath,'$ORIGIN' -o app
    expect 0 copresent run -- ./app
    shows_answer
}

test_fortran_module() {
    copy_poster
    link_kernels
    cat "$poster"/{poster,shared}.f90 >main.f90
    gfortran -c ~/copresent/include/copresent.f90
    gfortran -fopenacc -foffload=disable main.f90 copresent.o -L. -lkernels -o app \
        -L"$HOME/copresent/lib" -lcopresent -Wl,-rpath,"$HOME/copresent/lib":'$ORIGIN'
    expect 0 copresent run --no-auto -- ./app
    shows_answer
}

test_tutorial() {
    copy_checkout
    cp -r fortran-examples/tutorial ~/tutorial
    cd ~/tutorial
    make
    expect 0 copresent doctor ./relax
    expect 1 copresent run --no-auto -- ./relax
    prints docs/tutorial.md 'wrong:'
    expect 0 copresent run -- ./relax
    prints docs/tutorial.md 'right:'
    expect 0 copresent run --summary -- ./relax
    prints docs/tutorial.md 'summary: 808000'

    sed -i "s/.*acc data .*/$(block docs/tutorial.md 'copyin(weight)')/" main.f90
    make
    expect 0 copresent run --summary --check -- ./relax
    prints docs/tutorial.md 'summary: 16000'
    lacks 'hidden copy'
    make clean
    expect 2 ls relax
}

moves_each_array_once() {
    shows 'matches the serial code' '80000 bytes to device, 80000 bytes to host'
}

# port FILE DIRECTIVE
port() {
    sed -i "s/.*acc parallel loop.*/$2/" "$1"
}

test_porting_with_the_wrappers() {
    copy_checkout
    cp -r fortran-examples/porting/project ~/heat
    cd ~/heat
    make FC="copresent fc" CC="copresent cc"
    expect 0 copresent run --summary -- ./heat
    moves_each_array_once

    port src/flux.f90 "$(block docs/porting.md 'map(to: u) map(from: flux)')"
    make FC="copresent fc" CC="copresent cc"
    expect 0 copresent run --summary -- ./heat
    moves_each_array_once
    expect 1 copresent run --no-auto -- ./heat
    shows 'wrong: u'

    port src/update.f90 "$(block docs/porting.md 'map(tofrom: u) map(to: flux)')"
    port src/cool.c "$(block docs/porting.md 'map(tofrom: u[:n])')"
    make FC="copresent fc" CC="copresent cc"
    expect 0 copresent run -- ./heat
    expect 0 copresent doctor ./heat
    shows 'built by GCC .* and LLVM'

    make clean
    FC=copresent-fc CC=copresent-cc cmake -B build
    cmake --build build
    expect 0 copresent run --summary -- build/heat
    moves_each_array_once
}

# shellcheck disable=SC2046 # The flags are words.
test_flags() {
    copy_poster
    clang-19 $(copresent flags clang) -c kernels.c
    clang-19 kernels.o $(copresent flags clang --link) -o libkernels.so
    gfortran $(copresent flags gcc --link) main.f90 ./libkernels.so -o app
    expect 0 copresent run -- ./app
    shows_answer
}

test_wrapper_benchmark() {
    cd "$checkout"
    expect 0 benches/wrapper-overhead.sh 1
    shows '^small_fortran +GCC [1-9][0-9]* ms, wrappers [1-9]' '^usual_c +GCC [1-9]'
}

take_porting_steps() {
    expect 0 copresent run --summary -- ./step0
    moves_each_array_once
    expect 0 copresent run --summary -- ./step1
    moves_each_array_once
    expect 1 copresent run --no-auto -- ./step1
    shows 'wrong: u'
    expect 0 copresent run -- ./step2
    expect 0 ./step3
    shows 'matches the serial code'
}

test_porting_with_make() {
    cp "$checkout"/c-examples/porting/project/* .
    make
    take_porting_steps
}

test_porting_with_cmake() {
    cp "$checkout"/c-examples/porting/project/* .
    cmake -B build -DCMAKE_PREFIX_PATH=~/copresent
    cmake --build build
    cd build
    take_porting_steps
}

test_one_example() {
    copy_checkout
    cmake -S c-examples -B build/c-examples -DCMAKE_PREFIX_PATH=~/copresent
    cmake --build build/c-examples --target arguments
    expect 0 ctest --test-dir build/c-examples -R argv
    shows '100% tests passed'
}

test_one_suite() {
    copy_checkout
    COPRESENT_SUITES=toolchain scripts/test.sh llvm19
    expect 0 ctest --test-dir build/llvm19 -R flang_reduces
    shows '100% tests passed'
}

test_a_missing_compiler_fails_only_in_ci() {
    copy_checkout
    hide_micromamba
    expect 0 scripts/matrix.sh gcc14-llvm22
    shows '^gcc14-llvm22 +skipped +gcc14 is skipped: micromamba'
    expect 77 scripts/toolchains.sh gcc16
    expect 0 scripts/test.sh gcc16
    shows '^gcc16 +skipped'
    export CI=true
    expect 1 scripts/matrix.sh gcc14-llvm22
    shows '^gcc14-llvm22 +FAILED'
    expect 1 scripts/test.sh gcc16
    shows '^gcc16 +FAILED'
}

test_whole_program() {
    cp "$checkout"/tests/whole-program/project/* .
    export COPRESENT_TARGET=cpu COPRESENT_DEVICE=cpu
    copresent cc --whole-program -O2 -fopenmp main.c solver.c -lm -o heat
    expect 0 ./heat
    shows '^228 steps'
    cmake -S . -B build -DCMAKE_C_COMPILER=copresent-device-cc

    printf '#include <unistd.h>\nint main(void) { return fork(); }\n' >forks.c
    expect 1 copresent-device-cc forks.c
    prints docs/whole-programs.md 'undefined reference'
}

follow "$1"
