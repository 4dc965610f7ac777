# Waits that the automatic mode adds between models, and those that it must not add.

include(../support/models/models.cmake)

# Only the gate calls copresent, for pinned memory on a GPU.
set(api "")
if(COPRESENT_TEST_DEVICE STREQUAL "cuda")
  set(api API)
endif()
set(gate gate.c gated_openacc.c)
set(openmps gcc_openmp llvm_openmp)

add_models_executable(ordering_waits ${api} GNU_SOURCES ${gate} waits.c LLVM_SOURCES gated_llvm.c)

# Each test has a twin without the automatic mode, which shows that the ordering is what it tests.
# On a GPU the twin would depend on which driver calls happen to wait for the whole device.
function(add_wait_tests work)
  foreach(model IN LISTS ARGN)
    set(name ordering.waits.${work}.${model})
    copresent_add_test(NAME ${name} PROGRAM ordering_waits ARGS ${work} ${model}
      REPORT live_mappings=0)
    copresent_add_test(NAME ${name}.by_hand PROGRAM ordering_waits ARGS ${work} ${model} by-hand
      RUN_FLAGS --no-auto CPU_ONLY)
  endforeach()
endfunction()

foreach(work async_kernel async_kernel_through_pointer async_upload)
  add_wait_tests(${work} ${openmps})
endforeach()
foreach(work nowait_kernel nowait_kernel_with_depend nowait_kernel_through_pointer)
  add_wait_tests(${work} openacc)
endforeach()

add_models_executable(ordering_cases ${api}
  GNU_SOURCES ../support/models/main.c ${gate} overlap.c
  GCC_OPENMP_SOURCES memcpy_rect.c tasks_detached.c
  LLVM_SOURCES gated_llvm.c tasks.c memcpy_rect.c tasks_detached.c)

# On a GPU, libgomp itself waits for the whole device around its synchronous kernels.
set(passes_queue kernel_passes_queue_on_other_array kernel_passes_later_work_on_same_queue)
add_cases(ordering_cases CASES ${passes_queue} EACH llvm_openmp ENV COPRESENT_CPU_DELAY_MS=20)
add_cases(ordering_cases CASES ${passes_queue} EACH gcc_openmp ENV COPRESENT_CPU_DELAY_MS=20
  CPU_ONLY)
add_cases(ordering_cases CASES update_passes_nowait_on_other_array)
add_cases(ordering_cases CASES kernel_passes_nowait_on_other_array no_wait_inside_openacc
  no_wait_inside_llvm_openmp CPU_ONLY)

add_cases(ordering_cases CASES no_reuse_after_async_delete no_reuse_after_delete_on_other_queue
  no_reuse_after_openacc_delete no_reuse_after_openmp_delete no_reuse_under_nowait_kernel)
add_cases(ordering_cases CASES detached_task_on_any_thread detached_task_on_creating_thread
  openacc_after_deferred_enter MOVES 512 512)
add_cases(ordering_cases CASES map_again_after_async_copyout rect_between_host_and_device
  rect_reports_its_rank rect_waits_for_queue rect_may_leave_its_dimensions
  update_follows_detached_dependence EACH ${openmps})
foreach(model IN LISTS openmps)
  set(case update_goes_ahead_of_task_that_waits_for_it_${model})
  copresent_add_test(NAME ordering.cases.${case} PROGRAM ordering_cases ARGS ${case}
    OUTPUT "going ahead of an earlier `target nowait`")
endforeach()

# A program with no detached tasks, in which no wait for a task has a limit.
add_models_executable(ordering_tasks API GNU_SOURCES ../support/models/main.c ${gate} tasks_data.c
  GCC_OPENMP_SOURCES tasks_gcc.c LLVM_SOURCES tasks_deferred.c)
add_cases(ordering_tasks CASES section_follows_task_that_has_not_mapped
  update_follows_pointer_below_section update_follows_enter_and_then_kernel
  update_follows_attach_and_then_kernel kernel_follows_task_with_mapper
  update_follows_kernel_on_global update_follows_device_address deviceptr_kernel_follows_task
  kernel_follows_task_in_same_allocation kernel_follows_update_and_exit
  update_follows_asynchronous_copy asynchronous_copy_follows_queue update_follows_slow_dependence
  update_follows_task_of_other_thread
  update_passes_unrelated_gcc_task update_runs_dependence_of_gcc_task
  gcc_task_may_come_before_target_task tasks_of_both_compilers_keep_their_order)
add_cases(ordering_tasks CASES copies_follow_task upload_follows_task_on_its_host_side
  calls_follow_task)
add_cases(ordering_tasks CASES constructs_pass_tasks_on_other_data CPU_ONLY)

add_models_executable(ordering_ranges API GNU_SOURCES ../support/models/main.c ${gate} ranges.c)
add_cases(ordering_ranges CASES kernel_passes_queue_on_other_half EACH llvm_openmp)
add_cases(ordering_ranges CASES kernel_passes_queue_on_other_half EACH gcc_openmp CPU_ONLY)
add_cases(ordering_ranges CASES order_by_entry_waits_for_other_half EACH ${openmps}
  ENV COPRESENT_ORDER_BY_ENTRY=1)
add_cases(ordering_ranges CASES small_section_follows_download workspace_keeps_its_work
  EACH ${openmps})
add_cases(ordering_ranges CASES block_reused_on_its_queue_keeps_its_work
  plain_copy_follows_download_of_its_source)
