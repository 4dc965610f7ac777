# The C and Fortran tests, the examples and the benchmarks, built against an installed tree.

cmake_minimum_required(VERSION 3.25)
project(copresent_tests LANGUAGES C CXX Fortran)

include(../cmake/testing.cmake)

set(COPRESENT_SUITES "" CACHE STRING "The folders to build, such as api;c-examples. Empty for all")

foreach(folder api auto model ordering fast kernels whole-program bridges cli check device toolchain
    crossing compat ifx wrappers ../c-examples ../fortran-examples ../benches manual)
  cmake_path(GET folder FILENAME suite)
  if(COPRESENT_LLVM_TESTS_ONLY AND suite MATCHES "^(device|compat|manual)$")
    continue()
  endif()
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt"
      AND (NOT COPRESENT_SUITES OR suite IN_LIST COPRESENT_SUITES))
    add_subdirectory(${folder} ${suite})
  endif()
endforeach()
