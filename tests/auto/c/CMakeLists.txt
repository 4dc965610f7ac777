set(main ../../support/models/main.c)
set(openmps gcc_openmp llvm_openmp)
set(models openacc ${openmps})

# In bytes: the array that most cases use, and `struct holder`. A case for pairs runs six times.
set(array 512)
set(holder 24)
set(pairs 6)

add_models_executable(auto_c
  GNU_SOURCES ${main} lifetimes.c sections.c pointer_members.c openacc_clauses.c openacc_routines.c
    concurrency.c devices.c faults.c tolerated.c
  GCC_OPENMP_SOURCES openmp_clauses.c
  LLVM_SOURCES openmp_clauses.c llvm_clauses.c lambdas.cpp mappers.c llvm_faults.c)

# lifetimes.c
add_cases(auto_c CASES hand_over MOVES ${pairs}*${array} ${pairs}*${array} VALGRIND)
add_cases(auto_c CASES update_across counts_add_up enter_outlives_region present_clause
  false_if_clause MOVES ${pairs}*${array} ${pairs}*${array})
add_cases(auto_c CASES lifetimes_overlap kernel_maps_absent_data
  MOVES 2*${pairs}*${array} 2*${pairs}*${array})
add_cases(auto_c CASES delete_clears_all_counts MOVES ${pairs}*${array} 0)
add_cases(auto_c CASES delete_inside_region MOVES ${pairs}*${array} 3*${array} VALGRIND)
add_cases(auto_c CASES region_ends_on_new_entry EACH ${openmps} MOVES 2*${array} ${array})
add_cases(auto_c CASES absent_data_is_ignored MOVES 0 0)
add_cases(auto_c CASES absent_scalar)
add_cases(auto_c CASES present_scalar MOVES ${pairs}*8 ${pairs}*8)
add_cases(auto_c CASES finalize_copies_out EACH ${openmps} MOVES ${array} ${array})
add_cases(auto_c CASES always_copies EACH ${openmps} MOVES 2*${array} 2*${array})

# Without the automatic mode, the same program loses results.
copresent_add_test(NAME auto.c.needs_automatic_mode PROGRAM auto_c ARGS starts_first_openacc
  RUN_FLAGS --no-auto FAILS "check failed: element 0 is")

# sections.c
add_cases(auto_c CASES section_of_entry adjacent_sections unnamed_interior_pointer
  empty_section_of_entry device_addresses MOVES ${pairs}*${array} ${pairs}*${array})
add_cases(auto_c CASES update_of_section exit_by_section MOVES ${pairs}*${array} ${pairs}*128)
add_cases(auto_c CASES section_with_offset MOVES ${pairs}*128 ${pairs}*128)
add_cases(auto_c CASES pointer_below_section MOVES 128 128)
add_cases(auto_c CASES delete_by_empty_section EACH ${openmps} MOVES ${array} 0)
add_cases(auto_c CASES empty_section_alone EACH ${models} MOVES 0 0)

# pointer_members.c
set(both "(${array}+${holder})")
add_cases(auto_c CASES struct_then_member MOVES ${pairs}*${both} ${pairs}*${both} VALGRIND)
add_cases(auto_c CASES data_then_struct member_then_struct kernel_maps_struct_of_present_member
  struct_leaves_while_attached MOVES ${pairs}*${both} ${pairs}*${both})
add_cases(auto_c CASES attachment_survives_updates
  MOVES "${pairs}*(${both}+${holder})" "${pairs}*(${both}+${holder})")
add_cases(auto_c CASES attachments_are_counted)
add_cases(auto_c CASES attach_and_detach_clauses detach_finalize_undoes_openmp EACH ${openmps})

# openacc_clauses.c and openacc_routines.c
add_cases(auto_c CASES no_create compute_constructs declare_in_function
  acc_enter_routines acc_exit_routines map_data_by_hand EACH ${openmps} MOVES ${array} ${array})
add_cases(auto_c CASES host_data_if_present acc_query_routines EACH ${openmps} MOVES 0 0)
add_cases(auto_c CASES openacc_members_count_apart EACH ${openmps} MOVES 2*${array} 2*${array})
add_cases(auto_c CASES openacc_members_of_present_struct EACH ${openmps} MOVES 3*${array} ${array})
add_cases(auto_c CASES acc_async_routines EACH ${openmps} MOVES ${array} 2*${array})
add_cases(auto_c CASES openacc_association EACH ${openmps})

# openmp_clauses.c
add_cases(auto_c CASES implicit_map_of_array use_device_addr map_and_use_device_ptr
  initial_device_is_the_host device_clause association_by_hand nowait_in_parallel_region
  firstprivate_is_not_shared EACH ${openmps} MOVES ${array} ${array})
