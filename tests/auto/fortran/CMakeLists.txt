include(cases.cmake)

# gfortran's OpenACC, beside the OpenMP of each compiler.
copresent_add_mixed_executable(auto_openacc_flang GNU_SOURCES ${openacc_cases}
  LLVM_SOURCES other_directives.f90)
copresent_add_mixed_executable(auto_openacc_clang GNU_SOURCES ${openacc_cases}
  LLVM_SOURCES other_openmp.c)
add_gnu_library(gfortran_other_model -fopenmp other_directives.f90)
copresent_add_mixed_executable(auto_openacc_gfortran GNU_SOURCES ${openacc_cases}
  LIBRARIES gfortran_other_model)

foreach(program auto_openacc_flang auto_openacc_clang auto_openacc_gfortran)
  add_openacc_cases(${program})
endforeach()

# The OpenMP of flang and gfortran, beside OpenACC.
copresent_add_mixed_executable(auto_openmp_flang GNU_SOURCES ${openacc_half}
  LLVM_SOURCES ${modules} openmp_arrays.F90 LLVM_FLAGS -fopenmp-version=50)
add_gnu_library(gfortran_openmp_cases -fopenmp ${modules} openmp_arrays.F90)
copresent_add_mixed_executable(auto_openmp_gfortran GNU_SOURCES ${openacc_half}
  LIBRARIES gfortran_openmp_cases)

foreach(program auto_openmp_flang auto_openmp_gfortran)
  add_openmp_cases(${program})
endforeach()

# What gfortran leaves out, in a program that is built without the wrappers.
copresent_add_mixed_executable(auto_gfortran_gaps GNU_SOURCES gfortran_gaps.f90)
copresent_add_test(NAME auto.gfortran_gaps.strip PROGRAM auto_gfortran_gaps ARGS strip
  OUTPUT "runs past the end of its array.*build with `copresent fc`"
  REPORT bytes_to_device=256 bytes_to_host=456)
copresent_add_test(NAME auto.gfortran_gaps.overrun PROGRAM auto_gfortran_gaps ARGS overrun
  FAILS "is partially present")
copresent_needs_gcc_globals()
copresent_add_test(NAME auto.gfortran_gaps.declared PROGRAM auto_gfortran_gaps ARGS declared
  FAILS "field.* is in a `declare` directive.*try: add `enter data create`")
