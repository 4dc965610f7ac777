# An OpenACC program, one of whose two kernels has been ported to OpenMP. This folder also builds
# alone, as a user's project would.

cmake_minimum_required(VERSION 3.25)
project(poster LANGUAGES C Fortran)

find_package(copresent REQUIRED)

copresent_add_llvm_library(poster_kernel_flang SOURCES add_delta.f90)
copresent_add_llvm_library(poster_kernel_clang SOURCES add_delta.c)

foreach(kernel flang clang)
  copresent_add_mixed_executable(poster_unmodified_${kernel}
    GNU_SOURCES unmodified.f90 poster.f90 LIBRARIES poster_kernel_${kernel})
  copresent_add_mixed_executable(poster_shared_${kernel} API
    GNU_SOURCES shared.f90 poster.f90 LIBRARIES poster_kernel_${kernel})
endforeach()

# Unmodified too, but it needs no `copresent run` on a GPU.
copresent_add_mixed_executable(poster_linked AUTO
  GNU_SOURCES unmodified.f90 poster.f90 LIBRARIES poster_kernel_flang)

copresent_add_mixed_executable(poster_through_host
  GNU_SOURCES through_host.f90 poster.f90 LIBRARIES poster_kernel_flang)

if(COMMAND copresent_add_test)
  include(tests.cmake)
endif()
