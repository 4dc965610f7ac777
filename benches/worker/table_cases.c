/* Adding entries and looking them up, from one thread and from many. */
#include "../cores.h"
#include "worker.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ENTRY_BYTES = 64,
    ENTRY_STRIDE = 128,
    HOT_ENTRIES = 8,
    ADDS_PER_SAMPLE = 10000,
    LOOKUPS_PER_TURN = 64,
    WINDOW_MICROSECONDS = 30000,
    PACE_MICROSECONDS = 100,
};

/* Entry i lies at the same offset in both blocks, so each answer is cheap to check. One more place
 * is left at the end, for the mapping thread. The host block is never touched. */
struct table {
    const struct subject *subject;
    size_t entries;
    char *host;
    char *device;
};

static struct table reserve_table(const struct request *request) {
    size_t bytes = (request->size + 1) * ENTRY_STRIDE;
    const struct subject *subject = request->subject;
    struct table table = {subject, request->size, malloc(bytes), subject->allocate(bytes)};
    EXPECT(table.host && table.device);
    return table;
}

static void release_table(const struct table *table) {
    table->subject->release(table->device);
    free(table->host);
}

static void add_entry(const struct table *table, size_t entry) {
    size_t offset = entry * ENTRY_STRIDE;
    EXPECT(table->subject->associate(table->host + offset, table->device + offset, ENTRY_BYTES));
}

static void remove_entry(const struct table *table, size_t entry) {
    EXPECT(table->subject->disassociate(table->host + entry * ENTRY_STRIDE));
}

/* Returns the time that it took. */
static double add_entries(const struct table *table) {
    double start = now_ns();
    for (size_t entry = 0; entry < table->entries; entry++) {
        add_entry(table, entry);
    }
    return now_ns() - start;
}

static void remove_entries(const struct table *table) {
    for (size_t entry = 0; entry < table->entries; entry++) {
        remove_entry(table, entry);
    }
    EXPECT(!table->subject->device_address(table->host));
}

/* The offset of an interior byte: of each hot entry in turn, or of any entry. */
static inline size_t next_offset(const struct table *table, bool hot, uint64_t *state) {
    size_t entry = hot ? (++*state % HOT_ENTRIES) * table->entries / HOT_ENTRIES
                       : random_below(state, table->entries);
    return entry * ENTRY_STRIDE + ENTRY_BYTES / 2;
}

static inline void look_up(const struct table *table, bool hot, uint64_t *state) {
    size_t offset = next_offset(table, hot, state);
    EXPECT(table->subject->device_address(table->host + offset) == table->device + offset);
}

/* Entries added in order leave libgomp's splay tree a chain, which lookups then balance. */
static void settle(const struct table *table) {
    uint64_t state = 0;
    for (size_t i = 0; i < 10000 + table->entries / 5; i++) {
        look_up(table, false, &state);
    }
}

static void time_lookups(const struct request *request, const struct table *table, bool hot) {
    uint64_t state = 1;
    struct stopwatch stopwatch = stopwatch_for(request, hot ? HOT_TIME : RANDOM_TIME);
    while (keep_going(&stopwatch)) {
        look_up(table, hot, &state);
    }
}

static void time_reverse_lookups(const struct request *request, const struct table *table) {
    uint64_t state = 1;
    struct stopwatch stopwatch = stopwatch_for(request, REVERSE_TIME);
    while (keep_going(&stopwatch)) {
        size_t offset = next_offset(table, false, &state);
        EXPECT(table->subject->host_address(table->device + offset) == table->host + offset);
    }
}

static void expect_lent(const struct table *table) {
    size_t last = (table->entries - 1) * ENTRY_STRIDE;
    for (const struct subject *const *subject = subjects; *subject; subject++) {
        if ((*subject)->device_address && !(*subject)->has_no_table) {
            EXPECT((*subject)->device_address(table->host + last) == table->device + last);
        }
    }
}

