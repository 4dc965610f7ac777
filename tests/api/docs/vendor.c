/* A program that registers a vendor's runtime with join.c, the recipe of docs/api.md. */
#include "check_status.h"
#include "examples.h"

static double older[64], newer[64];

static void check_lent(const double *host) {
    void *device;
    CHECK_OK(copresent_lookup(host, sizeof older, &device));
    CHECK(vendor_device_address(host) == device);
}

int main(void) {
    copresent_runtime runtime;
    CHECK_OK(copresent_enter(older, sizeof older, 0));
    CHECK_OK(join_copresent(&runtime));
    check_lent(older);
    CHECK_OK(copresent_exit(older, sizeof older, 0));
    CHECK(!vendor_device_address(older));

#pragma acc data copy(newer)
    {
        CHECK_OK(copresent_share(newer, sizeof newer));
        check_lent(newer);
        CHECK_OK(copresent_unshare(newer));
    }
    CHECK(!vendor_device_address(newer));
    CHECK_OK(copresent_unregister_runtime(runtime));
    return 0;
}
