/* The steps as OpenACC directives. */
#include <openacc.h>

#include "front_end.h"

/* The CPU device runs the host's code, but GCC wants every callee declared. */
#ifndef COPRESENT_TEST_GPU
#pragma acc routine(usleep) seq
#endif

static int async_of(int queue) {
    return queue ? queue : acc_async_sync;
}

#define ACC(...) PRAGMA(acc __VA_ARGS__ async(async_of(queue)))

static void enter_or_update(const struct directive *directive) {
    UNPACK(directive);
    if (directive->operation == ENTER && directive->clause == TO) {
        ACC(enter data copyin(data[first:count]))
    } else if (directive->operation == ENTER) {
        ACC(enter data create(data[first:count]))
    } else if (directive->clause == TO) {
        ACC(update device(data[first:count]) if_present)
    } else {
        ACC(update self(data[first:count]) if_present)
    }
}

static void leave(const struct directive *directive) {
    UNPACK(directive);
    if (directive->clause == RELEASE) {
        ACC(exit data delete(data[first:count]))
    } else if (directive->clause == FROM) {
        ACC(exit data copyout(data[first:count]))
    } else if (directive->clause == DELETE) {
        ACC(exit data delete(data[first:count]) finalize)
    } else {
        ACC(exit data copyout(data[first:count]) finalize)
    }
}

static void kernel(const struct directive *directive) {
    UNPACK(directive);
#define KERNEL_WITH(name) ACC(parallel loop name(data[first:count])) STIR_EACH(data, amount + i)
    if (directive->clause == ALLOC) {
        KERNEL_WITH(create)
    } else if (directive->clause == TO) {
        KERNEL_WITH(copyin)
    } else if (directive->clause == FROM) {
        KERNEL_WITH(copyout)
    } else if (directive->clause == TOFROM) {
        KERNEL_WITH(copy)
    } else {
        KERNEL_WITH(present)
    }
}

static void perform_on_node(const struct directive *directive) {
    UNPACK(directive);
    switch (directive->operation) {
    case ENTER_MEMBER: {
        ACC(enter data copyin(node->values[0:count]))
    } break;
    case EXIT_MEMBER: {
        ACC(exit data copyout(node->values[0:count]))
    } break;
    case ATTACH: {
        ACC(enter data attach(node->values))
    } break;
    case DETACH:
        if (directive->clause == DELETE) {
            ACC(exit data detach(node->values) finalize)
        } else {
            ACC(exit data detach(node->values))
        }
        break;
    case MEMBER_KERNEL:
        ACC(parallel loop present(node[0:1]) copy(node->values[0:count]))
        STIR_EACH(node->values, amount + i)
        break;
    case MEMBER_COMBINE:
        ACC(parallel loop present(node[0:1]) copyin(node->values[0:source_count])
                copy(data[first:count]))
        STIR_EACH(data, node->values[i % source_count])
        break;
    case POINTER_KERNEL:
        ACC(parallel loop present(node[0:1]))
        STIR_EACH(node->values, node->before + i)
        break;
    default:
        FAIL("OpenACC has no operation %d", directive->operation);
    }
}

static void perform(const struct directive *directive) {
    UNPACK(directive);
    switch (directive->operation) {
    case ENTER:
    case UPDATE:
        enter_or_update(directive);
        break;
    case EXIT:
        leave(directive);
        break;
    case KERNEL:
        kernel(directive);
        break;
    case COMBINE:
        ACC(parallel loop copyin(source[source_first:source_count]) copy(data[first:count]))
        STIR_EACH(data, source[source_first + i % source_count])
        break;
    case UNNAMED_KERNEL:
        /* GCC leaves a pointer with no clause untranslated. OpenMP implies an empty section. */
        ACC(parallel loop copy(data[0:0]))
        STIR_EACH(data, amount + i)
        break;
    case ADDRESS_KERNEL:
        ACC(parallel loop deviceptr(data))
        STIR_EACH(data, amount + i)
        break;
    case WAIT:
        if (queue) {
#pragma acc wait(queue)
        } else {
#pragma acc wait
        }
        break;
    case FOLLOW:
        acc_wait_async(queue % QUEUE_COUNT + 1, queue);
        break;
    default:
        perform_on_node(directive);
    }
}

static void hold(int device, int queue, struct pulse pulse) {
    uintptr_t word = pulse.on_device;
    int patience = pulse.patience;
    ACC(parallel num_gangs(1)) {
        OUTLAST_PULSE(word, patience, KERNEL_PAUSE(word))
    }
}

const struct front_end_routines openacc_routines = {&openacc, perform, hold};
