#include "helpers.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

double arena[4 * COUNT];

void fill(double *values, size_t count, double first) {
    for (size_t i = 0; i < count; i++) {
        values[i] = first + i;
    }
}

void fill_device(void *device, size_t count, double first) {
    double *values = allocate_host(count * sizeof(double));
    fill(values, count, first);
    upload(device, values, count * sizeof(double));
    free(values);
}

void check_values(const char *file, int line, const double *values, size_t count, double first) {
    for (size_t i = 0; i < count; i++) {
        if (values[i] != first + i) {
            check_fail(file, line, "element %zu is %g, not %g", i, values[i], first + i);
        }
    }
}

void check_device_values(const char *file, int line, const void *device, size_t count,
                         double first) {
    double *values = allocate_host(count * sizeof(double));
    download(values, device, count * sizeof(double));
    check_values(file, line, values, count, first);
    free(values);
}

static void *address_in(const struct model *model, const void *host) {
    return model->is_present((void *)host) ? model->device_address((void *)host) : NULL;
}

void check_mapped(const char *file, int line, const void *host, const void *device) {
    void *found = NULL;
    copresent_status expected = device ? COPRESENT_OK : COPRESENT_ABSENT;
    check_status(file, line, "the lookup", copresent_lookup(host, 1, &found), expected);
    if (found != device) {
        check_fail(file, line, "the table maps %p to %p, not %p", host, found, device);
    }
    FOR_EACH_MODEL(model) {
        found = address_in(model, host);
        if (found != device) {
            check_fail(file, line, "%s maps %p to %p, not %p", model->name, host, found, device);
        }
    }
}

char *describe_state(void) {
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);

    char table[8 * KIB];
    CHECK(copresent_dump(table, sizeof table) < sizeof table);
    copresent_statistics totals = statistics();
    fprintf(stream, "%s\n%" PRIu64 " bytes up, %" PRIu64 " down, %" PRIu64 " in use\n", table,
            totals.bytes_to_device, totals.bytes_to_host, totals.bytes_in_use);
    FOR_EACH_MODEL(model) {
        fprintf(stream, "%s:", model->name);
        for (size_t i = 0; i < COUNT_OF(arena); i += COUNT / 4) {
            fprintf(stream, " %p", address_in(model, &arena[i]));
        }
        fprintf(stream, "\n");
    }
    fclose(stream);
    return text;
}

void check_state_is(const char *file, int line, char *before) {
    char *after = describe_state();
    if (strcmp(before, after) != 0) {
        check_fail(file, line, "the call changed\n%s\ninto\n%s", before, after);
    }
    free(before);
    free(after);
}

const char *address_text(const void *address) {
    static char text[32];
    snprintf(text, sizeof text, "%p", address);
    return text;
}

int current_device(void) {
    int device;
    CHECK_OK(copresent_get_device(&device));
    return device;
}

int device_count(void) {
    int count;
    CHECK_OK(copresent_device_count(&count));
    return count;
}

double *allocate_device(size_t bytes) {
    void *device;
    CHECK_OK(copresent_alloc(bytes, &device));
    return device;
}

double *allocate_pinned(size_t bytes) {
    void *host;
    CHECK_OK(copresent_host_alloc(bytes, &host));
    return host;
}

double *device_address_of(const void *host) {
    void *device;
    CHECK_OK(copresent_lookup(host, 0, &device));
    return device;
}

copresent_mapping mapping_of(const void *host) {
    copresent_mapping mapping;
    CHECK_OK(copresent_mapping_of(host, &mapping));
    return mapping;
}

copresent_entry_info entry_of(const void *host) {
    copresent_entry_info info = {.struct_size = sizeof info};
    CHECK_OK(copresent_describe(host, &info));
    return info;
}

copresent_statistics statistics(void) {
    copresent_statistics totals = {.struct_size = sizeof totals};
    CHECK_OK(copresent_get_statistics(&totals));
    return totals;
}

void upload(void *device, const void *host, size_t bytes) {
    CHECK_OK(copresent_copy(device, host, bytes, current_device(), COPRESENT_HOST, COPRESENT_SYNC));
}

void download(void *host, const void *device, size_t bytes) {
    CHECK_OK(copresent_copy(host, device, bytes, COPRESENT_HOST, current_device(), COPRESENT_SYNC));
}

double *enter_filled(double *host, double first) {
    fill(host, COUNT, first);
    CHECK_OK(copresent_enter(host, BYTES, COPRESENT_TO_DEVICE));
    return device_address_of(host);
}

double *associate_filled(double *host, double first) {
    double *device = allocate_device(BYTES);
    fill_device(device, COUNT, first);
    CHECK_OK(copresent_associate(host, device, BYTES));
    return device;
}

void remove_associated(double *host) {
    double *device = device_address_of(host);
    CHECK_OK(copresent_disassociate(host));
    CHECK_OK(copresent_free(device));
}

void *allocate_host(size_t bytes) {
    void *host = calloc(1, bytes);
    CHECK(host);
    return host;
}

bool on_gpu(void) {
    copresent_device_info info = {.struct_size = sizeof info};
    CHECK_OK(copresent_describe_device(current_device(), &info));
    return info.kind == COPRESENT_DEVICE_CUDA;
}

void require_two_devices(void) {
    if (device_count() < 2) {
        SKIP("there is only one device");
    }
}

void sleep_ms(int milliseconds) {
    usleep(milliseconds * 1000);
}

static void *call_body(void *context) {
    void (**body)(void) = context;
    (*body)();
    return NULL;
}

void run_on_new_thread(void (*body)(void)) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, call_body, &body), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}
