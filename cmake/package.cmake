# What programs build against: headers, the CMake package and the pkg-config file.

include(CMakePackageConfigHelpers)

# Puts files in the same folder of the build tree and of the installed tree.
function(_copresent_ship folder)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    configure_file("${file}" "${tree}/${folder}/${name}" COPYONLY)
    install(FILES "${file}" DESTINATION ${folder})
  endforeach()
endfunction()

set(generated "${PROJECT_BINARY_DIR}/CMakeFiles")
configure_file(cmake/copresent.pc.in "${generated}/copresent.pc" @ONLY)
write_basic_package_version_file("${generated}/copresent-config-version.cmake"
  COMPATIBILITY SameMajorVersion)

_copresent_ship(include
  include/copresent.h include/copresent.f90 include/copresent_host_call.h include/copresent_kernel.h)
_copresent_ship(lib/pkgconfig "${generated}/copresent.pc")
_copresent_ship(lib/cmake/copresent
  cmake/copresent-config.cmake "${generated}/copresent-config-version.cmake"
  cmake/copresent-llvm.cmake cmake/copresent-mixed.cmake)
_copresent_ship(share/copresent
  share/flang-cpu-stand-ins.c share/flang-gpu-loops.c share/flang-gpu-math.c
  share/call-host.c share/call-host.f90 share/forward-to-llvm.c share/valgrind.supp)
foreach(folder whole-program whole-program/library)
  file(GLOB sources CONFIGURE_DEPENDS share/${folder}/*.[ch])
  _copresent_ship(share/copresent/${folder} ${sources})
endforeach()
_copresent_ship(share/doc/copresent LICENSE-APACHE LICENSE-MIT)

# A parent project gets the targets and functions that find_package would give it.
add_library(copresent::copresent ALIAS copresent)
add_library(copresent::auto_library ALIAS copresent-auto)
include(cmake/copresent-mixed.cmake)
_copresent_complete_package(copresent "${tree}")
add_dependencies(copresent::command copresent_rust_programs)
