#!/usr/bin/env bash
# Cases for the wrappers, `copresent flags`, and what `doctor` says of compiling: cases.sh CASE
# shellcheck disable=SC2016,SC2046,SC2317 # Directives have a $; flags are words; see run_case.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=../cli/support.sh
source "$(dirname "$0")/../cli/support.sh"

cp "$(dirname "$0")"/programs/* .
clang=$COPRESENT_CLANG
flang=$("$clang" -print-resource-dir)/../../../bin/flang-new

# goes_to gcc|clang|gfortran|flang WRAPPER ARGUMENT...
goes_to() {
    expect 0 copresent "$2" --show -c "${@:3}"
    case $1 in
    g*) shows "^$1 " && lacks 'clang|flang' ;;
    *) shows "/$1[^ ]* .*-fopenmp-targets=" ;;
    esac
}

halves_are_right() {
    expect 0 copresent run -- "$1"
    shows '^both halves are right$'
    lacks fault 'fix:'
}

# fortran_kernel DIRECTIVE STATEMENT
fortran_kernel() {
    printf '%s\n' 'subroutine k(a, s)' 'real :: a(9), s' "!\$omp target $1" 'do i = 1, 9' "$2" \
        'end do' 'end' >k.f90
}

test_directives_choose_the_compiler() {
    goes_to clang cc kernel.c
    goes_to clang c++ kernel.c
    shows ' -x c\+\+ '
    goes_to gcc cc -fopenmp threads.c
    goes_to flang fc formulas.F90
    goes_to gfortran fc -fopenacc check_formulas.f90
    expect 2 ls kernel.o

    mkdir 'my headers'
    printf '#define OMP(x) _Pragma(#x)\n#define KERNEL OMP(omp target)\n' >'my headers/k.h'
    printf '#include <k.h>\nvoid f(void) {\nKERNEL\n;}\n' >macro.c
    printf '#include <k.h>\n/*\n#pragma omp target\n*/\n' >unused.c
    goes_to clang cc -I 'my headers' macro.c
    goes_to gcc cc -I 'my headers' unused.c

    printf '#ifdef PORTED\n#pragma omp target\n#else\n#pragma acc serial\n#endif\n' >either.c
    goes_to gcc cc -fopenacc either.c
    goes_to clang cc -fopenacc -DPORTED either.c
    printf '#pragma omp target\n#pragma acc serial\n' >both.c
    expect 1 copresent cc -fopenacc -c both.c
    shows 'both.c has both OpenACC and OpenMP target directives'
}

test_the_user_chooses_the_compiler() {
    export COPRESENT_LLVM_SOURCES='other.c thr*.c main.c'
    goes_to clang cc "$PWD/threads.c"
    goes_to gcc cc kernel.c
    expect 1 copresent cc -fopenacc -c main.c
    shows 'lists main.c, whose OpenACC directives LLVM would ignore'
    COPRESENT_LLVM_SOURCES='[a' expect 1 copresent cc -c main.c
    shows 'bad pattern "\[a"'
}

# strip_program STATEMENT...: in fixed form, with sequence numbers and DOS line ends.
strip_program() {
    mkdir -p 'my src'
    echo '      integer u(4, 4)' >'my src/grid.inc'
    printf '%-72sSEQ00010\r\n' "      include 'grid.inc'" '      u = 1' 'C$ACC ENTER DATA COPYIN(u)' \
        '      u = 0' "$@" '      print *, sum(u)' '      end' >'my src/strip.F'
}

test_sections_are_described_in_any_source() {
    strip_program 'C$ACC UPDATE' 'C     A comment' 'C$ACC+ SELF(u(2:2, 1:3))'
    expect 0 copresent fc -Wall -Wno-line-truncation -Werror -fopenacc -MD -c 'my src/strip.F'
    output_is ''
    expect 0 cat strip.d
    shows 'my. src/grid.inc'
    lacks copresent-
    gfortran -fopenacc -foffload=disable strip.o -o strip
    expect 0 copresent run -- ./strip
    shows '^ +3$'
    expect 0 ./strip

    strip_program 'C$OMP TARGET UPDATE FROM(u(2, 1:3))' 'C$OMP TARGET MAP(ALWAYS, FROM: u(1:2, 4))' \
        '      u(1, 4) = 10' 'C$OMP END TARGET'
    sed -i 's/C$ACC ENTER DATA COPYIN(u)/C$OMP TARGET ENTER DATA MAP(TO: u)/; s/ *SEQ00010//' \
        'my src/strip.F'
    expect 0 copresent fc 'my src/strip.F' -o strip
    shows 'warning: .*strip.F:6: this flang maps `u\(1:2, 4\)` from the wrong element'
    expect 0 copresent run -- ./strip
    shows '^ +14$'
}

