/* Declared globals: in one image and reached from another model by pointer, or in two images. */
#include "globals.h"

/* Both halves define common_global, as they would a Fortran common block. */
double common_global[COUNT];
double openacc_global[COUNT];
#pragma acc declare create(common_global, openacc_global)

/* On the CPU device, GCC's copy of a global is the host variable itself. */
#ifdef COPRESENT_TEST_GPU
#define CHECK_STALE_IF_SEPARATE(values) CHECK_STALE(values)
#else
#define CHECK_STALE_IF_SEPARATE(values)
#endif

static void openacc_add_to_openacc_global(double amount) {
#pragma acc parallel loop
    ADD_TO_EACH(openacc_global, COUNT, amount)
}

static void openacc_add_to_common_global(double amount) {
#pragma acc parallel loop
    ADD_TO_EACH(common_global, COUNT, amount)
}

/* Adds 1 by name and 2 through a pointer, and tries in vain to remove the global. */
static void use_global(const struct model *model, double *global, void (*add_by_name)(double)) {
    fill(global);
    CHECK(model->is_present(global));
    model->update(TO, global, BYTES);
    add_by_name(1);
    model->add(TOFROM, global, BYTES, 2);
    model->exit(DELETE, global, BYTES);
    CHECK_PRESENT(global);
}

TEST_EACH_MODEL(global_of_llvm) {
    use_global(model, llvm_global, llvm_add_to_llvm_global);
    CHECK_STALE(llvm_global);
    model->update(FROM, llvm_global, BYTES);
    CHECK_ADDED(llvm_global, 3);
}

TEST_EACH_MODEL(global_of_openacc) {
    use_global(model, openacc_global, openacc_add_to_openacc_global);
    CHECK_STALE_IF_SEPARATE(openacc_global);
    model->update(FROM, openacc_global, BYTES);
    CHECK_ADDED(openacc_global, 3);
}

TEST_EACH_MODEL(global_of_gcc_openmp) {
    use_global(model, gcc_openmp_global, gcc_add_to_gcc_openmp_global);
    CHECK_STALE_IF_SEPARATE(gcc_openmp_global);
    model->update(FROM, gcc_openmp_global, BYTES);
    CHECK_ADDED(gcc_openmp_global, 3);
}

TEST_EACH_MODEL(global_of_both) {
    fill(common_global);
    model->update(TO, common_global, BYTES);
    llvm_add_to_common_global(1);
    openacc_add_to_common_global(2);
    llvm_add_to_common_global(4);
    CHECK_STALE_IF_SEPARATE(common_global);
    model->update(FROM, common_global, BYTES);
    CHECK_ADDED(common_global, 7);
}

TEST_EACH_MODEL(linked_global_follows_its_entry) {
    fill(linked_global);
    CHECK_ABSENT(linked_global);
    model->enter(TO, linked_global, BYTES);
    llvm_add_to_linked_global(1);
    CHECK_STALE(linked_global);
    model->exit(FROM, linked_global, BYTES);
    CHECK_ADDED(linked_global, 1);

    llvm_add_to_linked_global(2);
    CHECK_ADDED(linked_global, 3);
    CHECK_ABSENT(linked_global);
}
