include_directories(../common)
# Each compiler skips the other model's directives.
add_compile_options(-Wno-unknown-pragmas)
# GCC 12 does not count a data directive as a use.
set_source_files_properties(data.c PROPERTIES COMPILE_OPTIONS -Wno-unused-variable)

set(parallel_loops vectors.c stencils.c particles.c)
add_library(livermore_serial STATIC ${parallel_loops} recurrences.c)
copresent_add_mixed_executable(livermore API
  GNU_SOURCES main.c check.c timing.c state.c kernels.c ${parallel_loops} reworked.c data.c
  LLVM_SOURCES ${parallel_loops} reworked.c data.c
  LLVM_FLAGS -Wno-source-uses-openacc
  LIBRARIES livermore_serial)

set(offloaded 1 2 3 4 6 7 8 9 10 11 12 13 14 15 18 21 22 24)
list(TRANSFORM offloaded PREPEND "1-" OUTPUT_VARIABLE in_order)
set(odd 1,3,7,9,11,13,15,21)
set(even 2,4,6,8,10,12,14,18,22,24)

copresent_add_test(NAME livermore.each_alone PROGRAM livermore ARGS ${offloaded}
  OUTPUT "OpenMP for 24: matches")
copresent_add_test(NAME livermore.in_order PROGRAM livermore ARGS ${in_order}
  OUTPUT "OpenMP for 1-24: matches")
copresent_add_test(NAME livermore.openmp_owns_the_data PROGRAM livermore
  ARGS --size 512 --data openmp none ${odd} ${even} all REPORT live_mappings=0)
copresent_add_test(NAME livermore.alternating PROGRAM livermore ARGS --size 10007 ${odd} ${even})
# Large enough for races between gangs to show.
copresent_add_test(NAME livermore.large PROGRAM livermore ARGS --size 200003 ${odd} ${even}
  GPU_ONLY)
copresent_add_test(NAME livermore.timing PROGRAM livermore RUN_FLAGS --no-auto ARGS --time
  OUTPUT "geometric mean speed-up")

copresent_add_test(NAME livermore.needs_sharing PROGRAM livermore RUN_FLAGS --no-auto ARGS all
  FAILS "share no arrays")
copresent_add_test(NAME livermore.timing_needs_plain_runtimes PROGRAM livermore ARGS --time
  FAILS "run --no-auto")
copresent_add_test(NAME livermore.host_kernel PROGRAM livermore ARGS 1,5 CPU_ONLY
  FAILS "kernel 5 .* runs only on the host")
copresent_add_test(NAME livermore.bad_stage PROGRAM livermore ARGS 7-25 CPU_ONLY
  FAILS "'25' is not a number from 7 to 24")