add_cases(auto_c CASES implicit_map_of_partly_present_array EACH ${openmps} MOVES 128 128)
add_cases(auto_c CASES one_count_per_construct EACH ${openmps} MOVES ${array} 0)
add_cases(auto_c CASES openmp_members EACH ${openmps} MOVES 2*${array} 2*${array})
add_cases(auto_c CASES openmp_members_of_present_struct EACH ${openmps} MOVES ${array} 2*${array})
add_cases(auto_c CASES conflicting_association_is_refused EACH ${openmps} MOVES ${array}/2 0)
add_cases(auto_c CASES openmp_association EACH ${openmps})

# llvm_clauses.c and mappers.c
add_cases(auto_c CASES strided_update_from MOVES ${array} 16*8)
add_cases(auto_c CASES strided_update_to MOVES ${array}+16*8 ${array})
add_cases(auto_c CASES update_of_block MOVES ${array} 3*3*8)
add_cases(auto_c CASES update_of_bytes MOVES 64 3*3)
add_cases(auto_c CASES update_of_member_and_of_every_other_row MOVES ${array}+17*8 4*8+3*2*8)
add_cases(auto_c CASES hold_survives_delete MOVES ${array} ${array})
add_cases(auto_c CASES mapped_pointer MOVES 0 0)
add_cases(auto_c CASES lambda_captures_pointer lambda_captures_reference member_function_maps_this)
add_cases(auto_c CASES mapper_enters mapper_finds_present_data named_mapper_updates
  mapper_over_array nested_mappers)

# tolerated.c
add_cases(auto_c CASES llvm_skips_update_wider_than_its_entry MOVES ${array}/2 ${array}/2)
add_cases(auto_c CASES llvm_region_ends_on_more_than_is_mapped MOVES 3*${array}/2 ${array}/2)
add_cases(auto_c CASES llvm_kernel_uses_first_of_two_sections MOVES 256 256)
add_cases(auto_c CASES acc_shutdown_spares_openmp EACH ${openmps} MOVES 2*${array} ${array})
add_cases(auto_c CASES pointer_does_not_outlive_its_target attach_races_detach
  openacc_may_read_and_delete_a_member_pointer)
add_cases(auto_c CASES repeated_kernel_gets_new_values EACH ${models} MOVES 2*${array} 2*${array})

# concurrency.c
add_cases(auto_c CASES async_round_trip MOVES 2*${pairs}*${array} 2*${pairs}*${array}
  ENV COPRESENT_CPU_DELAY_MS=5)
add_cases(auto_c CASES async_kernel_outlives_its_caller MOVES ${pairs}*${array} ${pairs}*${array}
  ENV COPRESENT_CPU_DELAY_MS=5)
add_cases(auto_c CASES threads_with_own_arrays MOVES 4*30*${array} 4*30*${array})
add_cases(auto_c CASES threads_count_one_entry MOVES ${array} ${array})
add_cases(auto_c CASES threads_race_to_create)

# devices.c
add_cases(auto_c CASES starts_first choice_of_device_is_shared EACH ${models}
  MOVES ${array} ${array})
add_cases(auto_c CASES acc_init_comes_first acc_init_comes_late EACH ${openmps}
  MOVES ${array} ${array})
add_cases(auto_c CASES acc_shutdown_and_restart MOVES 2*${array} ${array})
add_cases(auto_c CASES exit_with_live_entry EACH ${models} MOVES ${array} 0 LIVE 1)
add_cases(auto_c CASES each_device_has_a_table EACH ${openmps} MOVES 2*${array} 2*${array})
add_cases(auto_c CASES runs_on_host EACH ${models} ENV OMP_TARGET_OFFLOAD=disabled MOVES 0 0)

# faults.c and llvm_faults.c
set(error "copresent: error: .*")
add_cases(auto_c CASES present_clause_of_absent_data EACH openacc llvm_openmp
  FAILS "${error}not present")
add_cases(auto_c CASES openacc_update_of_absent_data host_data_of_absent_data
  update_present_of_absent_data FAILS "${error}not present")
add_cases(auto_c CASES enter_extends_entry kernel_spans_two_entries update_extends_entry
  EACH ${models} FAILS "${error}partially present")
add_cases(auto_c CASES section_runs_off_its_pages EACH ${models}
  FAILS "${error}memory that the process does not have.*models/open[a-z]+.c:[0-9]")
add_cases(auto_c CASES present_clause_of_device_address FAILS "${error}deviceptr")
add_cases(auto_c CASES map_data_over_openmp_data FAILS "${error}partially present")
add_cases(auto_c CASES unknown_kind_in EACH enter_data data_region ${openmps}
  FAILS "${error}unknown map kind")
add_cases(auto_c CASES unknown_kernel_argument_version
  FAILS "${error}version 99 in .* at newer.c:12: this LLVM")
