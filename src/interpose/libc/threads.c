/* For `--check=strict`: each thread's mode, which a new thread gets from the one that starts it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

/* As in tools/strict/mode.rs. */
struct mode {
    uint64_t read, write, refused, launch;
};

/* Checked code finds it at a fixed distance from the thread pointer. */
_Thread_local struct {
    struct mode own, heirs;
} copresent_check_modes __attribute__((tls_model("initial-exec")));

struct start {
    void *(*routine)(void *);
    void *argument;
    struct mode mode;
};

static void *run(void *argument) {
    struct start start = *(struct start *)argument;
    free(argument);
    copresent_check_modes.own = copresent_check_modes.heirs = start.mode;
    return start.routine(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument) {
    static __typeof__(pthread_create) *cache;
    __typeof__(pthread_create) *create = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    if (create == NULL) {
        create = (__typeof__(create))dlsym(RTLD_NEXT, "pthread_create");
        __atomic_store_n(&cache, create, __ATOMIC_RELAXED);
    }
    if (copresent_check_modes.heirs.write == 0) {
        return create(thread, attributes, routine, argument);
    }
    struct start *start = malloc(sizeof *start);
    if (start == NULL) {
        return EAGAIN;
    }
    *start = (struct start){routine, argument, copresent_check_modes.heirs};
    int status = create(thread, attributes, run, start);
    if (status != 0) {
        free(start);
    }
    return status;
}
