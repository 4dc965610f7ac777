# The shared libraries that the C compiler links.

find_package(Threads REQUIRED)

# None is ever unloaded: threads, exit handlers and interposed calls outlive a dlclose.
function(_copresent_add_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} SHARED ${sources})
  target_include_directories(${name} PUBLIC "${tree}/include")
  target_compile_options(${name} PRIVATE -Wall -Wextra $<$<CONFIG:>:-O2>)
  target_link_options(${name} PRIVATE
    "LINKER:-z,nodelete" LINKER:--gc-sections LINKER:--no-undefined)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${tree}/${folder}"
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${name} LIBRARY DESTINATION ${folder})
endfunction()

_copresent_add_library(copresent lib src/ffi/callers.c)
set(exports "${PROJECT_SOURCE_DIR}/src/ffi/copresent.map")
add_dependencies(copresent copresent_rust_archive)
target_link_libraries(copresent PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${rust_archive}>" m)
target_link_options(copresent PRIVATE
  "LINKER:--version-script=${exports}" $<$<CONFIG:Release>:LINKER:--strip-debug>)
set_target_properties(copresent PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${exports}")

# These export unversioned symbols, which stand in for any version that a program asks for.
_copresent_add_library(copresent-auto lib src/interpose/shim/*.c)
_copresent_add_library(copresent-check lib src/interpose/libc/*.c)
target_link_libraries(copresent-auto PRIVATE copresent)
target_link_libraries(copresent-check PRIVATE copresent)

_copresent_add_library(copresent-nvptx lib/copresent/cuda src/device/nvptx_plugin.c)
set_target_properties(copresent-nvptx PROPERTIES OUTPUT_NAME gomp-plugin-nvptx SUFFIX .so.1)

_copresent_add_library(copresent-libomp-name lib/copresent/ompt src/runtime/bridged/libomp_name.c)
set_target_properties(copresent-libomp-name PROPERTIES OUTPUT_NAME omp)
