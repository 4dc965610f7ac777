/* A function of CUDA's driver, by its name and its parameters' types, with no toolkit. */
#ifndef COPRESENT_TESTS_CUDA_DRIVER_H
#define COPRESENT_TESTS_CUDA_DRIVER_H

#include <dlfcn.h>

#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))

#endif
