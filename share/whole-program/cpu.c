/* The loader's part for the CPU device, and what stands in for a GPU's instructions there. */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <unistd.h>

#include <copresent_kernel.h>

#include "loader.h"
#include "maths.h"

static jmp_buf end_of_main;

static void program(struct startup *startup, const copresent_nest *nest) {
    if (nest->place[0] == 0 && !setjmp(end_of_main)) {
        copresent_run_main(startup);
    }
}

copresent_kernel prepare_kernel(struct startup *startup, copresent_loop *threads) {
    copresent_kernel kernel;
    require_device(COPRESENT_DEVICE_CPU, "COPRESENT_DEVICE=cpu, or link it for the GPU");
    require(copresent_kernel_from_function((void (*)(void))program, "copresent_program", &kernel));
    size_t wanted = size_from("OMP_NUM_THREADS", 1, (size_t)sysconf(_SC_NPROCESSORS_ONLN));
    startup->threads = wanted < MAX_THREADS ? (int)wanted : MAX_THREADS;
    *threads = (copresent_loop){0, 1};
    return kernel;
}

void **copresent_platform_self(void) {
    static _Thread_local void *self;
    return &self;
}

void copresent_platform_fence(int reaches_host) {
    (void)reaches_host;
    __sync_synchronize();
}

void copresent_platform_pause(unsigned round) {
    round < 1000 ? sched_yield() : usleep(200);
}

static void *work(void *unused) {
    copresent_run_worker();
    return unused;
}

void copresent_platform_hire(int workers) {
    static int hired;
    pthread_t thread;
    while (hired < workers && pthread_create(&thread, NULL, work, NULL) == 0) {
        hired++;
    }
}

void copresent_platform_leave(void) {
    longjmp(end_of_main, 1);
}

#define FROM_HOST(result, name, parameters, arguments)                                             \
    result __nv_##name parameters { return name arguments; }
#define FLOAT_FROM_HOST(result, name, parameters, arguments)                                       \
    FROM_HOST(result, name##f, parameters, arguments)

#define REAL double
EACH_FUNCTION(FROM_HOST)
#undef REAL
#define REAL float
EACH_FUNCTION(FLOAT_FROM_HOST)
