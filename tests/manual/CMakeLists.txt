# The manual's recipes, as printed. Each function test_NAME of these scripts is a test.
# running.sh uses the programs of cli, check, the examples and the benchmarks.

foreach(topic building running)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/${topic}.sh")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
  file(STRINGS "${script}" cases REGEX "^test_")
  list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
  foreach(case IN LISTS cases)
    copresent_add_test(NAME manual.${topic}.${case} PROGRAM "${script}" ARGS ${case} DIRECT CPU_ONLY
      ENV "BUILT=${CMAKE_BINARY_DIR}" TIMEOUT 300)
  endforeach()
endforeach()
