# Intel's ifx as the OpenMP compiler, on its OpenCL CPU device. `scripts/toolchains.sh ifx` installs it.

set(COPRESENT_IFX "" CACHE PATH "The folder into which scripts/toolchains.sh has put ifx")
if(NOT COPRESENT_TEST_DEVICE STREQUAL "cpu" OR COPRESENT_LLVM_TESTS_ONLY)
  return()
endif()
if(NOT EXISTS "${COPRESENT_IFX}/offload/.complete")
  foreach(name poster solver openacc openmp constructs)
    copresent_add_test(NAME ifx.${name} PROGRAM sh
      ARGS -c "echo skipped: ifx is not installed && exit 77" DIRECT)
  endforeach()
  return()
endif()

include(../support/models/models.cmake)
include(../auto/fortran/cases.cmake)

set(runtime "${COPRESENT_IFX}/offload/lib")
set(no_device "LD_LIBRARY_PATH=${runtime}" "OCL_ICD_VENDORS=${COPRESENT_IFX}/etc/OpenCL/vendors")
set(device ${no_device} LIBOMPTARGET_PLUGIN=opencl LIBOMPTARGET_DEVICETYPE=cpu)

# add_ifx_executable(NAME GNU_SOURCES ... IFX_SOURCES ... [API] [LIBRARIES ...])
function(add_ifx_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "GNU_SOURCES;IFX_SOURCES;LIBRARIES")
  set(library "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so")
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.ifx")
  file(MAKE_DIRECTORY "${modules}")
  add_custom_command(OUTPUT "${library}"
    COMMAND "${CMAKE_COMMAND}" -E env ${no_device} "${COPRESENT_IFX}/bin/ifx" -O1 -g -fPIC -shared
      -fiopenmp -fopenmp-targets=spir64 "-L${runtime}" ${arg_IFX_SOURCES} -o "${library}"
    DEPENDS ${arg_IFX_SOURCES} WORKING_DIRECTORY "${modules}" VERBATIM)
  add_custom_target(${name}_ifx DEPENDS "${library}")
  copresent_add_mixed_executable(${name} ${arg_UNPARSED_ARGUMENTS} GNU_SOURCES ${arg_GNU_SOURCES}
    LIBRARIES "${library}" "-Wl,-rpath-link,${runtime}" ${arg_LIBRARIES})
  add_dependencies(${name} ${name}_ifx)
endfunction()

function(in_folder result folder)
  list(TRANSFORM ARGN PREPEND "${COPRESENT_SOURCE_DIR}/${folder}/")
  set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

in_folder(main fortran-examples/poster unmodified.f90 poster.f90)
in_folder(kernels fortran-examples/poster add_delta.f90)
add_ifx_executable(ifx_poster GNU_SOURCES ${main} IFX_SOURCES ${kernels})
set(answer "3.3 +6.3 +9.3 +12.3 +15.3 +18.3 +21.3 +24.3 +27.3 +30.3")
copresent_add_test(NAME ifx.poster PROGRAM ifx_poster ENV ${device} OUTPUT "${answer}"
  REPORT bytes_to_device=80 bytes_to_host=80 live_mappings=0)
copresent_add_test(NAME ifx.poster.checked PROGRAM ifx_poster ENV ${device}
  RUN_FLAGS --check --summary OUTPUT "${answer}.*intel-openmp|intel-openmp.*${answer}")
copresent_add_test(NAME ifx.doctor PROGRAM copresent ARGS doctor $<TARGET_FILE:ifx_poster> DIRECT
  ENV ${device} OUTPUT "Intel OpenMP. +built by Intel oneAPI 2026.2.*Intel's libomptarget")
copresent_add_test(NAME ifx.doctor.for_a_gpu PROGRAM copresent DIRECT ENV ${device}
  ARGS doctor --device cuda $<TARGET_FILE:ifx_poster> FAILS "SPIR-V image, which no cuda device")
