include_directories(../common)
# Each compiler skips the other model's directives.
add_compile_options(-Wno-unknown-pragmas)

add_library(tide_serial STATIC channel.c)
copresent_add_mixed_executable(tide API
  GNU_SOURCES main.c channel.c
  LLVM_SOURCES channel.c
  LLVM_FLAGS -Wno-source-uses-openacc
  LIBRARIES tide_serial)

foreach(model openacc openmp)
  copresent_add_test(NAME tide.${model} PROGRAM tide ARGS ${model} REPORT kernels=82)
endforeach()
