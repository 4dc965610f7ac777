# Every step of the port. Configure with -DCMAKE_PREFIX_PATH=<the installed tree>.

cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES C)

find_package(copresent REQUIRED)

copresent_add_mixed_executable(step0
  GNU_SOURCES main.c data_acc.c compute_acc.c apply_acc.c)

copresent_add_mixed_executable(step1
  GNU_SOURCES main.c data_acc.c apply_acc.c
  LLVM_SOURCES compute_omp.c)

copresent_add_mixed_executable(step2
  GNU_SOURCES main.c data_acc.c
  LLVM_SOURCES compute_omp.c apply_omp.c)

copresent_add_mixed_executable(step3
  GNU_SOURCES main.c
  LLVM_SOURCES data_omp.c compute_omp.c apply_omp.c)
