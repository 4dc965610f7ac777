/* What the parts of the library share. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>

#include "../protocol.h"

/* A second name for a function of this unit. */
#define ALSO(name, other) extern __typeof__(name) other __attribute__((alias(#name)));
/* The names that the C library's headers give it under C99 and C23. */
#define ALSO_BY_STANDARD(name) ALSO(name, __isoc99_##name) ALSO(name, __isoc23_##name)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define LOAD(place) (*(volatile __typeof__(place) *)&(place))
#define ADD(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)
#define FENCE() copresent_platform_fence(false)

/* Afterwards the thread sees what others wrote before they made the condition true. */
#define WAIT_UNTIL(condition)                                                                      \
    do {                                                                                           \
        for (unsigned round = 0; !(condition); round += round < UINT_MAX) {                        \
            copresent_platform_pause(round);                                                       \
        }                                                                                          \
        FENCE();                                                                                   \
    } while (0)

/* A loop whose chunks are handed out. Its iterations are counted from zero. */
struct dispatch {
    int64_t first, step;
    uint64_t count, chunk, current;
    struct shared_loop *shared;
};

/* A thread's place in its innermost parallel region. */
struct membership {
    int number, size, level;
    unsigned singles, loops;
    struct dispatch dispatch;
    struct membership *outer;
};

struct thread {
    int index, error, asked_size;
    struct membership in;
};

static struct startup *startup;
/* Whether other threads are running the program's code. */
static bool is_parallel;

static inline struct thread *self(void) {
    return *copresent_platform_self();
}

static inline bool try_lock(uint32_t *word) {
    uint32_t open = 0;
    return LOAD(*word) == 0 &&
           __atomic_compare_exchange_n(word, &open, 1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static inline void lock(uint32_t *word) {
    WAIT_UNTIL(try_lock(word));
}

static inline void unlock(uint32_t *word) {
    FENCE();
    LOAD(*word) = 0;
}

static inline void lock_if_parallel(uint32_t *word) {
    if (is_parallel) {
        lock(word);
    }
}

static inline void unlock_if_parallel(uint32_t *word) {
    if (is_parallel) {
        unlock(word);
    }
}

void *malloc(size_t bytes);
_Noreturn void exit(int status);
static void flush_characters(void);
