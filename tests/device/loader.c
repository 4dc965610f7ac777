/* Calls the plugins as GCC 14's libgomp does. The program is linked to mock_libgomp.c. */
#include "gate.h"

enum { GCC_14_INTERFACE = 3 };

static void note_arguments(void *block) {
    *(void **)block = block;
}

TEST(cpu_device_serves_gcc_14) {
    unsigned (*version)(void) = plugin_function("GOMP_OFFLOAD_version");
    CHECK_EQUAL(version(), (unsigned)GCC_14_INTERFACE);

    enum { UNIFIED_ADDRESS = 0x10, UNIFIED_SHARED_MEMORY = 0x20, REVERSE_OFFLOAD = 0x80 };
    int (*count)(unsigned) = plugin_function("GOMP_OFFLOAD_get_num_devices");
    CHECK_EQUAL(count(UNIFIED_ADDRESS), 4);
    CHECK_EQUAL(count(UNIFIED_SHARED_MEMORY), 4);
    CHECK_EQUAL(count(REVERSE_OFFLOAD), -1);

    /* The argument block is device memory, which the kernel gets as it is. */
    void (*launch)(void (*)(void *), size_t, void **, void **, unsigned *, void *) =
        plugin_function("GOMP_OFFLOAD_openacc_exec");
    void *block[1] = {NULL};
    launch(note_arguments, 1, NULL, block, NULL, NULL);
    CHECK_EQUAL(block[0], (void *)block);
}

/* The mock libgomp is linked not to search the system's folders, where the real plugin is. */
TEST(forwarder_alone_has_no_devices) {
    void *plugin = dlopen("libgomp-plugin-nvptx.so.1", RTLD_LAZY);
    CHECK(plugin);
    unsigned (*version)(void) = dlsym(plugin, "GOMP_OFFLOAD_version");
    unsigned (*capabilities)(void) = dlsym(plugin, "GOMP_OFFLOAD_get_caps");
    int (*count)(unsigned) = dlsym(plugin, "GOMP_OFFLOAD_get_num_devices");
    CHECK_EQUAL(version(), (unsigned)GCC_14_INTERFACE);
    CHECK_EQUAL(capabilities(), 0u);
    CHECK_EQUAL(count(0), 0);
    CHECK(dlsym(plugin, "GOMP_OFFLOAD_alloc"));
}
