/* A gate holds a kernel back, so that a test knows that the kernel is still pending.
 *
 * The kernel spins on a word of host memory. The test opens the gate; if it is blocked meanwhile,
 * a timer lets the kernel through. So no test hangs, and none asserts how long anything took.
 */
#ifndef COPRESENT_TESTS_GATE_H
#define COPRESENT_TESTS_GATE_H

#include <stdint.h>
#include <unistd.h>

#include "models/cases.h"

/* Time limits: for a test that is meant to be blocked, and for one that is not. */
enum { EXPECT_WAIT_MS = 60, EXPECT_NO_WAIT_MS = 20000 };

/* Returns the word's address on the device. There is one gate. */
uintptr_t gate_close(int limit_ms);

/* True if the gate was still closed. */
bool gate_open(void);

#if !defined(COPRESENT_TEST_GPU)
/* On the CPU device a kernel can sleep, which leaves the core to the test. */
#define GATE_PAUSE() usleep(200)
#elif defined(__clang__)
#define GATE_PAUSE() (void)0
#else
/* GCC's PTX does not mark a load as volatile, so without a fence it could leave the loop. */
#define GATE_PAUSE() __sync_synchronize()
#endif

#define PASS_GATE(gate)                                                                            \
    while (*(volatile int *)(gate) == 0) {                                                         \
        GATE_PAUSE();                                                                              \
    }

/* A gated kernel overwrites the array, so that it commutes with nothing. */
enum { GATED_AMOUNT = 10 };
#define PASS_GATE_AND_SET(gate, values)                                                            \
    {                                                                                              \
        PASS_GATE(gate)                                                                            \
        for (int i = 0; i < COUNT; i++) {                                                          \
            (values)[i] = i + GATED_AMOUNT;                                                        \
        }                                                                                          \
    }

/* Each starts a gated kernel on the present array of a holder, and returns. OpenACC uses queue 1.
 * The `through` forms name only the holder, whose pointer must be attached. */
void queue_kernel(uintptr_t gate, struct holder *holder);
void queue_kernel_through(uintptr_t gate, struct holder *holder);
void defer_kernel(uintptr_t gate, struct holder *holder);
void defer_kernel_with_depend(uintptr_t gate, struct holder *holder);
void defer_kernel_through(uintptr_t gate, struct holder *holder);

/* Adds GATED_AMOUNT on the host, and queues an upload behind a gated kernel that names no data. */
void queue_upload(uintptr_t gate, struct holder *holder);

/* What a program without the automatic mode does to lend OpenACC's data to LLVM. */
void lend_to_llvm(void *host, size_t bytes);
void withdraw_from_llvm(void *host);

#endif