CASE(table) {
    struct table table = reserve_table(request);
    /* Whatever the first entry sets up is no cost per entry. */
    add_entry(&table, 0);
    remove_entry(&table, 0);

    struct memory_use before = memory_use();
    double adding = add_entries(&table);
    report_memory_growth(before, table.entries);
    size_t adds = table.entries;
    for (; adds < ADDS_PER_SAMPLE; adds += table.entries) {
        remove_entries(&table);
        adding += add_entries(&table);
    }
    report(ADD_TIME, adding / adds);
    if (request->flags & LENT) {
        expect_lent(&table);
    }

    settle(&table);
    time_lookups(request, &table, false);
    time_lookups(request, &table, true);
    if (table.subject->host_address) {
        time_reverse_lookups(request, &table);
    }
    remove_entries(&table);
    release_table(&table);
}

/* ---- Threads ---- */

struct race {
    const struct table *table;
    unsigned flags;
    int readers;
    pthread_barrier_t start;
    atomic_bool over;
};

struct racer {
    struct race *race;
    int number;
    pthread_t thread;
    double elapsed;
    size_t calls;
};

static void map_and_unmap(const struct race *race) {
    add_entry(race->table, race->table->entries);
    remove_entry(race->table, race->table->entries);
    if (race->flags & PACED) {
        usleep(PACE_MICROSECONDS);
    }
}

/* Returns the number of calls that it made. */
static size_t take_turn(const struct racer *racer, uint64_t *state) {
    const struct race *race = racer->race;
    if (racer->number == race->readers) {
        map_and_unmap(race);
        return 1;
    }
    for (int i = 0; i < LOOKUPS_PER_TURN; i++) {
        look_up(race->table, race->flags & HOT, state);
    }
    return LOOKUPS_PER_TURN;
}

static void *run_racer(void *argument) {
    struct racer *racer = argument;
    struct race *race = racer->race;
    uint64_t state = racer->number;
    if (race->flags & SPARE_CORE) {
        bind_to_core(racer->number);
    }
    /* A runtime sets a thread up at its first call. */
    look_up(race->table, false, &state);
    pthread_barrier_wait(&race->start);

    double start = now_ns();
    size_t calls = 0;
    do {
        calls += take_turn(racer, &state);
    } while (!atomic_load_explicit(&race->over, memory_order_relaxed));
    racer->elapsed = now_ns() - start;
    racer->calls = calls;
    return NULL;
}

/* The mapping thread, if there is one, comes after the readers in `racers`. */
static void run_race(const struct table *table, unsigned flags, int readers, struct racer *racers) {
    struct race race = {.table = table, .flags = flags, .readers = readers};
    int threads = flags & MAPPER ? readers + 1 : readers;
    pthread_barrier_init(&race.start, NULL, threads + 1);
    for (int i = 0; i < threads; i++) {
        racers[i] = (struct racer){.race = &race, .number = i};
        EXPECT(pthread_create(&racers[i].thread, NULL, run_racer, &racers[i]) == 0);
    }
    pthread_barrier_wait(&race.start);
    usleep(WINDOW_MICROSECONDS);
    race.over = true;
    for (int i = 0; i < threads; i++) {
        pthread_join(racers[i].thread, NULL);
    }
    pthread_barrier_destroy(&race.start);
}

static double time_per_call(const struct racer *racer) {
    return racer->elapsed / racer->calls;
}

static void report_readers(const struct racer *racers, int readers) {
    double calls_per_ns = 0;
    double slowest = 0;
    for (int i = 0; i < readers; i++) {
        calls_per_ns += 1 / time_per_call(&racers[i]);
        slowest = fmax(slowest, time_per_call(&racers[i]));
    }
    report(TIME, readers / calls_per_ns);
    report(SLOWEST_THREAD_TIME, slowest);
}

CASE(threads) {
    struct table table = reserve_table(request);
    add_entries(&table);
    settle(&table);
    int readers = request->flags & SPARE_CORE ? threads_beside_spare_core() : LOOKUP_THREADS;
    struct racer racers[LOOKUP_THREADS + 1];
    for (int sample = 0; sample < request->samples; sample++) {
        run_race(&table, request->flags, readers, racers);
        report_readers(racers, readers);
        if (request->flags & MAPPER) {
            report(MAPPER_TIME, time_per_call(&racers[readers]));
        }
    }
    if (request->flags & SPARE_CORE) {
        run_race(&table, request->flags & ~MAPPER, 1, racers);
        report(ONE_THREAD_TIME, time_per_call(&racers[0]));
    }
    remove_entries(&table);
    release_table(&table);
}
