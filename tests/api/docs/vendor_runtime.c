/* Stands in for another vendor's runtime: the standard names, and a table of one entry. */
#include <omp.h>

#include "examples.h"

static const void *entry_host, *entry_device;

int omp_target_associate_ptr(const void *host, const void *device, size_t bytes, size_t offset,
                             int number) {
    if (entry_host || bytes == 0 || number != 0) {
        return 1;
    }
    entry_host = host;
    entry_device = (const char *)device + offset;
    return 0;
}

int omp_target_disassociate_ptr(const void *host, int number) {
    if (host != entry_host || number != 0) {
        return 1;
    }
    entry_host = NULL;
    return 0;
}

const void *vendor_device_address(const void *host) {
    return host == entry_host ? entry_device : NULL;
}
