/* OpenMP's parallel regions, under the names that clang's code calls. Only the outermost region has
 * several threads. The first two parameters of each entry point say nothing that we need. */

#pragma clang diagnostic ignored "-Wc23-extensions"
#define CALLER void *, int32_t

enum { MAX_CAPTURES = 96, SHARED_LOOPS = 8, HIRING_ROUNDS = 20000 };

struct region {
    void (*body)(void);
    void *captures[MAX_CAPTURES];
};

struct shared_loop {
    unsigned number, finished;
    uint64_t next, ordered;
};

static struct {
    int hired, usual_size;
    /* A count of regions, and in the lower half the team's size. One load gives both. */
    uint64_t call;
    const struct region *region;
    unsigned finished, arrived, barriers, singles;
    struct shared_loop loops[SHARED_LOOPS];
} team;

#define DISMISSED UINT64_MAX

#define P4 void *, void *, void *, void *
#define P32 P4, P4, P4, P4, P4, P4, P4, P4
#define A4(a) (a)[0], (a)[1], (a)[2], (a)[3]
#define A16(a) A4(a), A4((a) + 4), A4((a) + 8), A4((a) + 12)
#define A32(a) A16(a), A16((a) + 16)

/* The body takes only the first of the captures, and its caller removes the rest. */
static void run_region(const struct region *region, int number, int size) {
    struct thread *thread = self();
    struct membership outer = thread->in;
    thread->in = (struct membership){.number = number, .size = size, .level = outer.level + 1};
    void *const *captures = region->captures;
    ((void (*)(int32_t *, int32_t *, P32, P32, P32))region->body)(
        &thread->index, &thread->in.number, A32(captures), A32(captures + 32), A32(captures + 64));
    thread->in = outer;
}

__attribute__((noinline)) void copresent_run_worker(void) {
    struct thread thread = {.index = ADD(team.hired, 1) + 1, .in.size = 1};
    *copresent_platform_self() = &thread;
    for (uint64_t seen = 0, call;; seen = call) {
        WAIT_UNTIL((call = LOAD(team.call)) != seen);
        if (call == DISMISSED) {
            return;
        } else if (thread.index < (int)(uint32_t)call) {
            run_region(team.region, thread.index, (int)(uint32_t)call);
            FENCE();
            ADD(team.finished, 1);
        }
    }
}

/* A GPU may have no room for all the threads that were launched. */
static int hire(int size) {
    static int most = MAX_THREADS;
    size = size < most ? size : most;
    copresent_platform_hire(size - 1);
    for (unsigned round = 0; LOAD(team.hired) < size - 1; round++) {
        if (round == HIRING_ROUNDS) {
            return most = LOAD(team.hired) + 1;
        }
        copresent_platform_pause(round);
    }
    return size;
}

int omp_get_max_threads(void) {
    return team.usual_size ? team.usual_size : startup->threads;
}

static void fork_region(bool may_share, int count, void (*body)(void), va_list list) {
    struct region region = {body, {0}};
    if (count > MAX_CAPTURES) {
        refuse("a parallel region uses more than 96 outer variables", "gather some in a struct");
    }
    for (int i = 0; i < count; i++) {
        region.captures[i] = va_arg(list, void *);
    }
    int size = self()->asked_size > 0 ? self()->asked_size : omp_get_max_threads();
    self()->asked_size = 0;
    size = may_share && !is_parallel ? hire(size) : 1;
    if (size == 1) {
        run_region(&region, 0, 1);
        return;
    }
    flush_characters();
    is_parallel = true;
    team.region = &region;
    team.finished = team.singles = 0;
    for (unsigned i = 0; i < SHARED_LOOPS; i++) {
        team.loops[i] = (struct shared_loop){.number = i};
    }
    FENCE();
    LOAD(team.call) = ((team.call >> 32) + 1) << 32 | (unsigned)size;
    run_region(&region, 0, size);
    WAIT_UNTIL(LOAD(team.finished) == (unsigned)size - 1);
    is_parallel = false;
}

/* A `teams` region has one team, whose first thread runs it. */
#define FORK(name, may_share)                                                                      \
    void name(void *, int32_t count, void (*body)(void), ...) {                                    \
        va_list list;                                                                              \
        va_start(list, body);                                                                      \
        fork_region(may_share, count, body, list);                                                 \
        va_end(list);                                                                              \
    }
FORK(__kmpc_fork_call, true)
FORK(__kmpc_fork_teams, false)

void __kmpc_serialized_parallel(CALLER) {
    struct thread *thread = self();
    struct membership *outer = memcpy(malloc(sizeof *outer), &thread->in, sizeof *outer);
    thread->in = (struct membership){.size = 1, .level = outer->level + 1, .outer = outer};
    thread->asked_size = 0;
}

void __kmpc_end_serialized_parallel(CALLER) {
    struct membership *outer = self()->in.outer;
    self()->in = *outer;
    free(outer);
}

static void barrier(void) {
    unsigned size = (unsigned)self()->in.size, passed = LOAD(team.barriers);
    if (size > 1) {
        FENCE();
        if (ADD(team.arrived, 1) == size - 1) {
            LOAD(team.arrived) = 0;
            FENCE();
            ADD(team.barriers, 1);
        }
        WAIT_UNTIL(LOAD(team.barriers) != passed);
    }
}

void __kmpc_barrier(CALLER) { barrier(); }
void __kmpc_flush(void *) { FENCE(); }
int32_t __kmpc_global_thread_num(void *) { return self()->index; }
void __kmpc_push_num_threads(CALLER, int32_t size) { self()->asked_size = size; }
void __kmpc_push_proc_bind(CALLER, int32_t) {}
void __kmpc_push_num_teams(CALLER, int32_t, int32_t) {}

void omp_set_num_threads(int size) { team.usual_size = size > 0 ? size : 1; }
int omp_get_num_threads(void) { return self()->in.size; }
int omp_get_thread_num(void) { return self()->in.number; }
int omp_get_num_procs(void) { return startup->threads; }
int omp_get_thread_limit(void) { return MAX_THREADS; }
int omp_get_level(void) { return self()->in.level; }
int omp_in_parallel(void) { return is_parallel; }
int omp_get_num_teams(void) { return 1; }
int omp_get_team_num(void) { return 0; }
int omp_get_dynamic(void) { return 0; }
void omp_set_dynamic(int) {}
void omp_set_nested(int) {}
void omp_set_max_active_levels(int) {}
double omp_get_wtick(void) { return 1e-9; }
ALSO(omp_in_parallel, omp_get_active_level) ALSO(omp_get_dynamic, omp_get_nested)

double omp_get_wtime(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
