/* What a launch costs beside the driver's own, and the latency and rate of host calls. */
#include <stdio.h>
#include <string.h>

#include <copresent_kernel.h>

#include "cuda_driver.h"
#include "example.h"
#include "load_kernel.h"

enum { POINTS = 4096, ROUNDS = 31, MOST_CALLERS = 16384 };

#ifdef COPRESENT_TEST_GPU
/* Both launch the same function on the same stream, in alternate rounds. */
static void time_launches(bool waits_for_each) {
    enum { LAUNCHES = 500, THREADS = 128 };
    extern const char bench_kernels_cubin[];
    static double arrays[3][POINTS];
    void *context, *module, *function, *stream, *device[3];
    copresent_kernel kernel;
    copresent_queue queue;
    DRIVER("cuInit", int)(0);
    DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, 0);
    DRIVER("cuCtxSetCurrent", void *)(context);
    DRIVER("cuModuleLoadData", void **, const void *)(&module, bench_kernels_cubin);
    DRIVER("cuModuleGetFunction", void **, void *, char *)(&function, module, "multiply_add");
    __auto_type launch = DRIVER("cuLaunchKernel", void *, int, int, int, int, int, int, int, void *,
                                void **, void **);
    __auto_type wait = DRIVER("cuStreamSynchronize", void *);
    REQUIRE(copresent_kernel_from_cuda(function, "multiply_add", &kernel));
    REQUIRE(copresent_queue_create(&queue));
    REQUIRE(copresent_queue_stream(queue, &stream));
    for (int array = 0; array < 3; array++) {
        for (int i = 0; i < POINTS; i++) {
            arrays[array][i] = array > 0;
        }
        REQUIRE(copresent_enter(arrays[array], sizeof *arrays, COPRESENT_TO_DEVICE));
        REQUIRE(copresent_lookup(arrays[array], sizeof *arrays, &device[array]));
    }

    copresent_nest nest = {
        .end = {POINTS, 1, 1}, .stride = {POINTS, 1, 1}, .weights = {{1, 0, 0, THREADS}}};
    void *parameters[] = {&device[0], &device[1], &device[2], &nest};
    copresent_argument arguments[] = {COPRESENT_WRITES(arrays[0], sizeof *arrays),
                                      COPRESENT_READS(arrays[1], sizeof *arrays),
                                      COPRESENT_READS(arrays[2], sizeof *arrays)};
    double times[2][ROUNDS];
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double start = seconds();
        for (int i = 0; i < LAUNCHES; i++) {
            if (round % 2) {
                REQUIRE(copresent_launch(kernel, "gv(128)", 1, &(copresent_loop){0, POINTS}, 3,
                                         arguments, waits_for_each ? COPRESENT_SYNC : queue));
            } else {
                launch(function, POINTS / THREADS, 1, 1, THREADS, 1, 1, 0, stream, parameters,
                       NULL);
                (void)(waits_for_each && wait(stream));
            }
        }
        wait(stream);
        times[round % 2][round / 2] = 1e6 * (seconds() - start) / LAUNCHES;
    }
    for (int array = 0; array < 3; array++) {
        REQUIRE(copresent_exit(arrays[array], sizeof *arrays, COPRESENT_TO_HOST));
    }
    if (arrays[0][POINTS - 1] != 2 * ROUNDS * LAUNCHES) {
        errx(EXIT_FAILURE, "only %g launches have run", arrays[0][POINTS - 1]);
    }
    double bare = median(times[0], ROUNDS), ours = median(times[1], ROUNDS);
    printf("a launch, %s: %.2f us, which is %.2f times cuLaunchKernel's %.2f\n",
           waits_for_each ? "waited for" : "queued", ours, ours / bare, bare);
}
#endif

static int32_t add_one(copresent_host_call *call, void *user) {
    (void)user;
    *(int64_t *)call->output = *(const int64_t *)call->input + 1;
    return 0;
}

static void time_calls(copresent_host_function function, int callers, int calls) {
    enum { SAMPLES = 5 };
    static int64_t counts[MOST_CALLERS];
    copresent_kernel kernel;
    copresent_argument arguments[] = {COPRESENT_ADDRESS(function),
                                      COPRESENT_WRITES(counts, sizeof counts),
                                      COPRESENT_INT32(calls)};
    double times[SAMPLES];
    memset(counts, 0, sizeof counts);
    REQUIRE(LOAD_KERNEL(bench_kernels, count_on_host, &kernel));
    REQUIRE(copresent_enter(counts, sizeof counts, COPRESENT_TO_DEVICE));
    for (int sample = 0; sample < SAMPLES; sample++) {
        double start = seconds();
        REQUIRE(copresent_launch(kernel, "gv(64)", 1, &(copresent_loop){0, callers}, 3, arguments,
                                 COPRESENT_SYNC));
        times[sample] = seconds() - start;
    }
    REQUIRE(copresent_exit(counts, sizeof counts, COPRESENT_TO_HOST));
    if (counts[0] != SAMPLES * calls || counts[callers - 1] != counts[0]) {
        errx(EXIT_FAILURE, "a host call was lost");
    }
    double each = median(times, SAMPLES) / calls / callers;
    printf("host calls from %d threads: one every %.2f us, or %.0f a second\n", callers, 1e6 * each,
           1 / each);
}

int main(void) {
#ifdef COPRESENT_TEST_GPU
    time_launches(false);
    time_launches(true);
#endif
    copresent_host_function function;
    REQUIRE(copresent_host_function_register(add_one, NULL, &function));
    time_calls(function, 1, 2000);
    time_calls(function, 256, 50);
    time_calls(function, MOST_CALLERS, 2);
}
