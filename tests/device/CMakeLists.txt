# The two libgomp plugins, which are the CPU device and the forwarder for GPUs, and the library's
# backends.

# add_device_cases(PROGRAM CASES name... [WITH options of copresent_add_test])
function(add_device_cases program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "CASES;WITH")
  foreach(case IN LISTS arg_CASES)
    copresent_add_test(NAME device.${program}.${case} PROGRAM device_${program} ARGS ${case}
      RUN_FLAGS --no-auto ${arg_WITH})
  endforeach()
endfunction()

copresent_add_mixed_executable(device_context GNU_SOURCES main.c context.c GNU_FLAGS -fopenmp)
set(context_cases on_every_device when_a_worker_starts_openmp_first when_another_context_is_current
  after_a_shutdown a_forked_child_keeps_its_status missing_functions_stay_missing)

add_executable(device_lifetime main.c lifetime.c)
target_link_libraries(device_lifetime PRIVATE copresent::copresent)
set(lifetime_cases queues_leave_nothing small_entries_share_allocations)
add_device_cases(lifetime CASES ${lifetime_cases})

if(COPRESENT_TEST_DEVICE STREQUAL "cuda")
  add_device_cases(context CASES ${context_cases})
  return()
endif()

include(mock_cuda.cmake)
set(plugins "${COPRESENT_PREFIX}/lib/copresent")
set(forwarded DIRECT ENV MOCK_GPUS=2 "LD_LIBRARY_PATH=${plugins}/cuda:${MOCK_CUDA_DIR}")
add_device_cases(context CASES ${context_cases} WITH ${forwarded})
add_device_cases(context CASES alone_libgomp_makes_its_own
  WITH DIRECT ENV MOCK_GPUS=2 "LD_LIBRARY_PATH=${MOCK_CUDA_DIR}")
copresent_add_test(NAME device.context.refused PROGRAM device_context ARGS on_every_device
  ${forwarded} MOCK_GPUS_BUSY=1 FAILS "GPU 1 has no usable primary context: CUDA error 46")

# A libcuda.so that comes first, as the toolkit's stub may, is not the driver.
add_library(not_the_driver SHARED mock_libgomp.c)
set_target_properties(not_the_driver PROPERTIES OUTPUT_NAME cuda
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/stubs")
foreach(case IN LISTS lifetime_cases)
  copresent_add_test(NAME device.lifetime.mock_cuda.${case} PROGRAM device_lifetime ARGS ${case}
    DIRECT ENV COPRESENT_DEVICE=cuda MOCK_GPUS=1
    "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:not_the_driver>:${MOCK_CUDA_DIR}")
endforeach()

copresent_add_mixed_executable(device_cpu GNU_SOURCES main.c data.c async.c GNU_FLAGS -fopenmp)
add_library(device_library MODULE library.c)
target_compile_options(device_library PRIVATE -fopenacc -foffload=disable)
target_link_options(device_library PRIVATE -foffload=disable)

add_device_cases(cpu CASES separate_memory each_device_has_its_own_copy properties
  absent_no_create_keeps_its_host_address target_region_is_a_new_initial_thread
  globals_are_their_own_device_copy queues_overlap_unless_joined kernels_have_a_large_stack
  exit_leaves_a_stuck_queue freed_memory_goes_with_the_work_before_it)
add_device_cases(cpu CASES work_waits_in_its_queue kernel_outlives_its_caller
  memory_outlives_queued_work a_queue_takes_over_a_stream WITH VALGRIND)
add_device_cases(cpu CASES delay scalars_are_not_copied_to_a_dead_frame
  shutdown_finishes_queued_work
  WITH ENV COPRESENT_CPU_DELAY_MS=50)
add_device_cases(cpu CASES two_devices WITH ENV COPRESENT_CPU_DEVICES=2)
add_device_cases(cpu CASES globals_of_a_library_loaded_later
  WITH ENV "LIBRARY=$<TARGET_FILE:device_library>")
add_device_cases(cpu CASES stats WITH ENV COPRESENT_CPU_STATS=1
  OUTPUT "^copresent cpu device: 408 bytes to device, 440 bytes to host$")
add_device_cases(cpu CASES exit_from_queued_work WITH FAILS "exit handlers ran with status 3")
copresent_add_test(NAME device.cpu.bad_variable PROGRAM device_cpu ARGS separate_memory DIRECT
  ENV COPRESENT_CPU_DELAY_MS=soon ACC_DEVICE_TYPE=radeon "LD_LIBRARY_PATH=${plugins}/cpu"
  FAILS "COPRESENT_CPU_DELAY_MS is \"soon\".*device type radeon not supported")

add_executable(device_queues main.c queues.c)
add_device_cases(queues CASES only_temporaries_are_read_early
  a_source_that_awaits_a_download_is_read_late
  a_destroyed_queue_finishes_its_work work_may_end_its_own_queue WITH VALGRIND)
add_device_cases(queues CASES a_download_to_an_ended_thread_is_dropped
  uploads_find_their_way_among_many_downloads)

copresent_add_mixed_executable(device_ending API GNU_SOURCES main.c ending.c)
function(add_ending_case case)
  copresent_add_test(NAME device.ending.auto.${case} PROGRAM device_ending ARGS ${case} ${ARGN})
  add_device_cases(ending CASES ${case} WITH ${ARGN})
endfunction()
add_ending_case(a_child_leaves_idle_and_stuck_queues_and_hooks_to_its_parent)
add_ending_case(a_child_of_idle_queues_may_go_on)
add_ending_case(children_exit_whatever_other_threads_hold)
add_ending_case(a_fatal_error_ends_another_threads_wait FAILS "not present|present clause")
add_ending_case(a_fatal_error_in_a_hook_ends_the_wait_too FAILS "not present|present clause")

add_library(mock_libgomp SHARED mock_libgomp.c)
set_target_properties(mock_libgomp PROPERTIES OUTPUT_NAME gomp SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/mock-libgomp")
target_link_options(mock_libgomp PRIVATE "LINKER:-z,nodefaultlib")
add_executable(device_loader main.c loader.c)
target_link_libraries(device_loader PRIVATE -Wl,--no-as-needed mock_libgomp)
add_device_cases(loader CASES cpu_device_serves_gcc_14)
add_device_cases(loader CASES forwarder_alone_has_no_devices
  WITH DIRECT ENV "LD_LIBRARY_PATH=${plugins}/cuda")
