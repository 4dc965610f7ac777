# The Rust pieces. These targets always run, and Cargo decides what is out of date.

find_program(COPRESENT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(COPRESENT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Cargo's build folder")

set(cargo_flags --locked --target-dir "${COPRESENT_CARGO_TARGET_DIR}")
set(cargo_output "${COPRESENT_CARGO_TARGET_DIR}")
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(rust_target ${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu)
  list(APPEND cargo_flags --target ${rust_target}
    --config "target.${rust_target}.linker=\"${CMAKE_C_COMPILER}\"")
  string(APPEND cargo_output /${rust_target})
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  list(APPEND cargo_flags --profile dev)
  string(APPEND cargo_output /debug)
else()
  list(APPEND cargo_flags --profile release)
  string(APPEND cargo_output /release)
endif()

# `cargo rustc` takes one package, and only it can ask for a static library without giving up
# link-time optimisation.
set(rust_archive "${cargo_output}/libcopresent.a")
add_custom_target(copresent_rust_archive
  COMMAND "${COPRESENT_CARGO}" rustc ${cargo_flags} --package copresent --lib --crate-type staticlib
    $<$<BOOL:${COPRESENT_NVTX}>:--features=nvtx>
  BYPRODUCTS "${rust_archive}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL COMMAND_EXPAND_LISTS VERBATIM)

set(command "${tree}/bin/copresent")
set(cpu_device "${tree}/lib/copresent/cpu/libgomp-plugin-gcn.so.1")
file(MAKE_DIRECTORY "${tree}/bin" "${tree}/lib/copresent/cpu")
add_custom_target(copresent_rust_programs ALL
  COMMAND "${COPRESENT_CARGO}" build ${cargo_flags}
    --package copresent-cli --package copresent-cpu-device
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${cargo_output}/copresent" "${command}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different
    "${cargo_output}/libcopresent_cpu_device.so" "${cpu_device}"
  BYPRODUCTS "${command}" "${cpu_device}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

install(PROGRAMS "${command}" DESTINATION bin)
# fpm chooses its default flags by the compiler's name, and so needs the last.
foreach(wrapper fc cc c++ device-cc gfortran)
  file(CREATE_LINK copresent "${command}-${wrapper}" SYMBOLIC)
  install(FILES "${command}-${wrapper}" DESTINATION bin)
endforeach()
install(FILES "${cpu_device}" DESTINATION lib/copresent/cpu)
