# The fast paths. On the CPU device, which has none, the cases show what must stay true.

set(sources launches.c copies.c pins.c)
copresent_add_mixed_executable(fast_openacc GNU_SOURCES main.c ${sources})
copresent_add_mixed_executable(fast_pinning GNU_SOURCES main.c pins.c)
target_compile_definitions(fast_pinning PRIVATE PINS_MEMORY_ITSELF)
copresent_add_mixed_executable(fast_openmp GNU_SOURCES main.c LLVM_SOURCES ${sources} chains.c)

# add_fast_cases(MODEL CASES name... [WITH options of copresent_add_test])
function(add_fast_cases model)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "CASES;WITH")
  foreach(case IN LISTS arg_CASES)
    copresent_add_test(NAME fast.${model}.${case} PROGRAM fast_${model} ARGS ${case} ${arg_WITH})
  endforeach()
endfunction()

foreach(model openacc openmp)
  add_fast_cases(${model} CASES each_kernel_of_a_deep_queue_has_its_own_arguments
    what_a_kernel_does_to_its_copy_of_a_scalar_reaches_no_other reductions_of_any_length_are_whole
    reductions_of_several_threads_keep_apart
    small_updates_of_odd_sizes_keep_to_their_sections
    a_queued_upload_reads_what_the_download_before_it_brings
    a_deep_copy_is_whole_before_a_kernel_and_before_a_download)
  add_fast_cases(${model} WITH GPU_ONLY CASES queued_work_returns_before_it_runs after_free
    after_realloc after_munmap after_mremap after_madvise_and_mmap after_fork
    beside_an_array_on_the_same_page)
  add_fast_cases(${model} CASES a_repeated_kernel_fails
    WITH GPU_ONLY FAILS "Open.* at .*launches.c:[0-9]+ has failed.*ILLEGAL_ADDRESS")
  add_fast_cases(${model} CASES within_the_limit WITH GPU_ONLY ENV COPRESENT_PIN_LIMIT=6M)
endforeach()
add_fast_cases(pinning CASES never_if_the_program_may_pin WITH GPU_ONLY)

add_fast_cases(openmp CASES every_kind_of_wait_follows_a_chain two_chains_join)
# On the host, libomp alone hangs in a reduction among the teams of a `nowait` task.
add_fast_cases(openmp CASES tasks_that_move_data_keep_their_place
  independent_tasks_run_side_by_side WITH GPU_ONLY)

add_fast_cases(openacc CASES a_kernel_fails
  WITH GPU_ONLY FAILS "OpenACC .* at .*launches.c:[0-9]+ has failed.*ILLEGAL_ADDRESS")
# libomptarget itself waits for the first kernel of a process, and aborts if that fails.
add_fast_cases(openmp CASES a_repeated_queued_kernel_fails
  WITH GPU_ONLY FAILS "OpenMP .* at .*launches.c:[0-9]+ has failed.*ILLEGAL_ADDRESS")
add_fast_cases(openacc CASES a_queued_kernel_fails a_repeated_queued_kernel_fails
  WITH GPU_ONLY FAILS "illegal")

function(add_gangs_test name gangs)
  copresent_add_test(NAME fast.gangs.${name} PROGRAM fast_openacc ARGS gangs GPU_ONLY ${ARGN}
    OUTPUT "^${gangs} gangs by default, and 10 when asked")
endfunction()
add_gangs_test(chosen 4)
add_gangs_test(from_the_environment 77 ENV GOMP_OPENACC_DIM=77::)
add_gangs_test(switched_off "[0-9]{3,}" ENV COPRESENT_FAST_PATHS=0)
