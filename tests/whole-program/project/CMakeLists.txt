# An ordinary project, which knows nothing of copresent.

cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES C)

include(CheckFunctionExists)
check_function_exists(strdup HAVE_STRDUP)
check_function_exists(no_such_function HAVE_NO_SUCH_FUNCTION)
if(NOT HAVE_STRDUP OR HAVE_NO_SUCH_FUNCTION OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "the compiler's answers are wrong")
endif()
find_package(OpenMP REQUIRED)

add_library(solver STATIC solver.c unused.c)
target_link_libraries(solver PRIVATE OpenMP::OpenMP_C m)
add_executable(heat main.c)
target_link_libraries(heat PRIVATE solver)
