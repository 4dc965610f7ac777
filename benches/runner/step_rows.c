/* Rows about time loops: their parts against bare CUDA, and whole loops against the runtimes. */
#include "groups.h"

static struct both_models on_one_core(void) {
    struct both_models models = both_models(0);
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        models.ours[model].mode = AUTO_ON_ONE_CORE;
        models.peers[model].mode = ALONE_ON_ONE_CORE;
    }
    return models;
}

static void report_part(const char *title, struct experiment experiment, struct both_models models,
                        enum metric metric, double limit) {
    struct contender floor = bare_driver("bare CUDA", NULL, 0);
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        models.peers[model].once = true;
    }
    RUN(experiment, EACH_OF(models), &floor);
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        report_row((struct row){
            .title = title,
            .target = on_gpu(within(limit)),
            .ours = figure(&models.ours[model], metric),
            .peers = {figure(&floor, metric)},
            .context = {figure(&models.peers[model], metric)},
        });
    }
}

static struct experiment part(const char *case_name, size_t size, int samples) {
    return (struct experiment){case_name, size, .rounds = 3, .samples = samples};
}

static void report_queued_download(void) {
    struct both_models models = both_models(0);
    struct experiment experiment = {"queued_download", sized(128 * MIB, MIB), 1, .samples = 5};
    RUN(experiment, EACH_OF(models));
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        report_row((struct row){
            .title = "a queued 128 MiB download returns",
            .target = on_gpu(at_most(100e3)),
            .ours = figure(&models.ours[model], TIME),
            .context = {figure(&models.peers[model], TIME)},
        });
    }
}

void step_rows(void) {
    struct both_models models = both_models(0);
    report_part("a short kernel, waited for", part("waited_kernel", 0, 5), models, TIME, 1.3);
    report_part("a queued kernel", part("queued_kernels", sized(500, 10), 3), models, TIME, 2);
    report_part("one of 40,000 queued", part("queued_kernels", sized(40000, 10), 1), models, TIME, 2);
    report_part("a queued kernel, on one core", part("queued_kernels", sized(500, 10), 1),
                on_one_core(), TIME, 3);
    report_part("a reduction", part("short_sum", 0, 5), models, TIME, 2);
    report_part("eight arrays of 4 KiB, down", part("eight_downloads", 4 * KIB, 5), models, TIME, 1);
    report_part("eight kernels and a halo exchange", part("halo_step", 0, 5), models, TIME, 2);
    report_part("1 MiB down", part("repeated_copies", MIB, 3), models, DOWNLOAD_TIME, 1.3);
    report_part("8 MiB up", part("repeated_copies", sized(8 * MIB, MIB), 3), models, UPLOAD_TIME, 1.2);
    report_part("128 MiB up, on one core", part("repeated_copies", sized(128 * MIB, MIB), 2),
                on_one_core(), UPLOAD_TIME, 1.2);
    report_queued_download();

    RUN(((struct experiment){"deep_copy", sized(10000, 100), 1, .samples = 3}), EACH_OF(models));
    struct row row = {"a deep copy of 10,000 members", .target = on_gpu(faster_by(10))};
    report_both(row, &models, TIME, EITHER_RUNTIME);
}

static void report_loop(const char *title, const char *case_name, size_t width, bool has_openmp) {
    struct both_models models = both_models(0);
    struct contender ours = {"copresent (mixed)", MIXED_PROGRAM, .mode = AUTO};
    struct contender copied = {"through the host", MIXED_PROGRAM, ALONE, .flags = THROUGH_HOST};
    copied.once = true;
    struct experiment experiment = {case_name, sized(width, 16), .rounds = 2, .samples = 2};
    struct contender *all[] = {PAIR_OF(models, OPENACC), &ours, &copied,
                               has_openmp ? &models.ours[OPENMP] : NULL, &models.peers[OPENMP], NULL};
    run_experiment(experiment, all);

    struct row row = {title, .target = on_gpu(faster_by(1))};
    for (enum model model = 0; model <= (has_openmp ? OPENMP : OPENACC); model++) {
        row.ours = figure(&models.ours[model], TIME);
        row.peers[0] = figure(&models.peers[model], TIME);
        report_row(row);
    }
    row.ours = figure(&ours, TIME);
    row.peers[0] = figure(&copied, TIME);
    report_row(row);
}

void loop_rows(void) {
    report_loop("hydrodynamics, 960 x 960", "hydro", 960, true);
    /* flang 19 has one team, which would take seconds for each step. */
    report_loop("hydrodynamics, 3840 x 3840", "hydro", 3840, false);
    report_loop("stencil chain, 400 x 200", "stencils", 400, true);
    report_loop("stencil chain, 2048 x 1024", "stencils", 2048, true);
}
