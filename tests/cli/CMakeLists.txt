# The command. Each function test_NAME of these scripts is a test.

if(NOT COPRESENT_TEST_DEVICE STREQUAL "cpu")
  # The scripts mock the GPU. This is the real one, with real images.
  copresent_add_mixed_executable(cli_sound
    GNU_SOURCES programs/main.c LLVM_SOURCES programs/kernel.c)
  copresent_add_test(NAME cli.doctor.machine PROGRAM copresent ARGS doctor DIRECT
    OUTPUT "cuda 0: .*takes cuda")
  copresent_add_test(NAME cli.doctor.sound_program PROGRAM copresent
    ARGS doctor $<TARGET_FILE:cli_sound> DIRECT OUTPUT "No faults found")
  copresent_add_test(NAME cli.doctor.images_for_another_device PROGRAM copresent
    ARGS doctor --device cpu $<TARGET_FILE:cli_sound> DIRECT
    FAILS "image for cuda, but that for cpu is missing")
  copresent_add_test(NAME cli.run.ranks_share_the_gpus PROGRAM cli_sound RANKS 2 OUTPUT "value 11")
  return()
endif()

include(../device/mock_cuda.cmake)

set(programs "${CMAKE_CURRENT_BINARY_DIR}/programs")
file(MAKE_DIRECTORY "${programs}")
file(GLOB sources CONFIGURE_DEPENDS programs/*)
add_custom_command(OUTPUT "${programs}/built"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/programs/build.sh" "${CMAKE_C_COMPILER}" "${COPRESENT_CLANG}"
    "${COPRESENT_LLVM_LIBRARY_DIR}" "${COPRESENT_PREFIX}" ${COPRESENT_LIBOMP_PATH}
  COMMAND "${CMAKE_COMMAND}" -E touch built
  DEPENDS ${sources}
  WORKING_DIRECTORY "${programs}"
  COMMENT "Linking sound and faulty programs"
  VERBATIM)
add_custom_target(cli_programs ALL DEPENDS "${programs}/built")

foreach(subcommand run doctor)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/${subcommand}.sh")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
  file(STRINGS "${script}" cases REGEX "^test_")
  list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
  foreach(case IN LISTS cases)
    copresent_add_test(NAME cli.${subcommand}.${case} PROGRAM "${script}" ARGS ${case} DIRECT
      ENV "PROGRAMS=${programs}" "MOCK_CUDA_DIR=${MOCK_CUDA_DIR}"
        GCC_RELEASE=${CMAKE_C_COMPILER_VERSION} LLVM_MAJOR=${COPRESENT_LLVM_MAJOR})
  endforeach()
endforeach()
