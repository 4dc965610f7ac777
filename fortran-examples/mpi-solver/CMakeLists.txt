find_package(MPI COMPONENTS C)
if(NOT MPI_C_FOUND)
  if("$ENV{CI}" STREQUAL "true")
    message(FATAL_ERROR "The solver needs MPI")
  endif()
  copresent_add_test(NAME solver.needs_mpi PROGRAM sh ARGS -c "exit 77" DIRECT)
  return()
endif()

copresent_add_mixed_executable(solver API
  GNU_SOURCES main.f90 problem.f90 strips.f90 halos.f90 openacc_kernels.f90 openmp_interfaces.f90
    checks.f90 messages.f90 messages.c
  LLVM_SOURCES openmp_kernels.f90
  LIBRARIES MPI::MPI_C)

foreach(ranks 1 2 4)
  copresent_add_test(NAME solver.${ranks}_ranks PROGRAM solver RANKS ${ranks} ARGS 97 64 strided
    REPORT live_mappings=0)
endforeach()
copresent_add_test(NAME solver.rank_with_no_work PROGRAM solver RANKS 4 ARGS 3 64
  OUTPUT "grid lines: 1 1 1 0" REPORT live_mappings=0)
copresent_add_test(NAME solver.ranks_share_a_device PROGRAM solver RANKS 2
  ENV COPRESENT_CPU_DEVICES=1 CUDA_VISIBLE_DEVICES=0 OUTPUT "devices: 0 0")
copresent_add_test(NAME solver.device_pointers PROGRAM solver RANKS 4 ARGS 97 64 device CPU_ONLY
  OUTPUT "devices: 0 1 2 3.halos: device pointer")
copresent_add_test(NAME solver.bad_size PROGRAM solver RANKS 1 ARGS 0 CPU_ONLY
  FAILS "'0' is not a size")
