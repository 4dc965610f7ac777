include_directories(../common)

copresent_add_mixed_executable(gemm API
  GNU_SOURCES main.c blas.c
  LLVM_SOURCES rectify.c
  LIBRARIES ${CMAKE_DL_LIBS})

# Two matrices go in and one comes out.
math(EXPR matrix "384 * 384 * 8")
math(EXPR uploaded "2 * ${matrix}")
copresent_add_test(NAME cublas.product PROGRAM gemm ENV COPRESENT_CPU_DELAY_MS=20
  REPORT bytes_to_device=${uploaded} bytes_to_host=${matrix} live_mappings=0)
# CUDA waits for the device when it first loads a kernel, so a held queue would hang there.
copresent_add_test(NAME cublas.host_does_not_wait PROGRAM gemm ARGS --hold CPU_ONLY TIMEOUT 20)
