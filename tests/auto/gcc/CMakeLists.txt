# What differs between GCC's releases. A case that the compiler is too old for is skipped.

# In bytes: the array that most cases use.
set(array 512)
set(error "copresent: error: ")

add_models_executable(auto_gcc GNU_SOURCES ../../support/models/main.c openacc.c unknown.c
  GCC_OPENMP_SOURCES openmp.c routines.c references.cpp)

add_cases(auto_gcc CASES small_member_sections struct_of_one_pointer EACH openacc openmp)
add_cases(auto_gcc CASES empty_member_section_comes_last member_sections_do_not_count_their_struct
  section_that_starts_one_byte_early members_of_indexed_element section_behind_two_pointers
  reference_to_pointer_member iterator_in_repeated_kernel asynchronous_routines_keep_their_order
  attach_after_firstprivate_arrays member_to_absent_data_is_like_a_plain_pointer)
add_cases(auto_gcc CASES self_clause default_device_in_directives named_devices_in_routines
  first_construct_is_in_a_team MOVES ${array} ${array})
add_cases(auto_gcc CASES copies_within_the_device MOVES ${array} ${array}
  ENV COPRESENT_CPU_DELAY_MS=5)
add_cases(auto_gcc CASES fill_follows_queued_kernel MOVES 65536+4096 65536
  ENV COPRESENT_CPU_DELAY_MS=5)
add_cases(auto_gcc CASES present_modifier MOVES ${array} 2*${array})
add_cases(auto_gcc CASES iterator_in_data_directives MOVES 3*${array} 5*${array})
add_cases(auto_gcc CASES iterator_outlives_its_frame MOVES 6*${array} 0)

add_cases(auto_gcc CASES absent_in EACH kernel update exit FAILS "${error}.*not present")
add_cases(auto_gcc CASES invalid_device_in EACH directive routine
  FAILS "${error}omp_invalid_device is the device of .*routines.c:[0-9]+")
set(where "in .*unknown.c:[0-9]+: this GCC is newer")
add_cases(auto_gcc CASES unknown_openacc_flag FAILS "${error}unknown OpenACC flag 0x4 ${where}")
add_cases(auto_gcc CASES unknown_openmp_flag FAILS "${error}unknown OpenMP flag 0x8 ${where}")
add_cases(auto_gcc CASES unknown_launch_tag FAILS "${error}unknown launch tag 0x40000000 ${where}")

add_models_executable(auto_requires GNU_SOURCES ../../support/models/main.c requires.c)
add_cases(auto_requires CASES unified_address MOVES ${array} ${array} CPU_ONLY)
add_cases(auto_requires CASES unified_shared_memory MOVES 0 0 CPU_ONLY)
add_cases(auto_requires CASES reverse_offload CPU_ONLY
  FAILS "${error}GCC's code requires reverse_offload, which no device has")
add_cases(auto_requires CASES unknown_requirement CPU_ONLY
  FAILS "${error}unknown `requires` flag 0x800 in .*auto_requires")

# One GPU image of GCC 12 cannot hold both models.
foreach(model openacc openmp)
  add_executable(auto_gfortran_${model} ../fortran/checks.f90 components.F90)
  use_gnu_model(auto_gfortran_${model} -f${model})
endforeach()
add_cases(auto_gfortran_openacc CASES component_alone component_leaves_first only_component
  unallocated_component)
add_cases(auto_gfortran_openmp CASES pointer_components private_array deep_mapping
  null_component component_as_dummy entered_before_allocation)
add_cases(auto_gfortran_openmp CASES exited_before_allocation FAILS "${error}.*not present")
