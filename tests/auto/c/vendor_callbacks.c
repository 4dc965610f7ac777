/* A registered runtime's callbacks call names that the automatic mode has taken over. */
#include "check_status.h"

void acc_map_data(void *host, void *device, size_t bytes);
int omp_target_disassociate_ptr(const void *host, int device);
void *omp_get_mapped_ptr(const void *host, int device);

static int lend(void *user, const void *host, void *device, size_t bytes, int number) {
    int current;
    CHECK_OK(copresent_get_device(&current));
    CHECK_EQUAL(current, number);
    CHECK_ERROR(copresent_enter((void *)host, bytes, 0), COPRESENT_BUSY, "runtime's callback");
    CHECK_ERROR(copresent_set_device(number), COPRESENT_BUSY, "runtime's callback");
    CHECK_ERROR(copresent_shutdown(), COPRESENT_BUSY, "runtime's callback");
    CHECK_ERROR(copresent_verify(), COPRESENT_BUSY, "runtime's callback");
    acc_map_data((void *)host, device, bytes);
    return 0;
}

static int withdraw(void *user, const void *host, int number) {
    return omp_target_disassociate_ptr(host, number);
}

static void *look_up(void *user, const void *host, int number) {
    return omp_get_mapped_ptr(host, number);
}

void register_vendor(void) {
    copresent_runtime runtime;
    const copresent_runtime_info info = {
        .struct_size = sizeof info,
        .name = "vendor",
        .associate = lend,
        .disassociate = withdraw,
        .device_address = look_up,
    };
    CHECK_OK(copresent_register_runtime(&info, &runtime));
}
