# Hand-written kernels and host calls.

include(../support/models/models.cmake)

add_hand_written_kernels(test_kernels kernels.c)
add_models_executable(kernels API
  GNU_SOURCES ../support/models/main.c ../ordering/gate.c ../ordering/gated_openacc.c
    launches.c refusals.c schedules.c ordering.c host_calls.c callers.c
  GCC_OPENMP_SOURCES callers_gcc_openmp.c
  LLVM_SOURCES ../ordering/gated_llvm.c callers.c)
target_link_libraries(kernels PRIVATE test_kernels)
target_include_directories(kernels PRIVATE ../ordering)
target_include_directories(kernels_gcc PRIVATE "${COPRESENT_PREFIX}/include")

set(COPRESENT_ALSO_CHECK TRUE)
add_cases(kernels CASES an_interior_section_is_translated EACH openacc gcc_openmp llvm_openmp
  MOVES 512 512)
add_cases(kernels CASES many_numbers_arrive_in_order auto_leaves_the_data_as_one_launch_would
  a_queued_launch_outlives_its_arrays_and_its_kernel)
add_cases(kernels CASES buffers_of_any_size_and_alignment_go_both_ways
  EACH openacc gcc_openmp llvm_openmp hand_written)
set(COPRESENT_ALSO_CHECK FALSE)

add_cases(kernels CASES each_schedule_visits_each_iteration_once empty_loops_and_arrays_are_no_fault
  auto_times_only_what_it_can_undo absent_and_partial_arrays_are_refused bad_shapes_are_refused
  bad_handles_and_lists_are_refused the_other_devices_kernel_is_refused
  a_launch_follows_both_models_queued_work both_models_follow_a_queued_launch
  readers_pass_each_other_and_a_writer_waits)
add_cases(kernels CASES every_kind_of_image_loads bad_images_and_arguments_are_refused
  a_plain_cuda_kernel_takes_a_struct_and_shared_memory a_failed_kernel_is_named GPU_ONLY)
copresent_add_test(NAME kernels.without_the_automatic_mode PROGRAM kernels RUN_FLAGS --no-auto
  ARGS an_interior_section_is_translated_openacc)

add_cases(kernels CASES many_threads_call_at_once EACH openacc gcc_openmp llvm_openmp hand_written)
add_cases(kernels CASES a_failure_is_the_kernels_status a_host_function_cannot_use_the_device
  a_host_function_may_give_its_own_buffer)
add_cases(kernels CASES a_forked_childs_call_is_cancelled CPU_ONLY)
add_cases(kernels CASES a_kernel_dies_in_the_middle_of_calls GPU_ONLY)
copresent_add_test(NAME kernels.a_host_function_exits PROGRAM kernels ARGS a_host_function_exits
  FAILS "^the host function gives up$")
copresent_add_test(NAME kernels.a_host_function_has_a_directive PROGRAM kernels
  ARGS a_host_function_has_a_directive FAILS "a host function cannot use the device")

copresent_add_test(NAME kernels.report_and_trace PROGRAM "${CMAKE_CURRENT_SOURCE_DIR}/tools.sh" DIRECT
  ARGS $<TARGET_FILE:kernels> ${COPRESENT_TEST_DEVICE})
copresent_add_test(NAME kernels.check_finds_a_stale_copy PROGRAM kernels RUN_FLAGS --check
  ARGS a_launch_on_a_stale_copy FAILS "copresent_launch at .*launches.c:[0-9]+ ran on the older copy")
if(COPRESENT_CAN_BE_STRICT)
  copresent_add_test(NAME kernels.strict_finds_an_overrun PROGRAM kernels RUN_FLAGS --check=strict
    ARGS a_launch_beyond_its_array FAILS "fault .*kernels.c:[0-9]+")
endif()

get_target_property(share copresent::copresent COPRESENT_SHARE_DIR)
copresent_add_mixed_executable(kernels_gfortran API
  GNU_SOURCES fortran_main.c launches.F90 "${share}/call-host.f90" "${share}/call-host.c"
  LIBRARIES test_kernels)
copresent_add_mixed_executable(kernels_flang API GNU_SOURCES fortran_main.c
  LLVM_SOURCES "${share}/call-host.f90" "${share}/call-host.c" launches.F90 LIBRARIES test_kernels)
foreach(compiler gfortran flang)
  copresent_add_test(NAME kernels.${compiler} PROGRAM kernels_${compiler} REPORT live_mappings=0)
endforeach()
