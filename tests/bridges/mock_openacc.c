/* An OpenACC runtime with the routines and the profiling interface of the specification, on two
 * devices whose memory comes from malloc. It is as strict as it may be: an error ends the process,
 * and so does a call from a callback that comes under its lock.
 *
 * MOCK_OPENACC may name these: "deaf" has no profiling, "no-start" does not look for
 * acc_register_library, and "unreachable" has memory that the host cannot read. */
#define _GNU_SOURCE
#include <acc_prof.h>
#include <pthread.h>
#include <sys/mman.h>

#include "vendor.h"

enum { DEVICES = 2, MAX_ENTRIES = 64, MAX_CALLBACKS = 4 };

struct entry {
    char *host, *device;
    size_t bytes;
    int count;
    bool is_borrowed;
};

static struct entry tables[DEVICES][MAX_ENTRIES];
static acc_prof_callback callbacks[acc_ev_last][MAX_CALLBACKS];
static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static _Thread_local int current;

static bool is(const char *trait) {
    return getenv("MOCK_OPENACC") && strstr(getenv("MOCK_OPENACC"), trait);
}

static void add_callback(acc_event_t event, acc_prof_callback callback, acc_register_t how) {
    CHECK(how == acc_reg);
    int slot = 0;
    while (callbacks[event][slot]) {
        CHECK(++slot < MAX_CALLBACKS);
    }
    callbacks[event][slot] = is("deaf") ? NULL : callback;
}

void acc_prof_register(acc_event_t event, acc_prof_callback callback, acc_register_t how) {
    add_callback(event, callback, how);
}

static void start_tool_in(void *library) {
    __typeof__(acc_register_library) *start = dlsym(library, "acc_register_library");
    if (start) {
        start(add_callback, NULL, NULL);
    }
}

static void start_tools(void) {
    if (!is("no-start")) {
        start_tool_in(RTLD_DEFAULT);
    }
    if (getenv("ACC_PROFLIB")) {
        start_tool_in(dlopen(getenv("ACC_PROFLIB"), RTLD_LAZY));
    }
}

static void tell(acc_event_t event, const struct entry *entry) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_tools);
    acc_prof_info info = {
        .event_type = event, .valid_bytes = sizeof info, .device_number = current};
    acc_event_info details = {.other_event = {event, sizeof details.other_event, 0, 0, NULL}};
    if (entry) {
        details.data_event.valid_bytes = sizeof details.data_event;
        details.data_event.bytes = entry->bytes;
        details.data_event.host_ptr = entry->host;
        details.data_event.device_ptr = entry->device;
    }
    for (int i = 0; i < MAX_CALLBACKS && callbacks[event][i]; i++) {
        callbacks[event][i](&info, &details, &(acc_api_info){.valid_bytes = 0});
    }
}

/* Locks the table, and gives the entry that overlaps the range. */
static struct entry *lock_and_find(const char *host, size_t bytes) {
    CHECK_EQUAL(pthread_mutex_lock(&mutex), 0);
    for (struct entry *entry = tables[current]; entry < tables[current] + MAX_ENTRIES; entry++) {
        if (entry->count && host < entry->host + entry->bytes && entry->host < host + bytes) {
            CHECK(entry->host <= host && host + bytes <= entry->host + entry->bytes);
            return entry;
        }
    }
    return NULL;
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static struct entry *create(struct entry value) {
    struct entry *entry = tables[current];
    while (entry->count) {
        CHECK(++entry < tables[current] + MAX_ENTRIES);
    }
    *entry = value;
    tell(acc_ev_create, entry);
    return entry;
}

static void *enter(char *host, size_t bytes, acc_event_t start) {
    tell(start, NULL);
    struct entry *entry = lock_and_find(host, bytes);
    if (entry) {
        entry->count++;
    } else {
        entry = create((struct entry){host, memcpy(malloc(bytes), host, bytes), bytes, 1, false});
    }
    void *device = entry->device + (host - entry->host);
    unlock();
    return device;
}

static void leave(char *host, size_t bytes) {
    struct entry *entry = lock_and_find(host, bytes);
    CHECK(entry && !(entry->is_borrowed && entry->count == 1));
    if (--entry->count == 0) {
        memcpy(host, entry->device + (host - entry->host), bytes);
        tell(acc_ev_delete, entry);
        explicit_bzero(entry->device, entry->bytes);
        free(entry->device);
    }
    unlock();
}

static void *device_address(const char *host) {
    struct entry *entry = lock_and_find(host, 1);
    void *device = entry ? entry->device + (host - entry->host) : NULL;
    unlock();
    return device;
}

static void map(char *host, char *device, size_t bytes) {
    tell(acc_ev_enter_data_start, NULL);
    CHECK(!lock_and_find(host, bytes));
    create((struct entry){host, device, bytes, 1, true});
    unlock();
}

static void unmap(const char *host) {
    struct entry *entry = lock_and_find(host, 1);
    CHECK(entry && entry->is_borrowed && entry->host == host && entry->count == 1);
    tell(acc_ev_delete, entry);
    entry->count = 0;
    unlock();
}

void *acc_copyin(void *host, size_t bytes) {
    return enter(host, bytes, acc_ev_enter_data_start);
}

void acc_copyout(void *host, size_t bytes) {
    leave(host, bytes);
}

void *acc_deviceptr(void *host) {
    return device_address(host);
}

int acc_is_present(void *host, size_t bytes) {
    /* Through the loader, as a runtime's own calls often go. */
    return bytes && acc_deviceptr(host);
}

void acc_map_data(void *host, void *device, size_t bytes) {
    map(host, device, bytes);
}

void acc_unmap_data(void *host) {
    unmap(host);
}

void *acc_malloc(size_t bytes) {
    return is("unreachable") ? mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                             : malloc(bytes);
}

void acc_free(void *device) {
    free(is("unreachable") ? NULL : device);
}

acc_device_t acc_get_device_type(void) {
    return acc_device_not_host;
}

int acc_get_num_devices(acc_device_t type) {
    return type == acc_device_not_host ? DEVICES : 0;
}

int acc_get_device_num(acc_device_t type) {
    return type == acc_device_not_host ? current : -1;
}

void acc_set_device_num(int number, acc_device_t type) {
    CHECK(type == acc_device_not_host && number >= 0 && number < DEVICES);
    current = number;
}

/* What the vendor's compiler calls for `parallel loop copy(x[0:COUNT])`. */
void mock_add(double *x, double amount) {
    double *device = enter((char *)x, BYTES, acc_ev_compute_construct_start);
    for (int i = 0; i < COUNT; i++) {
        device[i] += amount;
    }
    leave((char *)x, BYTES);
}

#ifdef WITH_OPENMP
/* The same table under OpenMP's names, on device 0. */
int omp_target_associate_ptr(void *host, char *device, size_t bytes, size_t offset, int number) {
    map(host, device + offset, bytes);
    return number;
}

int omp_target_disassociate_ptr(void *host, int number) {
    unmap(host);
    return number;
}

void *omp_get_mapped_ptr(void *host, int number) {
    return number == 0 ? device_address(host) : NULL;
}
#endif
