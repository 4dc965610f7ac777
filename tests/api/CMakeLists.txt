# The C and Fortran interfaces. Each TEST(name) in a source file becomes a test.

include_directories(common)

# Only these, since GCC 12 cannot link a GPU image with both -fopenacc and -fopenmp.
set_source_files_properties(mixed/detached_task.c fortran/detach.F90 docs/wait_in_task.f90
  PROPERTIES COMPILE_OPTIONS -fopenmp)

# Adds the test api.LABEL.CASE for each case in SOURCES. Other arguments go to copresent_add_test.
function(add_api_cases label)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PREFIX;PROGRAM" "SOURCES")
  foreach(source IN LISTS arg_SOURCES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    set(pattern "^(TEST\\(|.*name=compiler//\")([a-z0-9_]+).*")
    file(STRINGS ${source} lines REGEX "${pattern}")
    foreach(line IN LISTS lines)
      string(REGEX REPLACE "${pattern}" "\\2" case "${line}")
      copresent_add_test(NAME api.${label}.${case} ${arg_UNPARSED_ARGUMENTS}
        PROGRAM ${arg_PROGRAM} ARGS ${arg_PREFIX}${case})
    endforeach()
  endforeach()
endfunction()

# ---- C: with no offload runtime ----

set(table_cases core/associate.c core/bad_input.c core/devices.c core/host_memory.c
  core/inspection.c core/library.c core/mapping.c core/registered.c)
set(queue_cases core/async.c core/events.c core/pool.c core/queues.c core/strided.c)
set(heavy_cases core/resources.c core/stress.c core/transfers.c)
set(runtime_cases mixed/acc_queues.c mixed/detach.c mixed/sharing.c docs/examples.c)

add_library(api_core OBJECT common/fake_runtime.c common/gate.c common/helpers.c
  special/settings.c ${table_cases} ${queue_cases} ${heavy_cases})
target_link_libraries(api_core PUBLIC copresent::copresent)

add_executable(api_bare main.c special/cuda.c special/cuda_rules.c special/late_runtimes.c)
target_link_libraries(api_bare PRIVATE api_core)

add_api_cases(bare PROGRAM api_bare RUN_FLAGS --no-auto CPU_ONLY VALGRIND
  SOURCES ${table_cases} ${queue_cases})
add_api_cases(bare PROGRAM api_bare RUN_FLAGS --no-auto SOURCES ${heavy_cases})
add_api_cases(bare PROGRAM api_bare RUN_FLAGS --no-auto GPU_ONLY
  SOURCES ${queue_cases} special/cuda.c)
add_api_cases(cuda_rules PROGRAM api_bare RUN_FLAGS --no-auto GPU_ONLY TIMEOUT 30
  SOURCES special/cuda_rules.c)

function(add_special_case case program)
  copresent_add_test(NAME api.special.${case} PROGRAM ${program} ARGS ${case} ${ARGN})
endfunction()

add_special_case(pool_limit_from_the_environment api_bare DIRECT ENV COPRESENT_POOL_LIMIT=512K)
add_special_case(nonsense_in_the_environment api_bare DIRECT ENV COPRESENT_DEVICE=abacus)
add_special_case(cuda_without_a_driver api_bare DIRECT CPU_ONLY ENV COPRESENT_DEVICE=cuda)
add_special_case(no_runtime_and_no_launcher api_bare DIRECT)

# ---- The header alone ----

configure_file(header.c header.cpp COPYONLY)
add_executable(api_header_c header.c)
add_executable(api_header_cpp "${CMAKE_CURRENT_BINARY_DIR}/header.cpp")
target_compile_options(api_header_c PRIVATE -std=c99)
target_compile_options(api_header_cpp PRIVATE -std=c++11)
foreach(language c cpp)
  target_compile_options(api_header_${language} PRIVATE -pedantic-errors)
  target_link_libraries(api_header_${language} PRIVATE copresent::copresent)
  copresent_add_test(NAME api.header.${language} PROGRAM api_header_${language} DIRECT CPU_ONLY)
endforeach()

if(CMAKE_CROSSCOMPILING)
  # The other processor has no LLVM here, and a libgomp that loads no plugin.
  add_subdirectory(emulated)
  # It would take longer than all the others together.
  set_tests_properties(api.bare.cycles_leave_no_growth PROPERTIES DISABLED TRUE)
  return()
endif()

# ---- C: with GCC's and LLVM's runtimes ----

include(../support/models/models.cmake)
add_models_executable(api_mixed API LIBRARIES api_core
  GNU_SOURCES main.c mixed/detached_task.c mixed/separate_tables.c ${runtime_cases}
  LLVM_SOURCES mixed/detached_task.c mixed/interop.c docs/openmp_side.c)

add_api_cases(explicit PROGRAM api_mixed RUN_FLAGS --no-auto
  SOURCES ${table_cases} ${runtime_cases} mixed/separate_tables.c core/stress.c)
add_api_cases(explicit PROGRAM api_mixed RUN_FLAGS --no-auto CPU_ONLY SOURCES core/async.c)
add_api_cases(explicit PROGRAM api_mixed RUN_FLAGS --no-auto GPU_ONLY SOURCES mixed/interop.c)
copresent_add_test(NAME api.explicit.sharing_under_memcheck PROGRAM api_mixed
  ARGS copresent_starts_first RUN_FLAGS --no-auto CPU_ONLY VALGRIND)

add_api_cases(auto PROGRAM api_mixed SOURCES ${runtime_cases} core/stress.c)
add_api_cases(auto PROGRAM api_mixed CPU_ONLY SOURCES ${table_cases} core/async.c)

foreach(case exhaustion_changes_nothing pool_gives_way_before_exhaustion)
  add_special_case(${case} api_mixed RUN_FLAGS --no-auto CPU_ONLY
    ENV COPRESENT_CPU_MEMORY=12582912)
endforeach()
add_special_case(device_from_the_environment api_mixed RUN_FLAGS --no-auto CPU_ONLY
  ENV COPRESENT_CPU_DEVICES=3 COPRESENT_DEVICE_NUM=2)

add_gnu_library(api_openacc_model -fopenacc ../support/models/openacc.c)
add_special_case(libgomp_is_loaded_later api_bare RUN_FLAGS --no-auto
  ENV MODEL_LIBRARY=$<TARGET_FILE:api_openacc_model>)
add_special_case(llvm_is_loaded_later api_bare RUN_FLAGS --no-auto
  ENV MODEL_LIBRARY=$<TARGET_FILE:llvm_model>)

# ---- The recipe for another vendor's runtime ----

add_library(api_vendor_runtime SHARED docs/vendor_runtime.c)
add_library(api_vendor_join SHARED docs/join.c)
target_link_libraries(api_vendor_runtime PUBLIC copresent::copresent)
target_link_libraries(api_vendor_join PUBLIC api_vendor_runtime)
copresent_add_mixed_executable(api_vendor GNU_SOURCES docs/vendor.c LIBRARIES api_vendor_join)
copresent_add_test(NAME api.explicit.vendor_recipe PROGRAM api_vendor RUN_FLAGS --no-auto)
copresent_add_test(NAME api.auto.vendor_recipe PROGRAM api_vendor TIMEOUT 20)

# ---- Fortran: the same sources under gfortran and flang ----

set(fortran_cases fortran/arrays.F90 fortran/detach.F90 fortran/sections.F90 fortran/text.F90)
set(fortran_sources fortran/support.F90 fortran/kernels.F90 ${fortran_cases})
copresent_add_mixed_executable(api_fortran API
  GNU_SOURCES fortran/main.c ${fortran_sources}
  LLVM_SOURCES fortran/libomp_task.c ${fortran_sources})
set_target_properties(api_fortran PROPERTIES ENABLE_EXPORTS ON)
foreach(compiler gfortran flang)
  add_api_cases(${compiler} PROGRAM api_fortran PREFIX ${compiler}_ RUN_FLAGS --no-auto
    SOURCES ${fortran_cases})
  add_api_cases(${compiler}_auto PROGRAM api_fortran PREFIX ${compiler}_ CPU_ONLY
    SOURCES fortran/arrays.F90 fortran/detach.F90)
endforeach()

add_executable(api_bound_calls_only fortran/bound_calls_only.f90)
add_dependencies(api_bound_calls_only copresent_fortran)
target_include_directories(api_bound_calls_only PRIVATE
  $<TARGET_PROPERTY:copresent::fortran,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(api_bound_calls_only PRIVATE copresent::copresent)
copresent_add_test(NAME api.gfortran.bound_calls_only PROGRAM api_bound_calls_only DIRECT)

copresent_add_mixed_executable(api_fortran_example API
  GNU_SOURCES docs/example.f90 docs/wait_in_task.f90
  LLVM_SOURCES fortran/kernels.F90)
copresent_add_test(NAME api.gfortran.example PROGRAM api_fortran_example RUN_FLAGS --no-auto)
