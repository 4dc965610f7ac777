# In bytes: the array that most cases use.
set(array 512)
set(modules checks.f90 other_model.f90)

# gfortran's OpenACC, beside the OpenMP of each compiler.
set(openacc_cases ${modules} openacc_arrays.f90 openacc_types.f90 openacc_main.f90
  other_on_device.c)
copresent_add_mixed_executable(auto_openacc_flang GNU_SOURCES ${openacc_cases}
  LLVM_SOURCES other_directives.f90)
copresent_add_mixed_executable(auto_openacc_clang GNU_SOURCES ${openacc_cases}
  LLVM_SOURCES other_openmp.c)
add_gnu_library(gfortran_other_model -fopenmp other_directives.f90)
copresent_add_mixed_executable(auto_openacc_gfortran GNU_SOURCES ${openacc_cases}
  LIBRARIES gfortran_other_model)

foreach(program auto_openacc_flang auto_openacc_clang auto_openacc_gfortran)
  add_cases(${program} CASES allocatable_in_region entered_by_openmp explicit_shape_dummy
    assumed_shape_dummy allocatable_dummy module_allocatable host_data runtime_routines
    MOVES ${array} ${array})
  add_cases(${program} CASES async_queue MOVES ${array} ${array} ENV COPRESENT_CPU_DELAY_MS=5)
  add_cases(${program} CASES retargeted_pointer column_sections optional_arguments
    MOVES 2*${array} 2*${array})
  add_cases(${program} CASES reallocation MOVES 3*${array} 3*${array})
  add_cases(${program} CASES reduction MOVES ${array} 0)
  add_cases(${program} CASES empty_array MOVES 0 0)
  add_cases(${program} CASES deep_copy component_from_openmp parent_from_openmp
    reallocated_component nested_types)
endforeach()

# The OpenMP of flang and gfortran, beside OpenACC.
set(openacc_half openmp_main.f90 other_directives.f90 other_on_device.c stack_user.c)
copresent_add_mixed_executable(auto_openmp_flang GNU_SOURCES ${openacc_half}
  LLVM_SOURCES ${modules} openmp_arrays.F90 LLVM_FLAGS -fopenmp-version=50)
add_gnu_library(gfortran_openmp_cases -fopenmp ${modules} openmp_arrays.F90)
copresent_add_mixed_executable(auto_openmp_gfortran GNU_SOURCES ${openacc_half}
  LIBRARIES gfortran_openmp_cases)

foreach(program auto_openmp_flang auto_openmp_gfortran)
  add_cases(${program} CASES allocatable_in_region entered_by_openacc assumed_shape_dummy
    descriptor_in_dead_frame module_allocatable section_of_allocatable use_device_addr
    MOVES ${array} ${array})
  add_cases(${program} CASES retargeted_pointer optional_arguments MOVES 2*${array} 2*${array})
  add_cases(${program} CASES reallocation MOVES 3*${array} 3*${array})
  add_cases(${program} CASES reduction MOVES ${array} 0)
  add_cases(${program} CASES allocatable_component component_as_dummy)
endforeach()