test_a_section_that_cannot_be_described_is_named() {
    printf '%s\n' 'module m' 'type t' 'real x' 'contains' 'procedure, nopass :: k' 'end type' \
        'type(t) u(4, 4)' 'contains' 'subroutine k' '!$acc update self(u(1:1, :))' 'end' 'end' >m.f90
    expect 0 copresent fc -fopenacc -c m.f90
    shows 'warning: m.f90: its updates of strided sections will move whole columns.*type-bound'
    test -f m.o
}

test_without_a_moved_file_it_is_gcc() {
    export COPRESENT_CLANG=absent
    expect 0 copresent-fc --version
    output_is "$(gfortran --version)"
    copresent-cc -O2 -fopenmp -foffload=disable -c threads.c -o wrapped.o
    gcc -O2 -fopenmp -foffload=disable -c threads.c
    cmp threads.o wrapped.o
    expect 0 copresent c++ -E -x c - <<<'__GNUC__ from a pipe'
    shows '^[0-9]+ from a pipe'
    expect 1 copresent cc -c absent.c
    shows 'absent.c: No such file'
    lacks '^copresent'
}

test_bad_settings_are_named() {
    COPRESENT_TARGET=cuda expect 1 copresent cc -c kernel.c
    shows 'COPRESENT_TARGET is "cuda"; use cpu, or'
    COPRESENT_CLANG=absent expect 1 copresent cc -c kernel.c
    shows 'COPRESENT_CLANG is "absent", which is no program'
    COPRESENT_GCC=copresent-cc expect 1 copresent cc -c main.c
    shows 'called itself; set COPRESENT_GCC'
    expect 1 copresent cc -S kernel.c
    shows '-S cannot hold'
    copresent cc -c kernel.c
    expect 1 copresent cc -static kernel.o
    shows '-static cannot link'
    COPRESENT_TARGET=sm_90 expect 1 copresent cc kernel.o
    shows 'kernel.o was compiled for another device than sm_90'
}

test_flags_are_translated_or_named() {
    expect 0 copresent fc --show -c -Ofast -Wall -fcheck=all -fdefault-real-8 formulas.F90
    shows 'flang.* -O3 -ffast-math -fdefault-real-8' 'flang compiles this file without -fcheck=all$'
    expect 1 copresent fc -c -finit-local-zero formulas.F90
    shows 'flang has nothing like -finit-local-zero'
    expect 0 copresent cc -c -Wall -Wlogical-op -include openacc.h -fipa-pta kernel.c
    output_is 'copresent: warning: kernel.c: clang compiles this file without -fipa-pta'
}

test_the_default_target_is_the_visible_gpu() {
    unset COPRESENT_TARGET
    expect 0 copresent flags gcc
    output_is '-fopenacc -foffload=disable'
    mock_gpus 1
    expect 0 copresent cc --show -fopenacc -fopenmp main.c kernel.c
    shows ' --offload-arch=sm_90 ' '-foffload=nvptx-none .*main.c -fno-openmp' ' -no-pie'
}

test_dependencies_and_response_files() {
    mkdir 'a b'
    echo "-MMD -MP -c 'kernel.c' -o a\\ b/k.o" >words
    copresent cc @words
    expect 0 cat 'a b/k.d'
    shows '^a\\ b/k.o: kernel.c' '^halves.h:'
    copresent fc -MD -J 'a b' -c formulas.F90
    expect 0 cat formulas.d
    shows 'formulas.o' 'formulas.inc'
    expect 0 copresent cc -MM kernel.c
    shows '^kernel.o: kernel.c'
    expect 0 copresent cc -E kernel.c
    shows '^#pragma omp target teams'
}

test_archives() {
    # The linker takes no member that nothing calls, and so misses nothing that this one calls.
    printf 'void absent(void);\nvoid unused(void) {\n#pragma omp target\nabsent();\n}\n' >unused.c
    copresent cc -O2 -fopenacc -fopenmp -c main.c kernel.c square.c threads.c unused.c
    ar rcs libk.a threads.o square.o kernel.o unused.o
    copresent cc -fopenacc main.o -Wl,-L.,-Bstatic,-lk,-Bdynamic -o by-name
    halves_are_right ./by-name
    ar rcsT thin.a threads.o square.o kernel.o unused.o
    copresent cc -fopenacc main.o thin.a -o thin
    halves_are_right ./thin
    ar d libk.a unused.o
    copresent cc -fopenacc main.o -Wl,--whole-archive,libk.a,--no-whole-archive -o whole
    halves_are_right ./whole
}

