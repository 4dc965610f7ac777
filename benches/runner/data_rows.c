/* Rows about allocating and copying. */
#include "groups.h"

void create_rows(void) {
    struct both_models models = both_models(0);
    struct contender plain = bare_driver("cuMemAlloc", "driver_create", 0);
    struct contender pooled = bare_driver("cuMemAllocAsync", "driver_create", POOLED);
    struct experiment experiment = {"create", 8 * MIB, .rounds = 5, .samples = 5};
    RUN(experiment, EACH_OF(models), &plain, &pooled);
    struct row row = {
        .title = "create and delete",
        .size = experiment.size,
        .target = on_gpu(faster_by(20)),
        .context = {figure(&plain, TIME), figure(&pooled, TIME)},
    };
    report_both(row, &models, TIME, EITHER_RUNTIME);
}

static const struct direction {
    const char *title;
    enum metric metric;
    double large_speed_up;
} DIRECTIONS[] = {{"upload", UPLOAD_TIME, 4}, {"download", DOWNLOAD_TIME, 2.5}};

static struct row transfer_row(const struct direction *direction, size_t bytes,
                               struct target target) {
    return (struct row){
        .title = direction->title,
        .size = bytes,
        .unit = bytes >= MIB ? TRANSFER_RATE : NANOSECONDS,
        .target = on_gpu(target),
    };
}

static size_t large_bytes(void) {
    return sized(512 * MIB, 8 * MIB);
}

void large_transfer_rows(void) {
    struct both_models models = both_models(0);
    struct contender driver = bare_driver("driver", "driver_transfer", 0);
    driver.once = true;
    struct experiment experiment = {"transfer", large_bytes(), .rounds = 2, .samples = 3};
    RUN(experiment, EACH_OF(models), &driver);
    for (size_t i = 0; i < COUNT_OF(DIRECTIONS); i++) {
        const struct direction *direction = &DIRECTIONS[i];
        struct row row = transfer_row(direction, experiment.size,
                                      faster_by(direction->large_speed_up));
        row.context[0] = figure(&driver, direction->metric);
        report_both(row, &models, direction->metric, EITHER_RUNTIME);
    }
}

static void report_no_slower(const struct both_models *models, size_t bytes) {
    for (size_t i = 0; i < COUNT_OF(DIRECTIONS); i++) {
        struct row row = transfer_row(&DIRECTIONS[i], bytes, within(1.05));
        report_both(row, models, DIRECTIONS[i].metric, OWN_RUNTIME);
    }
}

void one_core_rows(void) {
    struct both_models models = both_models(0);
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        models.ours[model].program = models.peers[model].program = MIXED_PROGRAM;
        models.ours[model].mode = AUTO_ON_ONE_CORE;
        models.peers[model].mode = ALONE_ON_ONE_CORE;
    }
    struct experiment experiment = {"transfer", large_bytes(), .rounds = 2, .samples = 2};
    RUN(experiment, EACH_OF(models));
    report_no_slower(&models, experiment.size);
}

void pinned_rows(void) {
    struct both_models models = both_models(PINNED);
    struct contender driver = bare_driver("driver (pinned)", "driver_transfer", PINNED);
    struct experiment experiment = {"transfer", sized(128 * MIB, 8 * MIB), 3, .samples = 4};
    RUN(experiment, EACH_OF(models), &driver);
    for (size_t i = 0; i < COUNT_OF(DIRECTIONS); i++) {
        enum metric metric = DIRECTIONS[i].metric;
        struct row row = transfer_row(&DIRECTIONS[i], experiment.size, faster_by(0.95));
        row.peers[0] = figure(&driver, metric);
        for (enum model model = 0; model < MODEL_COUNT; model++) {
            row.ours = figure(&models.ours[model], metric);
            row.context[0] = figure(&models.peers[model], metric);
            report_row(row);
        }
    }
}

void sweep_rows(void) {
    for (size_t bytes = 8; bytes <= sized(128 * MIB, 2 * MIB); bytes *= sized(4, 64)) {
        struct both_models models = both_models(0);
        struct experiment experiment = {"transfer", bytes, 6, .samples = 3, .replicated = true};
        if (bytes >= 32 * MIB) {
            experiment = (struct experiment){"transfer", bytes, .rounds = 2, .samples = 2};
        }
        RUN(experiment, EACH_OF(models));
        report_no_slower(&models, bytes);
    }
}

static void report_block_upload(const char *title, unsigned flags, struct contender *peers,
                                struct target target) {
    struct contender ours[] = {c_interface(), under_copresent(OPENMP)};
    struct contender driver = bare_driver("cuMemcpy3D", NULL, flags);
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        ours[i].flags = flags;
        ours[i].needs_gpu = flags & PINNED;
    }
    size_t edge = sized(256, 32);
    struct experiment experiment = {"strided", edge, .rounds = 2, .samples = 7};
    RUN(experiment, &ours[0], &ours[1], &driver);

    struct row row = {
        .title = title,
        .size = edge * edge * edge / BLOCK_FRACTION * sizeof(double),
        .target = on_gpu(target),
        .peers = {figure(&driver, TIME)},
    };
    if (peers) {
        RUN(experiment, &peers[OPENACC], &peers[OPENMP]);
        row.context[0] = row.peers[0];
        row.peers[OPENACC] = figure(&peers[OPENACC], TIME);
        row.peers[OPENMP] = figure(&peers[OPENMP], TIME);
    }
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        row.ours = figure(&ours[i], TIME);
        report_row(row);
    }
}

void strided_rows(void) {
    struct contender peers[] = {runtime_alone(OPENACC), runtime_alone(OPENMP)};
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        peers[model].once = peers[model].single_sample = ON_GPU;
    }
    report_block_upload("pageable", 0, peers, faster_by(100));
    report_block_upload("pinned", PINNED, NULL, within(1.1));
}
