/* The steps as OpenMP directives, for gcc and for clang. */
#include "front_end.h"

/* The tasks of one queue depend on each other through its element. */
static char chains[QUEUE_COUNT + 1];
_Static_assert(QUEUE_COUNT == 2, "wait_for_tasks names each chain");

#define TARGET(statement, ...)                                                                     \
    if (queue) {                                                                                   \
        PRAGMA(omp target __VA_ARGS__ nowait depend(inout: chains[queue])) statement               \
    } else {                                                                                       \
        PRAGMA(omp target __VA_ARGS__) statement                                                   \
    }
#define STANDALONE(...) TARGET(, __VA_ARGS__)

static void enter(const struct directive *directive) {
    UNPACK(directive);
    if (directive->clause == ALLOC) {
        STANDALONE(enter data map(alloc: data[first:count]))
    } else if (directive->clause == TO) {
        STANDALONE(enter data map(to: data[first:count]))
    } else {
        STANDALONE(enter data map(always, to: data[first:count]))
    }
}

static void leave(const struct directive *directive) {
    UNPACK(directive);
    if (directive->clause == RELEASE) {
        STANDALONE(exit data map(release: data[first:count]))
    } else if (directive->clause == FROM) {
        STANDALONE(exit data map(from: data[first:count]))
    } else if (directive->clause == ALWAYS_FROM) {
        STANDALONE(exit data map(always, from: data[first:count]))
    } else {
        STANDALONE(exit data map(delete: data[first:count]))
    }
}

static void kernel(const struct directive *directive) {
    UNPACK(directive);
#define KERNEL_WITH(...) TARGET(STIR_EACH(data, amount + i), map(__VA_ARGS__: data[first:count]))
    if (directive->clause == ALLOC) {
        KERNEL_WITH(alloc)
    } else if (directive->clause == TO) {
        KERNEL_WITH(to)
    } else if (directive->clause == FROM) {
        KERNEL_WITH(from)
    } else if (directive->clause == TOFROM) {
        KERNEL_WITH(tofrom)
#ifdef __clang__
    } else if (directive->clause == PRESENT) {
        KERNEL_WITH(present, alloc)
#endif
    } else {
        KERNEL_WITH(always, tofrom)
    }
}

/* With both named, GCC 12 gives the kernel the member's address for the struct's. */
#ifdef __clang__
#define NODE_BESIDE_MEMBER map(alloc: node[0:1])
#else
#define NODE_BESIDE_MEMBER
#endif

static void perform_on_node(const struct directive *directive) {
    UNPACK(directive);
    switch (directive->operation) {
    case ENTER_MEMBER:
        STANDALONE(enter data map(to: node->values[0:count]))
        break;
    case EXIT_MEMBER:
        STANDALONE(exit data map(from: node->values[0:count]))
        break;
    case MEMBER_KERNEL:
        TARGET(STIR_EACH(node->values, amount + i), NODE_BESIDE_MEMBER map(node->values[0:count]))
        break;
    case MEMBER_COMBINE:
        TARGET(STIR_EACH(data, node->values[i % source_count]),
               NODE_BESIDE_MEMBER map(to: node->values[0:source_count]) map(data[first:count]))
        break;
    case POINTER_KERNEL:
        TARGET(STIR_EACH(node->values, node->before + i), map(alloc: node[0:1]))
        break;
    default:
        FAIL("OpenMP has no operation %d", directive->operation);
    }
}

static void wait_for_tasks(void) {
#ifdef __clang__
    /* libomp's `taskwait` spins on a core that the tasks may need, so first sleep through them. */
    volatile int are_over = 0;
    uintptr_t flag = (uintptr_t)&are_over;
#pragma omp target if(0) nowait depend(inout: chains[1], chains[2])
    *(volatile int *)flag = 1;
    while (!are_over) {
        HOST_PAUSE();
    }
#endif
#pragma omp taskwait
}

static void perform(const struct directive *directive) {
    UNPACK(directive);
    switch (directive->operation) {
    case ENTER:
        enter(directive);
        break;
    case EXIT:
        leave(directive);
        break;
    case UPDATE:
        if (directive->clause == TO) {
            STANDALONE(update to(data[first:count]))
        } else {
            STANDALONE(update from(data[first:count]))
        }
        break;
    case KERNEL:
        kernel(directive);
        break;
    case COMBINE:
        TARGET(STIR_EACH(data, source[source_first + i % source_count]),
               map(to: source[source_first:source_count]) map(data[first:count]))
        break;
    case UNNAMED_KERNEL:
        TARGET(STIR_EACH(data, amount + i), )
        break;
    case ADDRESS_KERNEL:
        TARGET(STIR_EACH(data, amount + i), is_device_ptr(data))
        break;
    case WAIT:
        wait_for_tasks();
        break;
    default:
        perform_on_node(directive);
    }
}

#ifdef __clang__
static void hold(int device, int queue, struct pulse pulse) {
    uintptr_t word = pulse.on_device;
    int patience = pulse.patience;
#pragma omp target nowait depend(inout: chains[queue])
    OUTLAST_PULSE(word, patience, KERNEL_PAUSE(word))
}

const struct front_end_routines llvm_openmp_routines = {&llvm_openmp, perform, hold};
#else
void run_in_gcc_team(void (*body)(void *context), void *context) {
#pragma omp parallel num_threads(1)
    body(context);
}

/* The team's only thread runs its tasks when it waits for them, so they need no hold. */
const struct front_end_routines gcc_openmp_routines = {&gcc_openmp, perform, NULL};
#endif
