# What differs between processors, beyond the C calls: pages, variadic arguments, Fortran's calls
# and the files that the command reads.

copresent_add_mixed_executable(api_emulated AUTO GNU_SOURCES processor.c)
# GCC 12 does not count a variable's appearance in a clause as a use.
target_compile_options(api_emulated PRIVATE -Wno-unused-but-set-variable)
set(on_host DIRECT ENV ACC_DEVICE_TYPE=host)
foreach(case pages_are_large launch_tags_arrive)
  copresent_add_test(NAME api.emulated.${case} PROGRAM api_emulated ARGS ${case} ${on_host})
endforeach()
foreach(case last_wait_of_a_kernel_arrives last_wait_of_an_update_arrives)
  copresent_add_test(NAME api.emulated.${case} PROGRAM api_emulated ARGS ${case} ${on_host}
    FAILS "invalid async-argument: -77")
endforeach()

copresent_add_test(NAME api.emulated.doctor PROGRAM "${COPRESENT_PREFIX}/bin/copresent" DIRECT
  ARGS doctor $<TARGET_FILE:api_bare> ENV "LD_LIBRARY_PATH=${COPRESENT_PREFIX}/sysroot/lib"
  OUTPUT "No faults found")

copresent_add_fortran_module()
add_executable(api_emulated_fortran ../fortran/bound_calls_only.f90)
target_link_libraries(api_emulated_fortran PRIVATE copresent::fortran)
copresent_add_test(NAME api.emulated.fortran PROGRAM api_emulated_fortran DIRECT)

foreach(program api_bare api_emulated api_emulated_fortran)
  target_sources(${program} PRIVATE mincore.c)
endforeach()
