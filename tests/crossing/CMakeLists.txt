# Fortran across gfortran and flang, through `copresent fc`.

set(settings "COPRESENT_TARGET=${COPRESENT_OFFLOAD}" "COPRESENT_CLANG=${COPRESENT_CLANG}"
  "COPRESENT_LIBOMP_PATH=${COPRESENT_LIBOMP_PATH}" "COPRESENT_CUDA_PATH=${COPRESENT_CUDA_PATH}")

# Each release of flang gets procedures of its own.
copresent_add_test(NAME crossing.signatures PROGRAM "${CMAKE_CURRENT_SOURCE_DIR}/signatures.sh"
  ARGS ${COPRESENT_LLVM_MAJOR} 16 DIRECT CPU_ONLY ENV ${settings} TIMEOUT 300)
foreach(script features refusals)
  copresent_add_test(NAME crossing.${script} PROGRAM "${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh"
    DIRECT CPU_ONLY ENV ${settings} TIMEOUT 300)
endforeach()

if(COPRESENT_LLVM_TESTS_ONLY)
  return()
endif()

set(built "${CMAKE_CURRENT_BINARY_DIR}")
find_program(COPRESENT_MPIF90 mpif90)
if(COPRESENT_MPIF90)
  file(GLOB sources CONFIGURE_DEPENDS port.sh project/*)
  add_custom_command(OUTPUT "${built}/diffuse-4"
    COMMAND "${CMAKE_COMMAND}" -E env ${settings}
      --modify "PATH=path_list_prepend:${COPRESENT_PREFIX}/bin"
      "${CMAKE_CURRENT_SOURCE_DIR}/port.sh" "${built}"
    DEPENDS ${sources} "${COPRESENT_PREFIX}/bin/copresent"
    COMMENT "Porting a Fortran project, one kernel file at a time" VERBATIM)
  add_custom_target(crossing_project ALL DEPENDS "${built}/diffuse-4")
else()
  set(skip_reason "there is no mpif90")
endif()

# Each rank moves u once each way, heating once, and two rows each way in each of ten steps.
foreach(moved RANGE 4)
  copresent_add_test(NAME crossing.diffuse-${moved} PROGRAM "${built}/diffuse-${moved}" RANKS 2
    OUTPUT "after step 10: 38381.4262"
    REPORT bytes_to_device=48144 bytes_to_host=47104 live_mappings=0)
endforeach()
