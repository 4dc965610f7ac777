/* Stands for another vendor's runtime: standard names, and a table of its own with one entry. */
#include <stddef.h>

static const void *mapped_host;
static void *mapped_device;

void acc_map_data(void *host, void *device, size_t bytes) {
    mapped_host = host;
    mapped_device = device;
}

int omp_target_disassociate_ptr(const void *host, int device) {
    int is_unknown = host != mapped_host;
    mapped_host = NULL;
    return is_unknown;
}

void *omp_get_mapped_ptr(const void *host, int device) {
    return host == mapped_host ? mapped_device : NULL;
}

const void *vendor_entry(void) {
    return mapped_host;
}
