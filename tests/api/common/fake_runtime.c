#include "fake_runtime.h"

static bool refuses(int *countdown) {
    return *countdown > 0 && --*countdown == 0;
}

static const struct fake_entry *find(const struct fake_runtime *runtime, const void *host,
                                     int device_number) {
    for (size_t i = 0; i < runtime->entry_count; i++) {
        const struct fake_entry *entry = &runtime->entries[i];
        uintptr_t offset = (uintptr_t)host - (uintptr_t)entry->host;
        if (entry->device_number == device_number && offset < entry->bytes) {
            return entry;
        }
    }
    return NULL;
}

static void *translate(const struct fake_runtime *runtime, const char *host, int device_number) {
    const struct fake_entry *entry = find(runtime, host, device_number);
    return entry ? entry->device + (host - entry->host) : NULL;
}

static void insert(struct fake_runtime *runtime, struct fake_entry entry) {
    CHECK(!find(runtime, entry.host, entry.device_number));
    CHECK(runtime->entry_count < COUNT_OF(runtime->entries));
    runtime->entries[runtime->entry_count++] = entry;
}

static int associate(void *user, const void *host, void *device, size_t bytes, int device_number) {
    struct fake_runtime *runtime = user;
    runtime->calls++;
    if (refuses(&runtime->refuse_associate_in)) {
        return 1;
    }
    insert(runtime, (struct fake_entry){host, device, bytes, device_number});
    return 0;
}

static int disassociate(void *user, const void *host, int device_number) {
    struct fake_runtime *runtime = user;
    runtime->calls++;
    if (refuses(&runtime->refuse_disassociate_in)) {
        return 1;
    }
    const struct fake_entry *entry = find(runtime, host, device_number);
    CHECK(entry && entry->host == host);
    runtime->entries[entry - runtime->entries] = runtime->entries[--runtime->entry_count];
    return 0;
}

static void *device_address(void *user, const void *host, int device_number) {
    struct fake_runtime *runtime = user;
    runtime->calls++;
    return translate(runtime, host, device_number);
}

static int set_device(void *user, int device_number) {
    struct fake_runtime *runtime = user;
    runtime->calls++;
    if (refuses(&runtime->refuse_set_device_in)) {
        return 1;
    }
    runtime->current_device = device_number;
    return 0;
}

copresent_runtime_info fake_callbacks(struct fake_runtime *runtime) {
    return (copresent_runtime_info){
        .struct_size = sizeof(copresent_runtime_info),
        .name = runtime->name,
        .user = runtime,
        .associate = associate,
        .disassociate = disassociate,
        .device_address = device_address,
        .set_device = set_device,
    };
}

copresent_status fake_register(struct fake_runtime *runtime) {
    copresent_runtime_info info = fake_callbacks(runtime);
    return copresent_register_runtime(&info, &runtime->handle);
}

void fake_map(struct fake_runtime *runtime, const void *host, void *device) {
    insert(runtime, (struct fake_entry){host, device, BYTES, current_device()});
}

void *fake_address(const struct fake_runtime *runtime, const void *host) {
    return translate(runtime, host, current_device());
}