copresent_add_test(NAME ifx.poster.wrong_without_sharing PROGRAM ifx_poster ENV ${device}
  RUN_FLAGS --no-auto OUTPUT "3.0 +6.0 .* 30.0" FAILS "went through the host")
copresent_add_test(NAME ifx.poster.without_intels_device PROGRAM ifx_poster
  ENV ${no_device} LIBOMPTARGET_PLUGIN=opencl OCL_ICD_VENDORS=/nonexistent
  FAILS "add_delta.f90:[0-9]+ would run on the host.*LIBOMPTARGET_DEVICETYPE=cpu")
copresent_add_test(NAME ifx.poster.on_a_device_that_intel_lacks PROGRAM ifx_poster
  ENV ${device} COPRESENT_CPU_DEVICES=2 RUN_FLAGS --device-num 1
  FAILS "cannot run on device 1: the last of Intel's runtime is 0")

find_package(MPI COMPONENTS C)
if(MPI_C_FOUND)
  in_folder(main fortran-examples/mpi-solver main.f90 problem.f90 strips.f90 halos.f90
    openacc_kernels.f90 openmp_interfaces.f90 checks.f90 messages.f90 messages.c)
  in_folder(kernels fortran-examples/mpi-solver openmp_kernels.f90)
  add_ifx_executable(ifx_solver API GNU_SOURCES ${main} IFX_SOURCES ${kernels}
    LIBRARIES MPI::MPI_C)
  copresent_add_test(NAME ifx.solver.1_rank PROGRAM ifx_solver RANKS 1 ARGS 97 64 strided
    ENV ${device} OUTPUT "matches the serial solution" REPORT live_mappings=0)
  foreach(halos strided device)
    copresent_add_test(NAME ifx.solver.3_ranks_${halos} PROGRAM ifx_solver RANKS 3
      ARGS 97 64 ${halos} ENV ${device} OUTPUT "devices: 0 0 0.*matches the serial solution"
      REPORT live_mappings=0 TIMEOUT 180)
  endforeach()
else()
  copresent_add_test(NAME ifx.solver PROGRAM sh ARGS -c "echo skipped: no MPI && exit 77" DIRECT)
endif()

in_folder(main tests/auto/fortran ${openacc_cases})
in_folder(kernels tests/auto/fortran other_directives.f90)
add_ifx_executable(ifx_openacc GNU_SOURCES ${main} IFX_SOURCES ${kernels})
add_openacc_cases(ifx_openacc ENV ${device})

in_folder(main tests/auto/fortran ${openacc_half})
in_folder(kernels tests/auto/fortran ${modules} openmp_arrays.F90)
add_ifx_executable(ifx_openmp GNU_SOURCES ${main} IFX_SOURCES ${kernels})
add_openmp_cases(ifx_openmp ENV ${device})

in_folder(kernels tests/auto/fortran ${modules})
add_ifx_executable(ifx_constructs GNU_SOURCES ${main} faults.c
  IFX_SOURCES ${kernels} "${CMAKE_CURRENT_SOURCE_DIR}/constructs.f90")
add_cases(ifx_constructs CASES collapsed_loops nowait_after_task device_address private_arrays
  memory_routines MOVES ${array} ${array} ENV ${device})
add_cases(ifx_constructs CASES reductions declared_variables nested_components ENV ${device})
set(error "copresent: error: .*")
add_cases(ifx_constructs CASES absent_data ENV ${device}
  FAILS "${error}'values'.*not present.*\\(ifx\\) at ${CMAKE_CURRENT_SOURCE_DIR}/constructs.f90:[0-9]+")
add_cases(ifx_constructs CASES unknown_type_bit ENV ${device}
  FAILS "${error}unknown map kind 0x8000001 in .*\\(ifx\\) at newer.f90:12: this ifx")
add_cases(ifx_constructs CASES unknown_version ENV ${device}
  FAILS "${error}version 7 in .*\\(ifx\\) at newer.f90:12: this ifx")
