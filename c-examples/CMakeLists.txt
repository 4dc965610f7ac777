# Builds as part of tests/, or alone with -DCMAKE_PREFIX_PATH=<the installed tree>.

cmake_minimum_required(VERSION 3.25)
project(copresent_c_examples LANGUAGES C CXX Fortran)

include(../cmake/testing.cmake)
set(COPRESENT_ALSO_CHECK TRUE)
copresent_add_subfolders()
