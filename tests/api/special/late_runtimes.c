/* A runtime that arrives by dlopen, in a program that started with none. */
#include <dlfcn.h>

#include "helpers.h"

/* The variable MODEL_LIBRARY names a library that defines this model. */
static void check_joins_late(const char *model_name) {
    double *earlier = enter_filled(array_a, 1);
    void *library = dlopen(getenv("MODEL_LIBRARY"), RTLD_NOW);
    if (!library) {
        FAIL("%s", dlerror());
    }
    const struct model *model = dlsym(library, model_name);
    CHECK(model);

    CHECK_OK(copresent_init());
    model->add(PRESENT, array_a, BYTES, 10);
    CHECK_VALUES(array_a, COUNT, 1);
    CHECK_DEVICE_VALUES(earlier, COUNT, 11);

    fill(array_b, COUNT, 100);
    model->enter(TO, array_b, BYTES);
    CHECK_OK(copresent_share(array_b, BYTES));
    CHECK_DEVICE_VALUES(device_address_of(array_b), COUNT, 100);
    CHECK_OK(copresent_unshare(array_b));

    CHECK_OK(copresent_exit(array_a, BYTES, 0));
    CHECK(!model->is_present(array_a));
}

TEST(llvm_is_loaded_later) {
    check_joins_late("llvm_openmp");
}

TEST(libgomp_is_loaded_later) {
    check_joins_late("openacc");
}
