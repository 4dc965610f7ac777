cmake_minimum_required(VERSION 3.25)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(copresent VERSION ${version} LANGUAGES C
  DESCRIPTION "One device present table for OpenACC and OpenMP code from different compilers")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
option(COPRESENT_NVTX "Emit NVTX ranges for NVIDIA's profilers" OFF)

# The build tree is laid out like the installed one, because the pieces find each other by
# relative path.
set(tree "${PROJECT_BINARY_DIR}")

include(cmake/cargo.cmake)
include(cmake/libraries.cmake)
include(cmake/package.cmake)
