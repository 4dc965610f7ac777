#include <copresent.h>
#include <omp.h>

static int lend(void *user, const void *host, void *device, size_t bytes, int device_number) {
    (void)user;
    return omp_target_associate_ptr(host, device, bytes, 0, device_number);
}

static int withdraw(void *user, const void *host, int device_number) {
    (void)user;
    return omp_target_disassociate_ptr(host, device_number);
}

copresent_status join_copresent(copresent_runtime *runtime) {
    const copresent_runtime_info info = {
        .struct_size = sizeof info,
        .name = "vendor",
        .associate = lend,
        .disassociate = withdraw,
    };
    return copresent_register_runtime(&info, runtime);
}
