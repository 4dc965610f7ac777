# Globals that several images hold.

copresent_needs_gcc_globals()

# Only the gate calls copresent, for pinned memory on a GPU.
set(api "")
if(COPRESENT_TEST_DEVICE STREQUAL "cuda")
  set(api API)
endif()

add_models_executable(auto_duals ${api}
  GNU_SOURCES ../../support/models/main.c ../../ordering/gate.c cases.c module.F90
  GCC_OPENMP_SOURCES openmp.c LLVM_SOURCES llvm.c)
# On the CPU device a kernel that indexes one global may use all of its image, so each has its own.
copresent_add_llvm_library(duals_openmp SOURCES openmp.c)
copresent_add_llvm_library(duals_flang SOURCES module.F90)
target_link_libraries(auto_duals PRIVATE duals_openmp duals_flang)
copresent_add_llvm_library(duals_library SOURCES library.c)
copresent_add_llvm_library(duals_pointer SOURCES library.c DEFINITIONS WITH_POINTER)
add_dependencies(auto_duals duals_library duals_pointer)

# add_dual_cases(COPIES CASE... [EACH suffix...] [test arguments]), where COPIES is how many times
# a global must go from one image to another.
function(add_dual_cases copies)
  # Other CPUs' code is not read, so each kernel counts as using every global.
  if(COPRESENT_TEST_DEVICE STREQUAL "cpu" AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "CPU_ONLY" "" "EACH;ENV")
  math(EXPR bytes "${copies} * 512")
  set(cases ${arg_UNPARSED_ARGUMENTS})
  if(arg_EACH)
    list(TRANSFORM arg_EACH PREPEND ${cases}_ OUTPUT_VARIABLE cases)
  endif()
  set(options REPORT bytes_between_devices=${bytes} ENV ${arg_ENV})
  if(arg_CPU_ONLY)
    list(APPEND options CPU_ONLY)
  endif()
  foreach(case IN LISTS cases)
    copresent_add_test(NAME auto.duals.${case} PROGRAM auto_duals ARGS ${case} ${options})
  endforeach()
endfunction()

set(models openacc gcc_openmp llvm_openmp)
add_dual_cases(2 copied_once_for_each_change_of_compiler unrelated_kernels_copy_nothing
  openmp_of_both_compilers kernel_follows_task each_device_has_a_current_copy)
add_dual_cases(1 updates_go_to_current_copy EACH ${models})
add_dual_cases(4 clauses_go_to_current_copy EACH ${models})
add_dual_cases(3 host_assignment_outlasts_a_move kernel_follows_queue)
add_dual_cases(1 kernel_follows_queued_update)
add_dual_cases(0 unrelated_kernel_passes_queue)
# On a GPU, libgomp itself waits for the whole device around its synchronous kernels.
add_dual_cases(1 unrelated_kernel_passes_task CPU_ONLY)
add_dual_cases(2 write_passes_unrelated_kernel CPU_ONLY)
add_dual_cases(4 library_leaves_with_current_copy ENV LIBRARY=$<TARGET_FILE:duals_library>)

# Once its address is known, a global goes there and back for each LLVM kernel that names it.
add_dual_cases(6 device_address_stays_good EACH ${models})
add_dual_cases(6 address_from_acc_deviceptr address_from_acc_copyin)
add_dual_cases(4 attached_pointer_stays_good EACH ${models})

add_cases(auto_duals CASES module_variable threads_lose_no_write contents_outlast_acc_shutdown)
add_cases(auto_duals CASES pointer_is_attached_in_current_copy
  ENV LIBRARY=$<TARGET_FILE:duals_pointer>)
