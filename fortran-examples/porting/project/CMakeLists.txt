cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES C Fortran)

add_compile_options(-O2 -fopenacc)
add_link_options(-fopenacc)

add_library(kernels STATIC src/kinds.f90 src/flux.f90 src/update.f90 src/cool.c)
add_executable(heat app/main.f90)
target_link_libraries(heat PRIVATE kernels)
install(TARGETS heat)
