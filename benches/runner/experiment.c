#include "experiment.h"

/* A kind of worker is dropped from a group after a hang or two failures, and from the whole run
 * after two hangs. */
enum { REPLICAS = 3, MAX_STRIKES = 2, MAX_HANGS = 2 };

bool quick;

/* Workers are kept, since starting one on a GPU takes about a second. */
static struct kept {
    struct worker replicas[REPLICAS];
    bool starting[REPLICAS];
    int strikes;
    int hangs;
} kept[PROGRAM_COUNT][MODE_COUNT];

static bool any_failed;

static struct kept *kept_for(const struct contender *contender) {
    return &kept[contender->program][contender->mode];
}

static void note_outcome(struct contender *contender, enum outcome outcome) {
    if (outcome == SUCCEEDED) {
        return;
    }
    contender->outcome = outcome;
    if (outcome != SKIPPED) {
        any_failed = true;
        kept_for(contender)->strikes += outcome == TIMED_OUT ? MAX_STRIKES : 1;
        kept_for(contender)->hangs += outcome == TIMED_OUT;
    }
}

static bool can_run(struct contender *contender) {
    if (contender->needs_gpu && !ON_GPU) {
        contender->outcome = SKIPPED;
    } else if (contender->outcome == SUCCEEDED && kept_for(contender)->strikes >= MAX_STRIKES) {
        contender->outcome = FAILED;
    }
    return contender->outcome == SUCCEEDED;
}

static void begin_starting(struct contender *contender, int replica) {
    struct worker *worker = &kept_for(contender)->replicas[replica];
    if (!contender->fresh && can_run(contender) && !worker->pid) {
        *worker = (struct worker){.program = contender->program, .mode = contender->mode};
        worker_spawn(worker);
        worker_send(worker, "start", NULL, 0, 0, 0);
        kept_for(contender)->starting[replica] = true;
    }
}

static void finish_starting(struct contender *contender, int replica) {
    struct kept *workers = kept_for(contender);
    if (workers->starting[replica]) {
        workers->starting[replica] = false;
        note_outcome(contender, worker_receive(&workers->replicas[replica], NULL));
    }
}

static void for_each_worker(struct contender **contenders, int replicas,
                            void (*visit)(struct contender *, int replica)) {
    for (; *contenders; contenders++) {
        for (int replica = 0; replica < ((*contenders)->once ? 1 : replicas); replica++) {
            visit(*contenders, replica);
        }
    }
}

static enum outcome ask(struct worker *worker, struct contender *contender,
                        const struct experiment *experiment) {
    const char *name = contender->case_name ? contender->case_name : experiment->case_name;
    int samples = contender->single_sample ? 1 : experiment->samples;
    worker_send(worker, name, contender->subject, experiment->size, contender->flags, samples);
    return worker_receive(worker, contender->results);
}

static enum outcome ask_fresh(struct contender *contender, const struct experiment *experiment) {
    struct worker worker = {.program = contender->program, .mode = contender->mode};
    double start = now_ns();
    worker_spawn(&worker);
    enum outcome outcome = ask(&worker, contender, experiment);
    add_sample(&contender->results[WALL_TIME], now_ns() - start);
    return outcome == SUCCEEDED ? worker_reap(&worker) : outcome;
}

static void take_turn(struct contender *contender, const struct experiment *experiment,
                      int replica) {
    /* Another contender's turn may have ended the worker that they share. */
    begin_starting(contender, replica);
    finish_starting(contender, replica);
    if (!can_run(contender)) {
        return;
    }
    struct worker *worker = &kept_for(contender)->replicas[replica];
    note_outcome(contender, contender->fresh ? ask_fresh(contender, experiment)
                                             : ask(worker, contender, experiment));
}

void run_experiment(struct experiment experiment, struct contender **contenders) {
    if (quick) {
        experiment.rounds = 1;
        experiment.samples = 1;
        experiment.replicated = false;
    }
    int replicas = experiment.replicated ? REPLICAS : 1;
    for_each_worker(contenders, replicas, begin_starting);
    for_each_worker(contenders, replicas, finish_starting);

    int count = 0;
    while (contenders[count]) {
        count++;
    }
    for (int round = 0; round < experiment.rounds; round++) {
        for (int turn = 0; turn < count; turn++) {
            struct contender *contender = contenders[round % 2 ? count - 1 - turn : turn];
            if (round == 0 || !contender->once) {
                take_turn(contender, &experiment, round % replicas);
            }
        }
    }
}

static void for_each_kept(void (*visit)(struct kept *)) {
    for (int program = 0; program < PROGRAM_COUNT; program++) {
        for (int mode = 0; mode < MODE_COUNT; mode++) {
            visit(&kept[program][mode]);
        }
    }
}

static void forgive(struct kept *workers) {
    if (workers->hangs < MAX_HANGS) {
        workers->strikes = 0;
    }
}

static void dismiss(struct kept *workers) {
    for (int replica = 0; replica < REPLICAS; replica++) {
        worker_dismiss(&workers->replicas[replica]);
    }
}

static void reap(struct kept *workers) {
    for (int replica = 0; replica < REPLICAS; replica++) {
        struct worker *worker = &workers->replicas[replica];
        if (worker->pid && worker_reap(worker) != SUCCEEDED) {
            any_failed = true;
        }
    }
}

void forgive_workers(void) {
    for_each_kept(forgive);
}

bool finish_workers(void) {
    for_each_kept(dismiss);
    for_each_kept(reap);
    return !any_failed;
}
