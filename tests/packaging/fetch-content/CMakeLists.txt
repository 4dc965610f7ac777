# A parent project that fetches copresent, and installs a program with it.

cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES C Fortran)

include(FetchContent)
FetchContent_Declare(copresent GIT_REPOSITORY "${REPOSITORY}" GIT_TAG "${COMMIT}"
  OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(copresent)

add_subdirectory("${copresent_SOURCE_DIR}/fortran-examples/poster" poster)

install(TARGETS poster_unmodified_flang poster_shared_flang poster_linked)
install(IMPORTED_RUNTIME_ARTIFACTS poster_kernel_flang DESTINATION lib)
