include_directories(../common)

copresent_add_mixed_executable(fock API
  GNU_SOURCES main.c molecule.c evaluate.c
  LLVM_SOURCES accumulate.c
  LLVM_FLAGS -Wno-source-uses-openacc)

# 21 functions: 231 pairs of 56 bytes and two matrices go in, and one matrix comes out.
math(EXPR matrix "21 * 21 * 8")
math(EXPR uploaded "231 * 56 + 2 * ${matrix}")
set(traffic bytes_to_device=${uploaded} bytes_to_host=${matrix} live_mappings=0)

# The delay on the CPU device makes a missing wait give a wrong matrix.
copresent_add_test(NAME gamess.explicit PROGRAM fock RUN_FLAGS --no-auto
  ENV COPRESENT_CPU_DELAY_MS=10 REPORT ${traffic})
copresent_add_test(NAME gamess.automatic PROGRAM fock
  ENV COPRESENT_CPU_DELAY_MS=10 REPORT ${traffic})
copresent_add_test(NAME gamess.large PROGRAM fock RUN_FLAGS --no-auto ARGS 64 GPU_ONLY)
copresent_add_test(NAME gamess.overlaps PROGRAM bash DIRECT CPU_ONLY
  ARGS "${CMAKE_CURRENT_SOURCE_DIR}/overlap.sh" $<TARGET_FILE:fock>)
