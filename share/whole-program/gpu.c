/* The loader's part for a GPU. */
#include <sys/resource.h>

#include "loader.h"

__asm__(".pushsection .rodata\nimage: .incbin \"program.cubin\"\nimage_end:\n.popsection");
extern const char image[], image_end[];

enum { USUAL_THREADS = 1024, KIB = 1024, MIB = KIB * KIB };

copresent_kernel prepare_kernel(struct startup *startup, copresent_loop *threads) {
    copresent_kernel kernel;
    require_device(COPRESENT_DEVICE_CUDA, "`copresent doctor`, or link with COPRESENT_TARGET=cpu");
    require(
        copresent_kernel_load(image, (size_t)(image_end - image), "copresent_program", &kernel));
    /* CUDA reserves this for every thread that the GPU could hold. */
    if (HAS_UNKNOWN_DEPTH) {
        require(
            copresent_kernel_set_memory(kernel, 0, size_from("COPRESENT_CALL_STACK", 1, 32 * KIB)));
    }

    size_t wanted = HAS_OPENMP ? size_from("OMP_NUM_THREADS", 1, USUAL_THREADS) : 1;
    startup->threads = wanted < MAX_THREADS ? (int)wanted : MAX_THREADS;
    /* A num_threads clause may ask for more than the variable does. */
    size_t workers = !HAS_OPENMP                        ? 0
                     : startup->threads < USUAL_THREADS ? USUAL_THREADS
                                                        : startup->threads;
    workers = (workers + WARP - 1) / WARP * WARP;
    *threads = (copresent_loop){0, (int64_t)(WARP + workers)};

    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    /* Our frames can be larger than the host's. */
    startup->main_stack_bytes = limit.rlim_cur < 512 * MIB ? 2 * limit.rlim_cur : 1024 * MIB;
    startup->stack_bytes =
        size_from("OMP_STACKSIZE", KIB, workers > USUAL_THREADS ? 64 * KIB : MIB);
    startup->stack_bytes = (startup->stack_bytes + KIB - 1) / KIB * KIB;
    require(copresent_alloc(startup->main_stack_bytes + workers * startup->stack_bytes,
                            (void **)&startup->stacks));
    return kernel;
}
