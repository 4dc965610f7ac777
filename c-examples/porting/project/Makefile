# Every step of the port, for the CPU device or, with GPU=sm_90 and the like, for an NVIDIA GPU.
# To build in another folder, run `make -f <this file>` there.

VPATH := $(dir $(lastword $(MAKEFILE_LIST)))

GCC ?= gcc
CLANG ?= clang-19
CFLAGS ?= -O2
LLVM_LIB ?= $(abspath $(shell $(CLANG) -print-resource-dir)/../..)

ifdef GPU
OPENACC = -fopenacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -no-pie
OPENMP = -fopenmp --offload-arch=$(GPU) -foffload-lto
else
OPENACC = -fopenacc -foffload=disable
OPENMP = -fopenmp -fopenmp-targets=$(shell uname -m)-pc-linux-gnu
endif

STEPS = step0 step1 step2 step3
all: $(STEPS)

step0: data_acc.o compute_acc.o apply_acc.o

step1: data_acc.o apply_acc.o libstep1.so
libstep1.so: compute_omp.o

step2: data_acc.o libstep2.so
libstep2.so: compute_omp.o apply_omp.o

step3: libstep3.so
libstep3.so: data_omp.o compute_omp.o apply_omp.o

%_omp.o: %_omp.c heat.h
	$(CLANG) $(CFLAGS) $(OPENMP) -fPIC -c $< -o $@

%.o: %.c heat.h
	$(GCC) $(CFLAGS) $(OPENACC) -c $< -o $@

# LLVM's folder goes on this library's own run path and nowhere else: it holds a libgomp.so.1 that
# is really libomp.
lib%.so:
	$(CLANG) $(OPENMP) -shared $^ -Wl,-soname,$@ -Wl,-rpath,$(LLVM_LIB) -o $@

$(STEPS): main.o
	$(GCC) $(OPENACC) $^ -Wl,-rpath,'$$ORIGIN' -o $@

clean:
	rm -f $(STEPS) *.o *.so

.PHONY: all clean
