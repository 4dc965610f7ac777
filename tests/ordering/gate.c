#include "gate.h"

#include <pthread.h>
#include <sys/mman.h>

#ifdef COPRESENT_TEST_GPU
#include "check_status.h"
#endif

enum { CLOSED, OPENED, EXPIRED };

static int *state;
static pthread_t timer;

/* Returns the word's device address. A GPU reaches only pinned host memory. */
static uintptr_t allocate_state(void) {
#ifdef COPRESENT_TEST_GPU
    void *device = NULL;
    CHECK_OK(copresent_host_alloc(sizeof *state, (void **)&state));
    CHECK_OK(copresent_host_device_address(state, &device));
    return (uintptr_t)device;
#else
    /* Not static or from malloc, which --check=strict would keep from kernels. */
    state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(state != MAP_FAILED);
    return (uintptr_t)state;
#endif
}

static bool leave_closed_state(int next) {
    return __sync_bool_compare_and_swap(state, CLOSED, next);
}

static void *expire(void *limit_ms) {
    for (intptr_t elapsed = 0; elapsed < (intptr_t)limit_ms; elapsed++) {
        if (__atomic_load_n(state, __ATOMIC_SEQ_CST) != CLOSED) {
            break;
        }
        usleep(1000);
    }
    leave_closed_state(EXPIRED);
    return NULL;
}

uintptr_t gate_close(int limit_ms) {
    static uintptr_t device_address;
    if (!state) {
        device_address = allocate_state();
    }
    __atomic_store_n(state, CLOSED, __ATOMIC_SEQ_CST);
    CHECK_EQUAL(pthread_create(&timer, NULL, expire, (void *)(intptr_t)limit_ms), 0);
    return device_address;
}

bool gate_open(void) {
    bool was_closed = leave_closed_state(OPENED);
    CHECK_EQUAL(pthread_join(timer, NULL), 0);
    return was_closed;
}
