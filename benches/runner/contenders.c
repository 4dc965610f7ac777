#include "groups.h"

struct contender runtime_alone(enum model model) {
    return (struct contender){
        .label = model == OPENACC ? "libgomp" : "libomptarget",
        .program = model == OPENACC ? OPENACC_PROGRAM : OPENMP_PROGRAM,
        .mode = ALONE,
        .subject = model == OPENACC ? "openacc" : "openmp",
    };
}

struct contender under_copresent(enum model model) {
    struct contender contender = runtime_alone(model);
    contender.label = model == OPENACC ? "copresent (OpenACC)" : "copresent (OpenMP)";
    contender.mode = AUTO;
    return contender;
}

struct contender c_interface(void) {
    return (struct contender){
        .label = "copresent (C calls)",
        .program = LIBRARY_PROGRAM,
        .mode = ALONE,
        .subject = "library",
    };
}

struct contender bare_driver(const char *label, const char *case_name, unsigned flags) {
    return (struct contender){
        .label = label,
        .program = OPENACC_PROGRAM,
        .mode = ALONE,
        .subject = "driver",
        .flags = flags,
        .case_name = case_name,
        .needs_gpu = true,
    };
}

struct both_models both_models(unsigned flags) {
    struct both_models models;
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        models.ours[model] = under_copresent(model);
        models.peers[model] = runtime_alone(model);
        models.ours[model].flags = models.peers[model].flags = flags;
        models.ours[model].needs_gpu = models.peers[model].needs_gpu = flags & PINNED;
    }
    return models;
}

void report_both(struct row row, const struct both_models *models, enum metric metric,
                 enum opponent opponent) {
    for (enum model model = 0; model < MODEL_COUNT; model++) {
        row.ours = figure(&models->ours[model], metric);
        row.peers[0] = figure(&models->peers[model], metric);
        if (opponent == EITHER_RUNTIME) {
            row.peers[1] = figure(&models->peers[MODEL_COUNT - 1 - model], metric);
        }
        report_row(row);
    }
}
