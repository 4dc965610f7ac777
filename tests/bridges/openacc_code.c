/* Code for the mock runtime. Its calls are tail calls, which leave no return address here. */
#include <openacc.h>

#include "vendor.h"

void mock_add(double *x, double amount);

static void enter(double *x) {
    acc_copyin(x, BYTES);
}

static void copy_out(double *x) {
    acc_copyout(x, BYTES);
}

static double *device_address(double *x) {
    return acc_is_present(x, BYTES) ? acc_deviceptr(x) : NULL;
}

static void associate(double *x, double *device) {
    acc_map_data(x, device, BYTES);
}

static void disassociate(double *x) {
    acc_unmap_data(x);
}

const struct vendor vendor_code = {enter,     copy_out,     mock_add, device_address,
                                   associate, disassociate, NULL};
