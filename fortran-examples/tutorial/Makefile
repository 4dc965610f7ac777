# The program of docs/tutorial.md, for the CPU device or, with GPU=sm_90, for an NVIDIA GPU.

GFORTRAN ?= gfortran
CLANG ?= clang-19
FLANG ?= flang-new-19
LLVM_LIB ?= $(abspath $(shell $(CLANG) -print-resource-dir)/../..)
SHARE ?= $(shell dirname "$$(command -v copresent)")/../share/copresent

ifdef GPU
OPENACC = -fopenacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -no-pie
OPENMP = -fopenmp --offload-arch=$(GPU)
SUPPORT = -foffload-lto "$(SHARE)/flang-gpu-loops.c"
else
OPENACC = -fopenacc -foffload=disable
OPENMP = -fopenmp -fopenmp-targets=$(shell uname -m)-pc-linux-gnu -g
SUPPORT = "$(SHARE)/flang-cpu-stand-ins.c"
endif

relax: main.f90 libsmooth.so
	$(GFORTRAN) -O2 -g $(OPENACC) $^ -Wl,-rpath,'$$ORIGIN' -o $@

libsmooth.so: smooth.o support.o
	$(FLANG) $(OPENMP) -shared $^ -Wl,-soname,$@ -Wl,-rpath,$(LLVM_LIB) -o $@

smooth.o: smooth.f90
	$(FLANG) -O2 $(OPENMP) -fPIC -c $< -o $@

support.o:
	$(CLANG) -O2 $(OPENMP) -fPIC -c $(SUPPORT) -o $@

clean:
	rm -f relax *.o *.so

.PHONY: clean
