/* Takes steps out of a failing program, and makes the rest plainer, while it still fails. */
#include "worker.h"

/* A failure may depend on timing, above all between threads. */
enum { TRIES = 4, TRIES_WITH_THREADS = 30, FIRST_TRIES = 200, LONGER_RACE = 20 };
/* A candidate is given up when it has failed this often in another way. */
enum { OTHER_FAILURES = 2 };

struct shrinking {
    struct worker *worker;
    struct program *best;
    enum outcome outcome;
    char last_words[sizeof((struct worker *)0)->last_words];
};

static bool has_threads(const struct program *program) {
    for (int index = 0; index < program->count; index++) {
        if (program->steps[index].thread != program->steps[0].thread) {
            return true;
        }
    }
    return false;
}

static bool keep_if_failing(struct shrinking *shrinking, struct program *candidate, int tries) {
    static struct plan plan;
    struct worker *worker = shrinking->worker;
    if (!plan_program(worker->setting, candidate, &plan)) {
        return false;
    }
    for (int try = 0, others = 0; try < tries && others < OTHER_FAILURES; try++) {
        plan.patience = try % 4 == 0 ? LONG_PATIENCE : USUAL_PATIENCE;
        enum outcome outcome = worker_run(worker, &plan);
        if (outcome == shrinking->outcome) {
            *shrinking->best = *candidate;
            strcpy(shrinking->last_words, worker->last_words);
            return true;
        }
        others += outcome != AGREES;
    }
    return false;
}

static bool try_candidate(struct shrinking *shrinking, struct program *candidate) {
    return keep_if_failing(shrinking, candidate,
                           has_threads(candidate) ? TRIES_WITH_THREADS : TRIES);
}

static bool remove_steps(struct shrinking *shrinking, int length) {
    bool has_shrunk = false;
    for (int end = shrinking->best->count; end > 0; end -= length) {
        struct program candidate = *shrinking->best;
        end = end < candidate.count ? end : candidate.count;
        int first = end > length ? end - length : 0;
        memmove(&candidate.steps[first], &candidate.steps[end],
                (candidate.count - end) * sizeof(struct step));
        candidate.count -= end - first;
        has_shrunk |= end > first && try_candidate(shrinking, &candidate);
    }
    return has_shrunk;
}

/* Tries the best program with a plain value in one field. */
#define TRY_PLAIN(field, plain, ...)                                                               \
    if (shrinking->best->field != (plain)) {                                                       \
        struct program candidate = *shrinking->best;                                               \
        candidate.field = (plain);                                                                 \
        __VA_ARGS__;                                                                               \
        has_shrunk |= try_candidate(shrinking, &candidate);                                        \
    }

static bool make_plainer(struct shrinking *shrinking) {
    bool has_shrunk = false;
    TRY_PLAIN(has_teams, false)
    TRY_PLAIN(is_pinned, false)
    for (int index = 0; index < shrinking->best->count; index++) {
        /* A region's end is a copy of its beginning. */
        if (shrinking->best->steps[index].operation != REGION_END) {
            TRY_PLAIN(steps[index].thread, 0)
            TRY_PLAIN(steps[index].queue, 0, candidate.steps[index].is_held = false)
            TRY_PLAIN(steps[index].repeats, 1)
        }
    }
    return has_shrunk;
}

static struct program with_longer_races(struct program program) {
    for (struct step *step = program.steps; step < program.steps + program.count; step++) {
        step->repeats *= step->repeats > 1 && !is_task(step) ? LONGER_RACE : 1;
    }
    return program;
}

bool shrink(struct worker *worker, struct program *program, enum outcome outcome) {
    struct shrinking shrinking = {worker, program, outcome, ""};
    struct program longer = with_longer_races(*program), whole = *program;
    strcpy(shrinking.last_words, worker->last_words);
    bool fails_again = keep_if_failing(&shrinking, &longer, FIRST_TRIES) ||
                       keep_if_failing(&shrinking, &whole, FIRST_TRIES);
    for (bool has_shrunk = fails_again; has_shrunk;) {
        has_shrunk = false;
        for (int length = (program->count + 1) / 2; length > 0; length /= 2) {
            has_shrunk |= remove_steps(&shrinking, length);
        }
        has_shrunk |= make_plainer(&shrinking);
    }
    strcpy(worker->last_words, shrinking.last_words);
    return fails_again;
}
