/* What one OpenMP thread does, or has, alone. */

void __kmpc_critical(CALLER, uint32_t *name) { lock(name); }
void __kmpc_critical_with_hint(CALLER, uint32_t *name, uint32_t) { lock(name); }
void __kmpc_end_critical(CALLER, uint32_t *name) { unlock(name); }
int32_t __kmpc_masked(CALLER, int32_t number) { return self()->in.number == number; }
int32_t __kmpc_master(CALLER) { return self()->in.number == 0; }
void __kmpc_end_masked(CALLER) {}
void __kmpc_end_master(CALLER) {}
void __kmpc_end_single(CALLER) {}

int32_t __kmpc_single(CALLER) {
    unsigned before = self()->in.singles++;
    return self()->in.size == 1 ||
           __atomic_compare_exchange_n(&team.singles, &before, before + 1, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

void __kmpc_copyprivate(CALLER, size_t, void *own, void (*copy)(void *, void *),
                        int32_t is_source) {
    static void *source;
    if (is_source && self()->in.size > 1) {
        source = own;
    }
    barrier();
    if (!is_source) {
        copy(own, source);
    }
    barrier();
}

/* Every use of the variable comes through here, so at the first it still has its initial value.
 * That is kept in the first thread's place, since that thread has the variable itself. */
void *__kmpc_threadprivate_cached(CALLER, void *variable, size_t bytes, void ***copies) {
    static uint32_t making;
    if (!LOAD(*copies)) {
        lock(&making);
        if (!*copies) {
            void **all = calloc(MAX_THREADS, sizeof *all);
            all[0] = memcpy(malloc(bytes), variable, bytes);
            FENCE();
            LOAD(*copies) = all;
        }
        unlock(&making);
    }
    void **all = LOAD(*copies), **own = &all[self()->index];
    if (own != all && !*own) {
        FENCE();
        *own = memcpy(malloc(bytes), all[0], bytes);
    }
    return own == all ? variable : *own;
}

/* As large as omp.h's. */
struct user_lock {
    uint32_t word;
    uint16_t owner, depth;
};

void omp_init_lock(struct user_lock *it) { *it = (struct user_lock){0}; }
void omp_destroy_lock(struct user_lock *) {}
void omp_set_lock(struct user_lock *it) { lock(&it->word); }
void omp_unset_lock(struct user_lock *it) { unlock(&it->word); }
int omp_test_lock(struct user_lock *it) { return try_lock(&it->word) && (FENCE(), true); }
ALSO(omp_init_lock, omp_init_nest_lock) ALSO(omp_destroy_lock, omp_destroy_nest_lock)

int omp_test_nest_lock(struct user_lock *it) {
    bool is_own = LOAD(it->depth) && (FENCE(), LOAD(it->owner) == self()->index);
    if (!is_own && !omp_test_lock(it)) {
        return 0;
    }
    it->owner = (uint16_t)self()->index;
    FENCE();
    return ++it->depth;
}

void omp_set_nest_lock(struct user_lock *it) {
    WAIT_UNTIL(omp_test_nest_lock(it));
}

void omp_unset_nest_lock(struct user_lock *it) {
    if (--it->depth == 0) {
        unlock(&it->word);
    }
}
