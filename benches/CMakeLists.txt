# copresent-bench, and the workers that it runs. Builds as part of tests/.

include(../c-examples/fft-pipeline/library.cmake)

add_compile_definitions(_GNU_SOURCE)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_executable(copresent-bench cores.c runner/contenders.c runner/data_rows.c runner/experiment.c
  runner/main.c runner/process.c runner/program_rows.c runner/report.c runner/step_rows.c
  runner/table_rows.c)
target_link_libraries(copresent-bench PRIVATE m)

# Objects rather than an archive: nothing refers to a case but its own constructor.
add_library(bench_cases OBJECT cores.c worker/cuda.c worker/data_cases.c worker/floor.c
  worker/kernel_cases.c worker/measure.c worker/step_cases.c worker/table_cases.c)
target_link_libraries(bench_cases PUBLIC m pthread ${CMAKE_DL_LIBS})

copresent_add_llvm_library(bench_openmp SOURCES worker/openmp.c worker/steps.c)
copresent_add_llvm_library(bench_hydro SOURCES worker/hydro.F90)
copresent_add_llvm_library(bench_flang SOURCES worker/allocatable.f90)

# Links libgomp only if the worker has OpenACC code.
function(add_worker name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPENACC;OPENMP;LIBRARY" "" "SOURCES;LIBRARIES")
  if(arg_OPENACC)
    copresent_add_mixed_executable(${name} GNU_SOURCES worker/main.c worker/openacc.c
      worker/steps.c)
    target_compile_definitions(${name} PRIVATE WITH_OPENACC)
  else()
    add_executable(${name} worker/main.c)
  endif()
  if(arg_OPENMP)
    target_compile_definitions(${name} PRIVATE WITH_OPENMP)
    target_link_libraries(${name} PRIVATE bench_openmp)
  endif()
  if(arg_LIBRARY)
    target_compile_definitions(${name} PRIVATE WITH_LIBRARY)
    target_sources(${name} PRIVATE worker/library.c)
    target_link_libraries(${name} PRIVATE copresent::copresent)
  endif()
  target_sources(${name} PRIVATE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE bench_cases ${arg_LIBRARIES})
  add_dependencies(copresent-bench ${name})
endfunction()

add_worker(bench-openacc OPENACC SOURCES worker/allocatable_case.c worker/allocatable.f90
  worker/loop_cases.c worker/hydro.F90)
add_worker(bench-openmp OPENMP SOURCES worker/loop_cases.c LIBRARIES bench_hydro)
add_worker(bench-flang SOURCES worker/allocatable_case.c LIBRARIES bench_flang)
add_worker(bench-mixed OPENACC OPENMP SOURCES worker/handover_case.c worker/loop_cases.c
  worker/hydro.F90 LIBRARIES bench_hydro)
add_worker(bench-library OPENACC OPENMP LIBRARY)
add_worker(bench-table LIBRARY)
add_worker(bench-fft SOURCES worker/pipeline_case.c LIBRARIES fft_pipeline)

# A GPU runs the whole benchmark instead, which takes little longer.
copresent_add_test(NAME bench.quick PROGRAM copresent-bench ARGS --quick --csv figures.csv DIRECT
  OUTPUT "Every result was right" TIMEOUT 300 CPU_ONLY)
copresent_add_test(NAME bench.unknown-group PROGRAM copresent-bench ARGS lookups DIRECT
  FAILS "there is no group 'lookups'" CPU_ONLY)

add_hand_written_kernels(bench_kernels hand-written/kernels.c)
add_executable(bench-hand-written hand-written/main.c)
target_include_directories(bench-hand-written PRIVATE ../c-examples/common)
target_link_libraries(bench-hand-written PRIVATE bench_kernels copresent::copresent)
copresent_add_test(NAME bench.hand_written PROGRAM bench-hand-written
  OUTPUT "host calls from 16384 threads")