add_cases(auto_c CASES kernel_arguments_of_ifx FAILS "${error}version 1 .*or all with ifx")
add_cases(auto_c CASES unknown_launch_flag
  FAILS "${error}flags 0x100000 in .* at newer.c:12: this LLVM")

add_models_executable(auto_globals GNU_SOURCES ${main} globals.c
  GCC_OPENMP_SOURCES globals_gcc.c LLVM_SOURCES globals_llvm.c)
add_cases(auto_globals CASES global_of_llvm linked_global_follows_its_entry EACH ${models})
block()
  copresent_needs_gcc_globals()
  add_cases(auto_globals CASES global_of_openacc global_of_gcc_openmp global_of_both EACH ${models})
endblock()

# Linked with libcopresent-auto, and started without `copresent run`.
add_models_executable(auto_linked AUTO API GNU_SOURCES ${main} lifetimes.c devices.c
  explicit_calls.c)
set(linked DIRECT ENV COPRESENT_DEVICE=${COPRESENT_TEST_DEVICE})
add_cases(auto_linked CASES hand_over MOVES ${pairs}*${array} ${pairs}*${array} ${linked})
add_cases(auto_linked CASES calls_see_directives EACH llvm_openmp MOVES ${array} ${array} ${linked})
# `copresent run --device` would override this variable.
add_cases(auto_linked CASES offloads_beside_host_openacc EACH ${openmps} ${linked}
  ACC_DEVICE_TYPE=host)

add_models_executable(auto_explicit API GNU_SOURCES ${main} explicit_calls.c)
add_cases(auto_explicit CASES calls_see_directives directives_see_calls share_is_harmless
  region_call_survives_delete directives_keep_association EACH ${models} MOVES ${array} ${array})

# Runtimes that arrive with dlopen.
set(openacc_source ../../support/models/openacc.c)
set(load_llvm $<TARGET_FILE:llvm_model> llvm_openmp)
set(moved_once REPORT bytes_to_device=${array} bytes_to_host=${array} live_mappings=0)
copresent_add_mixed_executable(auto_loads_llvm GNU_SOURCES late_loading.c ${openacc_source}
  GNU_FLAGS -rdynamic)
add_dependencies(auto_loads_llvm llvm_model)
copresent_add_test(NAME auto.dlopen.llvm_into_openacc_program PROGRAM auto_loads_llvm
  ARGS self openacc ${load_llvm} ${moved_once})

add_gnu_library(openacc_model -fopenacc ${openacc_source})
set(load_openacc $<TARGET_FILE:openacc_model> openacc)
add_executable(auto_loads_both late_loading.c)
copresent_add_test(NAME auto.dlopen.openacc_then_llvm PROGRAM auto_loads_both
  ARGS ${load_openacc} ${load_llvm} ${moved_once})
copresent_add_test(NAME auto.dlopen.llvm_then_openacc PROGRAM auto_loads_both
  ARGS ${load_llvm} ${load_openacc} ${moved_once})

# Worker threads: their devices, and their faults.
add_models_executable(auto_threads GNU_SOURCES ${main} threads_devices.c fatal_threads.c
  GCC_OPENMP_SOURCES openmp_teams.c LLVM_SOURCES openmp_teams.c)
add_cases(auto_threads CASES workers_follow_main_thread choice_of_host_is_shared EACH ${models}
  MOVES ${array} ${array})
add_cases(auto_threads CASES teams_follow_each_choice EACH ${models} MOVES 2*${array} 2*${array})
add_cases(auto_threads CASES own_choice_outlasts_parallel_region MOVES 4*${array} 4*${array})
add_cases(auto_threads CASES worker_stays_with_its_data MOVES ${array} ${array})
# LLVM starts a GPU before `main`, and CUDA does not survive a fork.
add_cases(auto_threads CASES fault_in_task_ends_process EACH ${openmps} CPU_ONLY)
add_cases(auto_threads CASES faults_on_many_threads_end_process
  fault_ends_process_whose_handler_waits CPU_ONLY)

copresent_add_llvm_library(one_runtime_cases SOURCES one_runtime_devices.c)
add_executable(auto_llvm ${main})
target_link_libraries(auto_llvm PRIVATE -Wl,--no-as-needed one_runtime_cases)
add_cases(auto_llvm CASES new_thread_starts_on_first_device)

add_library(vendor_runtime SHARED vendor.c)
add_library(vendor_callbacks SHARED vendor_callbacks.c)
target_link_libraries(vendor_callbacks PRIVATE vendor_runtime copresent::copresent)
add_models_executable(auto_vendor GNU_SOURCES ${main} vendor_main.c)
target_link_libraries(auto_vendor PRIVATE vendor_callbacks vendor_runtime)
add_cases(auto_vendor CASES callbacks_reach_their_own_runtime EACH ${models}
  MOVES ${array} ${array})
