/* Rows about kernels, completion, and whole programs. */
#include "groups.h"

/* For differences of a few percent. */
static struct experiment fine_experiment(const char *case_name, size_t size) {
    return (struct experiment){case_name, size, .rounds = 12, .samples = 3, .replicated = true};
}

static void report_kernel(const char *title, const char *case_name, struct both_models *models,
                          struct target on_cpu) {
    RUN(fine_experiment(case_name, 0), EACH_OF(*models));
    struct row row = {.title = title, .target = ON_GPU ? within(1.05) : on_cpu};
    report_both(row, models, TIME, OWN_RUNTIME);
}

void kernel_rows(void) {
    struct target added = {.kind = ADDED};
    struct both_models models = both_models(0);
    report_kernel("eight present arrays", "eight_arrays", &models, adds_at_most(300));
    models = both_models(0);
    report_kernel("one array, four scalars", "four_scalars", &models, added);
    models = both_models(0);
    report_kernel("one array, a scalar result", "reduction", &models, added);

    models = both_models(0);
    models.ours[OPENMP].program = models.peers[OPENMP].program = FLANG_PROGRAM;
    models.ours[OPENMP].subject = models.peers[OPENMP].subject = NULL;
    report_kernel("a Fortran allocatable", "allocatable", &models, added);
}

static struct contender mixed(const char *label, enum mode mode, unsigned flags) {
    return (struct contender){label, MIXED_PROGRAM, mode, .flags = flags};
}

static void report_handover(size_t bytes, bool judged) {
    struct contender ours = mixed("copresent", AUTO, 0);
    struct contender by_hand = mixed("associated by hand", ALONE, BY_HAND);
    struct contender copied = mixed("through the host", ALONE, THROUGH_HOST);
    copied.once = true;
    RUN(fine_experiment("handover", bytes), &ours, &by_hand, &copied);

    struct row row = {"against association", bytes, .ours = figure(&ours, TIME)};
    row.peers[0] = figure(&by_hand, TIME);
    row.target = (struct target){TIME_RATIO, judged, 1.03};
    report_row(row);
    row.title = "against copies";
    row.peers[0] = figure(&copied, TIME);
    row.target = (struct target){SPEED_UP, judged, 200};
    report_row(row);
}

void handover_rows(void) {
    report_handover(8 * KIB, false);
    report_handover(sized(ON_GPU ? 256 * MIB : 32 * MIB, MIB), ON_GPU);
}

static void report_hook(const char *title, size_t fills, int samples) {
    struct contender ours = c_interface();
    ours.needs_gpu = true;
    RUN(((struct experiment){"hook", fills, .rounds = 1, .samples = samples}), &ours);
    report_row((struct row){
        .title = title,
        .target = adds_at_most(10e3),
        .ours = labelled("copresent hook", &ours, TIME),
        .peers = {labelled("polling cuEventQuery", &ours, POLL_TIME)},
    });
}

void hook_rows(void) {
    report_hook("after short work", 1, 201);
    report_hook("after long work", 24, 101);
}

static struct experiment pipeline_experiment(int samples) {
    return (struct experiment){"pipeline", sized(ON_GPU ? 256 : 64, 16), 1, .samples = samples};
}

void pipeline_rows(void) {
    struct contender pipeline = {"pipelined", FFT_PROGRAM, .mode = AUTO};
    struct experiment experiment = pipeline_experiment(5);
    RUN(experiment, &pipeline);
    report_row((struct row){
        .title = "3D FFT",
        .size = experiment.size * experiment.size * experiment.size * 2 * sizeof(double),
        .target = on_gpu(faster_by(1.5)),
        .ours = figure(&pipeline, TIME),
        .peers = {labelled("a wait after each step", &pipeline, STEPWISE_TIME)},
    });
}

static void report_startup(const char *title, enum model model, const char *case_name, int rounds) {
    struct contender ours = under_copresent(model);
    struct contender bare = runtime_alone(model);
    bare.label = "the bare program";
    bare.mode = BARE;
    ours.fresh = bare.fresh = true;
    RUN(((struct experiment){case_name, .rounds = rounds}), &ours, &bare);
    report_row((struct row){
        .title = title,
        .target = adds_at_most(20e6),
        .ours = figure(&ours, WALL_TIME),
        .peers = {figure(&bare, WALL_TIME)},
    });
}

void startup_rows(void) {
    report_startup("until main", OPENACC, "nothing", 9);
    report_startup("until the first kernel's result", OPENMP, "first_kernel", ON_GPU ? 4 : 9);
}

static void report_tools(const char *title, struct experiment experiment, struct contender plain,
                         struct target check_target) {
    struct contender checked = plain;
    struct contender traced = plain;
    checked.mode = CHECKED;
    traced.mode = TRACED;
    RUN(experiment, &plain, &checked, &traced);

    struct row row = {title, .peers = {labelled("copresent", &plain, TIME)}};
    row.ours = labelled("with --check", &checked, TIME);
    row.target = check_target;
    report_row(row);
    row.ours = labelled("with --trace", &traced, TIME);
    row.target.has_limit = false;
    report_row(row);
}

void tool_rows(void) {
    static const struct {
        const char *title;
        const char *case_name;
        const char *subject;
        size_t size;
    } WORK[] = {
        {"OpenACC kernel, eight arrays", "eight_arrays", "openacc", 0},
        {"OpenMP kernel, eight arrays", "eight_arrays", "openmp", 0},
        {"create and delete, 8 MiB", "create", "openacc", 8 * MIB},
        {"hand-over, 8 MiB", "handover", NULL, 8 * MIB},
    };
    for (size_t i = 0; i < COUNT_OF(WORK); i++) {
        struct contender plain = {.program = MIXED_PROGRAM, AUTO, WORK[i].subject};
        struct experiment experiment = {WORK[i].case_name, WORK[i].size, 3, .samples = 3};
        report_tools(WORK[i].title, experiment, plain, (struct target){.kind = TIME_RATIO});
    }
    struct contender pipeline = {.program = FFT_PROGRAM, .mode = AUTO};
    report_tools("the FFT example", pipeline_experiment(2), pipeline, within(2));
}
