/* Rows about the table itself: lookups, association, and memory. */
#include "../cores.h"
#include "groups.h"

static size_t usual_entries(void) {
    return sized(10000, 500);
}

static void report_lookup(const char *title, enum metric metric, struct target target,
                          const struct contender *ours, const struct both_models *models,
                          const struct contender *empty_call) {
    report_row((struct row){
        .title = title,
        .size = usual_entries(),
        .target = target,
        .ours = figure(ours, metric),
        .peers = {labelled("acc_deviceptr", &models->peers[OPENACC], metric),
                  labelled("omp_get_mapped_ptr", &models->peers[OPENMP], metric)},
        .context = {figure(&models->ours[OPENACC], metric), figure(&models->ours[OPENMP], metric),
                    figure(empty_call, metric)},
    });
}

void lookup_rows(void) {
    struct contender ours = c_interface();
    struct both_models models = both_models(0);
    /* libgomp's reverse lookup finds only what acc_map_data added. */
    struct contender map_data = runtime_alone(OPENACC);
    map_data.subject = models.ours[OPENACC].subject = "openacc-map-data";
    map_data.once = true;
    struct contender empty_call = c_interface();
    empty_call.label = "an empty call";
    empty_call.subject = "empty-call";
    ours.flags = LENT;
    struct experiment experiment = {"table", usual_entries(), .rounds = 5, .samples = 5};
    RUN(experiment, &ours, EACH_OF(models), &map_data, &empty_call);

    report_sizes_as("entries");
    report_lookup("eight hot arrays", HOT_TIME, (struct target){.kind = SPEED_UP}, &ours, &models,
                  &empty_call);
    report_lookup("random", RANDOM_TIME, faster_by(2), &ours, &models, &empty_call);
    report_row((struct row){
        .title = "device to host address",
        .size = experiment.size,
        .target = faster_by(100),
        .ours = figure(&ours, REVERSE_TIME),
        .peers = {labelled("acc_hostptr", &map_data, REVERSE_TIME)},
        .context = {figure(&models.ours[OPENACC], REVERSE_TIME)},
    });
    report_row((struct row){
        .title = "associate into both",
        .size = experiment.size,
        .target = faster_by(30),
        .ours = figure(&ours, ADD_TIME),
        .peers = {labelled("acc_map_data", &map_data, ADD_TIME)},
        .context = {labelled("libgomp associate", &models.peers[OPENACC], ADD_TIME),
                    labelled("libomptarget associate", &models.peers[OPENMP], ADD_TIME)},
    });
}

static struct experiment thread_experiment(void) {
    return (struct experiment){"threads", usual_entries(), .rounds = 3, .samples = 2};
}

static void report_contention(const char *title, unsigned pattern) {
    struct contender ours = c_interface();
    struct both_models models = both_models(pattern | MAPPER);
    struct contender *peers = models.peers;
    ours.flags = pattern | MAPPER;
    RUN(thread_experiment(), &ours, &peers[OPENACC], &peers[OPENMP]);
    report_row((struct row){
        .title = title,
        .target = on_gpu(faster_by(100)),
        .ours = figure(&ours, TIME),
        .peers = {figure(&peers[OPENACC], TIME), figure(&peers[OPENMP], TIME)},
        .context = {labelled("our map and unmap", &ours, MAPPER_TIME)},
    });
}

static void report_slowdown(const char *title, unsigned pattern) {
    struct contender busy = c_interface();
    struct contender paced = c_interface();
    struct contender calm = c_interface();
    busy.flags = pattern | SPARE_CORE | MAPPER;
    paced.flags = busy.flags | PACED;
    calm.flags = pattern | SPARE_CORE;
    RUN(thread_experiment(), &busy, &paced, &calm);
    report_row((struct row){
        .title = title,
        .size = threads_beside_spare_core(),
        .target = on_gpu(within(1.5)),
        .ours = labelled("slowest thread", &busy, SLOWEST_THREAD_TIME),
        .peers = {labelled("one thread alone", &busy, ONE_THREAD_TIME)},
        .context = {labelled("mean thread", &busy, TIME),
                    labelled("slowest if mapper sleeps", &paced, SLOWEST_THREAD_TIME),
                    labelled("slowest with no mapper", &calm, SLOWEST_THREAD_TIME)},
    });
}

void thread_rows(void) {
    report_sizes_as("threads");
    report_contention("eight hot arrays, 16 threads", HOT);
    report_contention("random, 16 threads", 0);
    report_slowdown("slowdown, hot", HOT);
    report_slowdown("slowdown, random", 0);
}

static void report_scaling_at(size_t entries, bool largest) {
    /* A new process has no spare capacity from an earlier table, and here needs no GPU. */
    struct contender ours = {
        .label = "copresent",
        .program = TABLE_PROGRAM,
        .mode = ALONE_ON_CPU_DEVICE,
        .subject = "library",
        .fresh = true,
    };
    struct contender gnu = runtime_alone(OPENACC);
    struct contender llvm = runtime_alone(OPENMP);
    struct experiment experiment = {"table", entries, entries > 10000 ? 1 : 3, .samples = 5};
    RUN(experiment, &ours, &gnu, &llvm);

    struct target memory = {AMOUNT, largest && !quick, 256};
    const struct {
        const char *title;
        enum metric metric;
        enum unit unit;
        struct target target;
    } kinds[] = {
        {"random lookup", RANDOM_TIME, NANOSECONDS, {.kind = SPEED_UP}},
        {"add an entry", ADD_TIME, NANOSECONDS, {.kind = SPEED_UP}},
        {"heap per entry", HEAP_BYTES, BYTES, memory},
        {"resident per entry", RESIDENT_BYTES, BYTES, memory},
    };
    /* Resident memory comes in pages, which only a large table can resolve. */
    for (size_t i = 0; i < COUNT_OF(kinds) - !largest; i++) {
        report_row((struct row){
            .title = kinds[i].title,
            .size = entries,
            .unit = kinds[i].unit,
            .target = kinds[i].target,
            .ours = figure(&ours, kinds[i].metric),
            .peers = {figure(&gnu, kinds[i].metric), figure(&llvm, kinds[i].metric)},
        });
    }
}

void scaling_rows(void) {
    size_t largest = sized(1000000, 1000);
    report_sizes_as("entries");
    for (size_t entries = 10; entries <= largest; entries *= 10) {
        report_scaling_at(entries, entries == largest);
    }
}

void growth_rows(void) {
    struct contender contenders[] = {under_copresent(OPENACC), under_copresent(OPENMP),
                                     c_interface()};
    struct experiment experiment = {"growth", sized(1000000, 2000), .rounds = 1};
    /* A leak of one byte in each cycle would be four times this. */
    struct target none_to_speak_of = at_most(256 * KIB);
    report_sizes_as("cycles");
    for (size_t i = 0; i < COUNT_OF(contenders); i++) {
        struct contender *ours = &contenders[i];
        RUN(experiment, ours);
        struct row row = {"heap", experiment.size, BYTES, none_to_speak_of,
                          .ours = figure(ours, HEAP_BYTES)};
        report_row(row);
        row.title = "resident";
        row.ours.metric = RESIDENT_BYTES;
        report_row(row);
        /* The CPU device's memory is part of the two figures above. */
        if (!ON_GPU) {
            ours->outcome = SKIPPED;
        }
        row.title = "device";
        row.ours.metric = DEVICE_BYTES;
        row.target = at_most(0);
        report_row(row);
    }
}
