/* Runs seeded random programs under the automatic mode, and compares them with a reference.
 *
 *     draw.c        draws steps; plan.c keeps those with a defined outcome
 *     reference.c   says what a step does, and order.c what is certain to come before it
 *     run.c         takes the steps on real threads, through front_end.h; compare.c checks each
 *     shrink.c      cuts a failing program down, in the processes of worker.c
 */
#include <errno.h>
#include <getopt.h>
#include <limits.h>

#include "run.h"
#include "worker.h"

static const char usage[] =
    "usage: model [OPTION...] FIRST_SEED [COUNT]\n"
    "  --list             print each program\n"
    "  --keep-going       go on after a failure\n"
    "  --in-process       for a debugger or valgrind: no second process, and no shrinking\n"
    "  --hang-seconds=N   a program that takes longer hangs (20)\n"
    "  --stock=MODEL      only openacc, gcc_openmp or llvm_openmp, for `run --no-auto`\n"
    "  --plant=FAULT      spoil the reference: difference, fatal-error, crash or hang\n";

enum { REPLAY_RUNS = 100, WIDE_SWEEP = 200 };

static const char *const outcome_names[] = {
    [DIFFERS] = "difference", [FATAL_ERROR] = "fatal-error", [CRASH] = "crash", [HANG] = "hang"};

static struct setting setting;
static struct worker worker = {.setting = &setting, .hang_seconds = 20};
static int lists, keeps_going, is_in_process;

static struct {
    long operations[OPERATION_COUNT];
    long steps, deferred, added_waits, threaded, on_second_device;
} tally;

__attribute__((noreturn)) static void refuse(const char *problem, const char *text) {
    fprintf(stderr, "model: %s%s\n%s", problem, text, usage);
    exit(EXIT_CHECK_FAILED);
}

static int parse_number(const char *text, int least, int most) {
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (errno || end == text || *end || number < least || number > most) {
        refuse("not a usable number: ", text);
    }
    return number;
}

static enum front_end parse_model(const char *name) {
    for (int each = 0; each < CALLS; each++) {
        if (strcmp(name, front_ends[each]->model->name) == 0) {
            return each;
        }
    }
    refuse("no such model: ", name);
}

static enum fault parse_fault(const char *name) {
    static const enum fault faults[] = {[DIFFERS] = ENTERS_COUNT_ONCE,
                                        [FATAL_ERROR] = ABSENT_IS_PRESENT,
                                        [CRASH] = ABSENT_HAS_ADDRESS,
                                        [HANG] = REMOVAL_AWAITS_ITSELF};
    for (int outcome = DIFFERS; outcome <= HANG; outcome++) {
        if (strcmp(name, outcome_names[outcome]) == 0) {
            return faults[outcome];
        }
    }
    refuse("no such fault: ", name);
}

static void parse_options(int argc, char **argv) {
    const struct option options[] = {
        {"list", no_argument, &lists, 1},
        {"keep-going", no_argument, &keeps_going, 1},
        {"in-process", no_argument, &is_in_process, 1},
        {"hang-seconds", required_argument, NULL, 'h'},
        {"stock", required_argument, NULL, 's'},
        {"plant", required_argument, NULL, 'p'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'h') {
            worker.hang_seconds = parse_number(optarg, 1, INT_MAX / 1000);
        } else if (option == 's') {
            setting.is_stock = true;
            setting.stock = parse_model(optarg);
        } else if (option == 'p') {
            planted_fault = parse_fault(optarg);
        } else if (option != 0) {
            refuse("bad option", "");
        }
    }
    if (optind == argc || optind + 2 < argc) {
        refuse("expected a seed, and perhaps a count", "");
    }
}

static void count_steps(const struct plan *plan) {
    bool is_threaded = false, is_on_second_device = false;
    for (const struct planned_step *each = plan->steps; each < plan->steps + plan->count; each++) {
        tally.operations[each->step.operation]++;
        tally.deferred += is_deferred(&each->step);
        tally.added_waits += each->needs_added_wait;
        is_threaded |= each->step.thread != 0;
        is_on_second_device |= each->device != 0;
    }
    tally.steps += plan->count;
    tally.threaded += is_threaded;
    tally.on_second_device += is_on_second_device;
}

/* A sweep that left something out would prove less than it seems to. */
static void check_breadth(void) {
    for (int operation = 0; operation < OPERATION_COUNT; operation++) {
        CHECK(tally.operations[operation] > 0 ||
              (operation == CHOOSE_DEVICE && setting.device_count == 1));
    }
    CHECK(tally.added_waits > 0 && tally.threaded > 0);
}

static void report_failure(long seed, struct program *program, enum outcome outcome) {
    static struct plan plan;
    printf("seed %ld failed: %s\n", seed, outcome_names[outcome]);
    if (shrink(&worker, program, outcome)) {
        printf("shrunk to steps 0 to %d; any after them clean up:\n", program->count - 1);
    } else {
        printf("it did not fail in that way again, so here is all of it:\n");
    }
    CHECK(plan_program(&setting, program, &plan));
    print_plan(stdout, &plan);
    printf("%s\n", worker.last_words);
}

static bool try_seed(long seed, bool is_replay) {
    static struct program program;
    static struct plan plan;
    draw_program(&setting, seed, &program, &plan);
    count_steps(&plan);
    if (lists) {
        printf("seed %ld:\n", seed);
        print_plan(stdout, &plan);
    }
    for (int run = 0; run < (is_replay ? REPLAY_RUNS : 1); run++) {
        plan.patience = run % 4 == 1 ? LONG_PATIENCE : USUAL_PATIENCE;
        if (is_in_process) {
            run_plan(&plan);
            continue;
        }
        enum outcome outcome = worker_run(&worker, &plan);
        if (outcome != AGREES) {
            report_failure(seed, &program, outcome);
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], WORKER_FLAG) == 0) {
        return worker_main();
    }
    parse_options(argc, argv);
    long first = parse_number(argv[optind], 0, INT_MAX);
    long count = optind + 1 < argc ? parse_number(argv[optind + 1], 1, INT_MAX) : 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* libomp's helpers for `nowait` would spin on the cores that the program needs. */
    setenv("KMP_BLOCKTIME", "0", false);
    setenv("LIBOMP_NUM_HIDDEN_HELPER_THREADS", "3", false);

    is_in_process ? run_start(&setting) : worker_start(&worker);
    printf("seeds %ld to %ld, on %s\n", first, first + count - 1,
           setting.device_count > 1 ? "two devices" : "one device, as there is no second");
    long failures = 0;
    for (long seed = first; seed < first + count && (keeps_going || !failures); seed++) {
        failures += !try_seed(seed, count == 1);
    }
    if (is_in_process) {
        run_stop();
    }
    enum outcome at_exit = worker_stop(&worker);
    if (failures) {
        printf("%ld failed; `model SEED` replays one\n", failures);
        return EXIT_CHECK_FAILED;
    }
    fputs(worker.last_words, stdout);
    if (at_exit != AGREES) {
        FAIL("the worker's exit ended in a %s", outcome_names[at_exit]);
    }
    if (count >= WIDE_SWEEP && !setting.is_stock) {
        check_breadth();
    }
    printf("%ld programs agree with the reference: %ld with threads, %ld on two devices\n"
           "%ld steps: %ld queued or deferred, %ld that rely on an added wait\n",
           count, tally.threaded, tally.on_second_device, tally.steps, tally.deferred,
           tally.added_waits);
    return EXIT_SUCCESS;
}
