# The compiler wrappers. build.sh makes the programs, and each test_NAME of cases.sh is a test.

set(settings "COPRESENT_TARGET=${COPRESENT_OFFLOAD}" "COPRESENT_CLANG=${COPRESENT_CLANG}"
  "COPRESENT_LIBOMP_PATH=${COPRESENT_LIBOMP_PATH}" "COPRESENT_CUDA_PATH=${COPRESENT_CUDA_PATH}")
set(built "${CMAKE_CURRENT_BINARY_DIR}")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  build.sh programs/* "${COPRESENT_SOURCE_DIR}/fortran-examples/porting/project/*")
find_program(COPRESENT_FPM fpm
  HINTS "$ENV{COPRESENT_TOOLCHAINS}/fpm/bin" "$ENV{HOME}/.cache/copresent-toolchains/fpm/bin")

function(build_with_wrappers what last_program)
  add_custom_command(OUTPUT "${built}/${last_program}"
    COMMAND "${CMAKE_COMMAND}" -E env ${settings} "FPM=${COPRESENT_FPM}"
      --modify "PATH=path_list_prepend:${COPRESENT_PREFIX}/bin"
      "${CMAKE_CURRENT_SOURCE_DIR}/build.sh" "${built}" ${what}
    DEPENDS ${sources} "${COPRESENT_PREFIX}/bin/copresent"
    COMMENT "Building with the wrappers: ${what}" VERBATIM)
  add_custom_target(wrappers_${what} ALL DEPENDS "${built}/${last_program}")
endfunction()

function(add_runs program)
  copresent_add_test(NAME wrappers.${program} PROGRAM "${built}/${program}" ${ARGN})
  copresent_add_test(NAME wrappers.${program}.doctor PROGRAM copresent DIRECT
    ARGS doctor --device ${COPRESENT_TEST_DEVICE} "${built}/${program}" OUTPUT "No faults found")
endfunction()

# At every step u goes to the device once and comes back once. A moved kernel needs the sharing.
function(add_project system)
  if(system STREQUAL "fpm" AND NOT COPRESENT_FPM)
    set(skip_reason "there is no fpm; `scripts/toolchains.sh fpm` installs it")
  else()
    build_with_wrappers(${system} heat-${system}-2)
  endif()
  foreach(step 0 1 2)
    add_runs(heat-${system}-${step} OUTPUT "matches the serial code"
      REPORT bytes_to_device=80000 bytes_to_host=80000 live_mappings=0)
  endforeach()
  copresent_add_test(NAME wrappers.heat-${system}-1.needs_sharing
    PROGRAM "${built}/heat-${system}-1" RUN_FLAGS --no-auto FAILS "wrong: u")
endfunction()

build_with_wrappers(programs formulas)
foreach(program halves halves-shared)
  add_runs(${program} OUTPUT "both halves are right" REPORT bytes_to_device=800 bytes_to_host=800)
endforeach()
foreach(program strips-gfortran strips-flang)
  add_runs(${program} OUTPUT "just the sections moved"
    REPORT bytes_to_device=3888 bytes_to_host=3744)
endforeach()
add_runs(formulas OUTPUT "the formulas are right")

if(COPRESENT_LLVM_TESTS_ONLY)
  return()
endif()
foreach(system make cmake fpm)
  add_project(${system})
endforeach()

include(../device/mock_cuda.cmake)
set(script "${CMAKE_CURRENT_SOURCE_DIR}/cases.sh")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
file(STRINGS "${script}" cases REGEX "^test_")
list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
foreach(case IN LISTS cases)
  copresent_add_test(NAME wrappers.${case} PROGRAM "${script}" ARGS ${case} DIRECT CPU_ONLY
    ENV ${settings} "MOCK_CUDA_DIR=${MOCK_CUDA_DIR}" TIMEOUT 200)
endforeach()
