# The Fortran cases, for each compiler that builds them.

# In bytes: the array that most cases use.
set(array 512)
set(modules checks.f90 other_model.f90)
set(openacc_cases ${modules} openacc_arrays.f90 openacc_types.f90 openacc_main.f90
  other_on_device.c)
set(openacc_half openmp_main.f90 other_directives.f90 other_on_device.c stack_user.c)

function(add_openacc_cases program)
  add_cases(${program} CASES allocatable_in_region entered_by_openmp explicit_shape_dummy
    assumed_shape_dummy allocatable_dummy module_allocatable host_data runtime_routines
    MOVES ${array} ${array} ${ARGN})
  add_cases(${program} CASES async_queue MOVES ${array} ${array}
    ENV COPRESENT_CPU_DELAY_MS=5 ${ARGN})
  add_cases(${program} CASES retargeted_pointer column_sections optional_arguments
    MOVES 2*${array} 2*${array} ${ARGN})
  add_cases(${program} CASES reallocation MOVES 3*${array} 3*${array} ${ARGN})
  add_cases(${program} CASES reduction MOVES ${array} 0 ${ARGN})
  add_cases(${program} CASES empty_array MOVES 0 0 ${ARGN})
  add_cases(${program} CASES deep_copy component_from_openmp parent_from_openmp
    reallocated_component nested_types ${ARGN})
endfunction()

function(add_openmp_cases program)
  add_cases(${program} CASES allocatable_in_region entered_by_openacc assumed_shape_dummy
    descriptor_in_dead_frame module_allocatable section_of_allocatable use_device_addr
    MOVES ${array} ${array} ${ARGN})
  add_cases(${program} CASES retargeted_pointer optional_arguments
    MOVES 2*${array} 2*${array} ${ARGN})
  add_cases(${program} CASES reallocation MOVES 3*${array} 3*${array} ${ARGN})
  add_cases(${program} CASES reduction MOVES ${array} 0 ${ARGN})
  add_cases(${program} CASES allocatable_component component_as_dummy ${ARGN})
endfunction()
