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

static __typeof__(pthread_create) *next_create;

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

/* dlsym waits for the dynamic loader, which a thread that starts others must not. */
__attribute__((constructor)) static void find_next(void) {
    next_create = (__typeof__(next_create))dlsym(RTLD_NEXT, "pthread_create");
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument) {
    if (next_create == NULL) {
        find_next();
    }
    if (copresent_check_modes.heirs.write == 0) {
        return next_create(thread, attributes, routine, argument);
    }
    struct start *start = malloc(sizeof *start);
    if (start == NULL) {
        return EAGAIN;
    }
    *start = (struct start){routine, argument, copresent_check_modes.heirs};
    int status = next_create(thread, attributes, run, start);
    if (status != 0) {
        free(start);
    }
    return status;
}
