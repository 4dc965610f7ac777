# Builds a program from GCC and LLVM code in the one layout where each half binds to its own OpenMP
# runtime: the LLVM half is a shared library, and GCC links the program.

include("${CMAKE_CURRENT_LIST_DIR}/copresent-llvm.cmake")

# What is the same for an installed package and for add_subdirectory.
function(_copresent_complete_package library prefix)
  set_target_properties(${library} PROPERTIES
    COPRESENT_FORTRAN_MODULE "${prefix}/include/copresent.f90"
    COPRESENT_SHARE_DIR "${prefix}/share/copresent")

  # As a link option, the library comes before the runtimes that it interposes, whatever the order
  # of the program's libraries. It must stay even if only the LLVM half calls it.
  add_library(copresent::auto INTERFACE IMPORTED GLOBAL)
  target_link_libraries(copresent::auto INTERFACE copresent::auto_library)
  target_link_options(copresent::auto INTERFACE
    "-Wl,--push-state,--no-as-needed,$<TARGET_FILE:copresent::auto_library>,--pop-state")

  add_executable(copresent::command IMPORTED GLOBAL)
  set_target_properties(copresent::command PROPERTIES IMPORTED_LOCATION "${prefix}/bin/copresent")
endfunction()

# Makes copresent::fortran: the module `copresent`, built by the project's Fortran compiler.
function(copresent_add_fortran_module)
  if(TARGET copresent::fortran)
    return()
  endif()
  get_target_property(source copresent::copresent COPRESENT_FORTRAN_MODULE)
  set(modules "${CMAKE_BINARY_DIR}/copresent-modules")
  add_library(copresent_fortran STATIC EXCLUDE_FROM_ALL "${source}")
  set_target_properties(copresent_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${modules}" POSITION_INDEPENDENT_CODE ON)
  target_include_directories(copresent_fortran INTERFACE "${modules}")
  target_link_libraries(copresent_fortran PUBLIC copresent::copresent)
  add_library(copresent::fortran ALIAS copresent_fortran)
endfunction()

function(_copresent_require_gnu name)
  foreach(language C CXX Fortran)
    if(CMAKE_${language}_COMPILER_ID AND NOT CMAKE_${language}_COMPILER_ID STREQUAL "GNU")
      message(FATAL_ERROR "${name} needs GCC as the project's ${language} compiler, "
        "not ${CMAKE_${language}_COMPILER}")
    endif()
  endforeach()
endfunction()

# copresent_add_mixed_executable(NAME GNU_SOURCES ... [LLVM_SOURCES ...] [GNU_FLAGS ...]
#                                [LLVM_FLAGS ...] [LLVM_DEPENDS ...] [LIBRARIES ...] [API] [AUTO])
#
# NAME is an ordinary executable target. Its include directories and definitions also reach the
# LLVM half, which is the target NAME_llvm.
function(copresent_add_mixed_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "API;AUTO" "" "GNU_SOURCES;LLVM_SOURCES;GNU_FLAGS;LLVM_FLAGS;LLVM_DEPENDS;LIBRARIES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_GNU_SOURCES)
    message(FATAL_ERROR "${name}: expected GNU_SOURCES, got '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  _copresent_require_gnu(${name})

  add_executable(${name} ${arg_GNU_SOURCES})
  set_target_properties(${name} PROPERTIES
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.modules"
    BUILD_RPATH_USE_ORIGIN ON
    INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${name} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")

  if(COPRESENT_OFFLOAD STREQUAL "cpu")
    set(offload -foffload=disable)
  else()
    # sm_80 is the newest that GCC 12 knows, and the driver compiles it for later GPUs.
    set(architecture sm_80)
    if(COPRESENT_OFFLOAD MATCHES "^sm_7")
      set(architecture sm_70)
    endif()
    set(offload -foffload=nvptx-none -foffload-options=nvptx-none=-misa=${architecture})
    # GCC's offload tables would need text relocations in a position-independent program.
    target_link_options(${name} PRIVATE -no-pie -foffload-options=nvptx-none=-lm)
  endif()
  target_compile_options(${name} PRIVATE -fopenacc ${offload} ${arg_GNU_FLAGS})
  target_link_options(${name} PRIVATE -fopenacc ${offload} ${arg_GNU_FLAGS})

  if(arg_AUTO)
    target_link_libraries(${name} PRIVATE copresent::auto)
  endif()

  if(arg_LLVM_SOURCES)
    set(api "")
    if(arg_API)
      set(api API)
    endif()
    copresent_add_llvm_library(${name}_llvm ${api}
      SOURCES ${arg_LLVM_SOURCES}
      FLAGS ${arg_LLVM_FLAGS}
      DEPENDS ${arg_LLVM_DEPENDS}
      INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>"
      DEFINITIONS "$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>")
    # Kept even if only its constructors are used.
    target_link_libraries(${name} PRIVATE
      -Wl,--push-state,--no-as-needed ${name}_llvm -Wl,--pop-state)
  endif()

  if(arg_API)
    _copresent_any_fortran(has_fortran ${arg_GNU_SOURCES})
    if(has_fortran)
      copresent_add_fortran_module()
      target_link_libraries(${name} PRIVATE copresent::fortran)
    endif()
    target_link_libraries(${name} PRIVATE copresent::copresent)
  endif()
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} m)
endfunction()
