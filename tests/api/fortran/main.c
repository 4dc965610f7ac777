/* Runs the Fortran case that argv[1] names, such as flang_sections. Each source file is compiled
 * by gfortran and again by flang, and its cases carry the compiler's name. */
#include <dlfcn.h>

#include "check.h"

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    void (*run)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, argv[1]);
    CHECK(run);
    run();
    return EXIT_SUCCESS;
}
