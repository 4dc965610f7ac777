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

# recorded/ is from `copresent run --device cpu --record recorded -- tide openacc 64 8`.
set(compare --compare "${CMAKE_CURRENT_SOURCE_DIR}/recorded")
foreach(model openacc openmp)
  copresent_add_test(NAME tide.${model}.as_recorded PROGRAM tide ARGS ${model} 64 8
    RUN_FLAGS ${compare} OUTPUT "18 launches against 18 recorded; equal results: 18")
  copresent_add_test(NAME tide.${model}.one_step_more PROGRAM tide ARGS ${model} 64 12
    RUN_FLAGS ${compare} FAILS "'flow.0:64.' differs from the recording .*channel.c:1[01], at step 9")
endforeach()