test_cxx_under_mpis_wrapper() {
    cat >app.cpp <<'EOF'
#include <cmath>
#include <iostream>
#include <mpi.h>
#include <vector>
int main() {
    MPI_Init(nullptr, nullptr);
    std::vector<double> values(4, 9.0);
    double *a = values.data();
#pragma omp target teams distribute parallel for map(tofrom: a[:4])
    for (int i = 0; i < 4; i++) a[i] = std::sqrt(a[i]) + !omp_is_initial_device();
    std::cout << "got " << values[3] << '\n';
    MPI_Finalize();
}
EOF
    OMPI_CXX='copresent c++' mpicxx -DOMPI_SKIP_MPICXX -include omp.h app.cpp -o app
    expect 0 copresent run -- ./app
    shows '^got 4$'
}

test_known_faults_are_named() {
    fortran_kernel 'teams distribute parallel do' 'a(i) = s'
    expect 1 copresent fc -c k.f90
    shows '^copresent: note: .*write `target parallel do`'
    fortran_kernel 'parallel do nowait' 'a(i) = s'
    expect 1 copresent fc -c k.f90
    shows '^copresent: note: .*`target nowait`'
    fortran_kernel 'parallel do firstprivate(s)' 'a(i) = s'
    expect 1 copresent fc -c k.f90
    shows '^copresent: note: .*`firstprivate`'
    fortran_kernel 'parallel do' 'cycle'
    expect 1 copresent fc -c k.f90
    shows '^copresent: note: .*`cycle`'
    fortran_kernel 'parallel do' $'select case (i)\ncase (1)\na(i) = 0\ncase default\na(i) = s\nend select'
    expect 1 copresent fc -c k.f90
    shows 'crashed, as it does on `select case`'
    printf '%s\n' 'subroutine k(a, z, text)' 'real, allocatable :: a(:)' 'complex(8) z' \
        'character(12) text' 'associate (b => a)' '!$omp target' 'if (text(9:9) == "x") b(1) = z' \
        '!$omp end target' 'end associate' 'end' >k.f90
    expect 1 copresent fc -c k.f90
    shows 'an array through `associate`' 'Name it in `map\(to: z\)`' 'Name it in `map\(to: text\)`'
    sed -i /omp/d square.c
    expect 1 copresent cc -fopenacc main.c kernel.c square.c threads.c
    shows '^copresent: note: .*`declare target`'
}

test_flags_build_a_program_by_hand() {
    "$clang" $(copresent flags clang) -c kernel.c square.c
    "$clang" kernel.o square.o $(copresent flags clang --link) -o libk.so
    gcc $(copresent flags gcc) -fopenmp -c main.c threads.c
    gcc $(copresent flags gcc --link) main.o threads.o ./libk.so -o app
    halves_are_right ./app
    expect 0 copresent doctor ./app

    # The same library, of which one file has lost its offload flags.
    printf 'void lost(int *a) {\n#pragma omp target map(a[:1])\n++*a;\n}\n' >lost.c
    "$clang" -O2 -g -fPIC -fopenmp -c lost.c
    "$clang" kernel.o square.o lost.o $(copresent flags clang --link) -o libk.so
    expect 1 copresent doctor ./app
    shows '^fault: libk.so has target regions that were compiled without offloading' \
        '^    lost, line 2$' '^1 fault found'
}

test_doctor_finds_a_module_that_exists_twice() {
    printf '%s\n' 'module steel' 'real :: stiffness = 1' 'real, bind(c) :: once' \
        'real, parameter :: fixed(2) = 1' 'end' >steel.f90
    printf '%s\n' 'use steel' 'real :: a(9)' 'call k(a, stiffness)' 'end' >main.f90
    fortran_kernel 'parallel do' 'a(i) = s'
    mkdir llvm
    (
        cd llvm
        "$flang" $(copresent flags flang) -c ../steel.f90 ../k.f90
        "$clang" $(copresent flags clang) -c $(copresent flags flang --support)
        "$flang" ./*.o $(copresent flags flang --link) -o ../libk.so
    )
    gfortran $(copresent flags gcc --link) steel.f90 main.f90 ./libk.so -o app
    expect 1 copresent doctor ./app
    shows '^fault: the module steel exists twice' '^1 fault found' \
        "^    stiffness: gfortran's in app, flang's in libk.so$"
    lacks '^    (once|fixed)'
}

run_case "$1"
