/* Code for libomptarget, which --bridge-llvm leaves its directives. */
#include <omp.h>

#include "vendor.h"

static void enter(double *x) {
#pragma omp target enter data map(to : x[0 : COUNT])
}

static void copy_out(double *x) {
#pragma omp target exit data map(from : x[0 : COUNT])
}

static void add(double *x, double amount) {
    /* Large enough for an allocation of its own, which is reported but is no mapping. */
    double amounts[512] = {amount};
#pragma omp target map(tofrom : x[0 : COUNT]) firstprivate(amounts)
    for (int i = 0; i < COUNT; i++) {
        x[i] += amounts[0];
    }
}

static double *device_address(double *x) {
    const int device = omp_get_default_device();
    return omp_target_is_present(x, device) ? omp_get_mapped_ptr(x, device) : NULL;
}

static void associate(double *x, double *device) {
    CHECK(omp_target_associate_ptr(x, device, BYTES, 0, omp_get_default_device()) == 0);
}

static void disassociate(double *x) {
    CHECK(omp_target_disassociate_ptr(x, omp_get_default_device()) == 0);
}

static void enter_members(struct record *record) {
#pragma omp target enter data map(to : record->first, record->last)
}

const struct vendor vendor_code = {enter,     copy_out,     add,          device_address,
                                   associate, disassociate, enter_members};
