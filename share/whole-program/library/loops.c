/* OpenMP's shared loops and reductions. clang's loops count up, and include their last index. */

enum {
    STATIC_CHUNKED = 33,
    STATIC_SIMD = 45,
    FIRST_ORDERED = 65,
    DISTRIBUTE_CHUNKED = 91,
    SCHEDULE_BITS = 0xffff,
};

static uint64_t iterations(bool is_empty, uint64_t first, uint64_t last, int64_t step) {
    return is_empty ? 0 : (last - first) / (uint64_t)step + 1;
}

/* A thread's first iterations, how far on its next ones are, and whether it gets the last. */
struct share {
    uint64_t first, count, stride;
    bool has_last;
};

static struct share static_share(int schedule, uint64_t count, uint64_t chunk) {
    schedule &= SCHEDULE_BITS;
    uint64_t number = (uint64_t)self()->in.number, size = (uint64_t)self()->in.size;
    if (schedule == STATIC_CHUNKED || schedule == STATIC_SIMD || schedule == DISTRIBUTE_CHUNKED) {
        chunk = chunk < 1 ? 1 : chunk < count ? chunk : count + !count;
        uint64_t chunks = (count + chunk - 1) / chunk, takers = size < chunks ? size : chunks;
        return (struct share){number * chunk, number < takers ? chunk : 0, takers * chunk,
                              count && number == (chunks - 1) % size};
    }
    uint64_t each = count / size, extra = count % size;
    uint64_t first = number * each + (number < extra ? number : extra),
             own = each + (number < extra);
    return (struct share){first, own, count, own && first + own == count};
}

static void begin_dispatch(int schedule, int64_t first, int64_t step, uint64_t count,
                           int64_t chunk) {
    struct membership *in = &self()->in;
    bool is_ordered = (schedule & SCHEDULE_BITS) >= FIRST_ORDERED;
    chunk = is_ordered || chunk < 1 ? 1 : chunk;
    in->dispatch =
        (struct dispatch){first, step, count, in->size > 1 ? (uint64_t)chunk : count, 0, NULL};
    if (in->size > 1) {
        /* With `nowait`, some threads may be several loops ahead. */
        unsigned number = in->loops++;
        in->dispatch.shared = &team.loops[number % SHARED_LOOPS];
        WAIT_UNTIL(LOAD(in->dispatch.shared->number) == number);
    }
}

/* The count of the thread's next iterations, from its `current`. */
static uint64_t next_chunk(struct dispatch *loop) {
    struct shared_loop *shared = loop->shared;
    if (!shared) {
        uint64_t all = loop->chunk;
        loop->chunk = 0;
        return all;
    }
    loop->current = ADD(shared->next, loop->chunk);
    if (loop->current < loop->count) {
        uint64_t left = loop->count - loop->current;
        return left < loop->chunk ? left : loop->chunk;
    }
    FENCE();
    if (ADD(shared->finished, 1) == (unsigned)self()->in.size - 1) {
        shared->next = shared->ordered = shared->finished = 0;
        FENCE();
        ADD(shared->number, SHARED_LOOPS);
    }
    return 0;
}

void __kmpc_ordered(CALLER) {
    const struct dispatch *loop = &self()->in.dispatch;
    if (loop->shared) {
        WAIT_UNTIL(LOAD(loop->shared->ordered) == loop->current);
    }
}

static void end_ordered_iteration(void) {
    struct shared_loop *shared = self()->in.dispatch.shared;
    __kmpc_ordered(NULL, 0);
    if (shared) {
        ADD(shared->ordered, 1);
    }
}

#define LOOPS(suffix, index, signed_index)                                                         \
    void __kmpc_for_static_init_##suffix(CALLER, int32_t schedule, int32_t *has_last,              \
                                         index *first, index *last, signed_index *stride,          \
                                         signed_index step, signed_index chunk) {                  \
        uint64_t count = iterations(*last < *first, (uint64_t)*first, (uint64_t)*last, step);      \
        struct share share = static_share(schedule, count, (uint64_t)chunk);                       \
        *has_last = share.has_last;                                                                \
        *stride = (signed_index)(share.stride * (uint64_t)step);                                   \
        if (share.count == 0) {                                                                    \
            *first = (index)((uint64_t)*last + (uint64_t)step);                                    \
        } else {                                                                                   \
            *first += (index)(share.first * (uint64_t)step);                                       \
            *last = *first + (index)((share.count - 1) * (uint64_t)step);                          \
        }                                                                                          \
    }                                                                                              \
    void __kmpc_dispatch_init_##suffix(CALLER, int32_t schedule, index first, index last,          \
                                       signed_index step, signed_index chunk) {                    \
        uint64_t count = iterations(last < first, (uint64_t)first, (uint64_t)last, step);          \
        begin_dispatch(schedule, (int64_t)first, step, count, chunk);                              \
    }                                                                                              \
    int32_t __kmpc_dispatch_next_##suffix(CALLER, int32_t *has_last, index *first, index *last,    \
                                          signed_index *step) {                                    \
        struct dispatch *loop = &self()->in.dispatch;                                              \
        uint64_t count = next_chunk(loop);                                                         \
        if (count) {                                                                               \
            *has_last = loop->current + count == loop->count;                                      \
            *step = (signed_index)loop->step;                                                      \
            *first = (index)(loop->first + (int64_t)loop->current * loop->step);                   \
            *last = *first + (index)((int64_t)(count - 1) * loop->step);                           \
        }                                                                                          \
        return count != 0;                                                                         \
    }                                                                                              \
    void __kmpc_dispatch_fini_##suffix(CALLER) {                                                   \
        end_ordered_iteration();                                                                   \
    }
LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)

void __kmpc_for_static_fini(CALLER) {}
void __kmpc_dispatch_deinit(CALLER) {}
void __kmpc_end_ordered(CALLER) {}

/* Threads combine their parts in pairs, always in the same order. The first gets the whole. */
int32_t __kmpc_reduce_nowait(CALLER, int32_t, size_t, void *parts, void (*combine)(void *, void *),
                             void *) {
    static void *offered[MAX_THREADS];
    const int number = self()->in.number, size = self()->in.size;
    for (int distance = 1; !(number & distance) && number + distance < size; distance *= 2) {
        void **other = &offered[number + distance];
        WAIT_UNTIL(LOAD(*other));
        combine(parts, LOAD(*other));
        FENCE();
        LOAD(*other) = NULL;
    }
    if (number != 0) {
        FENCE();
        LOAD(offered[number]) = parts;
        WAIT_UNTIL(!LOAD(offered[number]));
    }
    return number == 0;
}

int32_t __kmpc_reduce(CALLER, int32_t count, size_t bytes, void *parts,
                      void (*combine)(void *, void *), void *) {
    return __kmpc_reduce_nowait(NULL, 0, count, bytes, parts, combine, NULL) || (barrier(), 0);
}

void __kmpc_end_reduce(CALLER, void *) { barrier(); }
void __kmpc_end_reduce_nowait(CALLER, void *) {}
