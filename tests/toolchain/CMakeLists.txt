# The link layout, the support code for flang, and the test runner. Nothing here is interposed.

copresent_add_mixed_executable(toolchain
  GNU_SOURCES main.c
  LLVM_SOURCES llvm_half.c step.f90 flang_loops.F90
  GNU_FLAGS -fopenmp)

foreach(case each_half_has_its_own_runtime flang_loops_run_each_iteration_once)
  copresent_add_test(NAME toolchain.${case} PROGRAM toolchain ARGS ${case} RUN_FLAGS --no-auto)
endforeach()

foreach(case flang_reduces flang_reduces_inside_a_host_team)
  copresent_add_test(NAME toolchain.${case} PROGRAM toolchain ARGS ${case} RUN_FLAGS --no-auto
    CPU_ONLY)
endforeach()

copresent_add_test(NAME toolchain.runner PROGRAM "${CMAKE_CURRENT_SOURCE_DIR}/runner.sh"
  DIRECT CPU_ONLY)
