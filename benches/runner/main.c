/* copresent-bench: README.md gives the method. */
#include "../cores.h"
#include "groups.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const struct group {
    const char *name;
    const char *heading;
    void (*run)(void);
} GROUPS[] = {
    {"loops", "one step of a whole time loop", loop_rows},
    {"steps", "the parts of a time step", step_rows},
    {"lookup", "time per call, on one thread", lookup_rows},
    {"threads", "time per lookup and thread, while another maps and unmaps", thread_rows},
    {"create", "enter data and exit data, with no copy", create_rows},
    {"kernels", "a small kernel on present data", kernel_rows},
    {"handover", "an OpenACC kernel, then an OpenMP kernel on the same array", handover_rows},
    {"large", "updates of ordinary host memory", large_transfer_rows},
    {"pinned", "updates of pinned host memory", pinned_rows},
    {"strided", "an upload of a quarter of each row of a cube", strided_rows},
    {"hook", "from queueing work until the host knows that it is done", hook_rows},
    {"fft", "the pipeline example", pipeline_rows},
    {"sweep", "updates of ordinary host memory, by size", sweep_rows},
    {"one-core", "updates of ordinary host memory, bound to one core", one_core_rows},
    {"scaling", "one table, by number of entries", scaling_rows},
    {"growth", "memory gained over map and unmap cycles", growth_rows},
    {"startup", "from launching a program", startup_rows},
    {"tools", "the cost of checking and tracing", tool_rows},
};

static void print_usage(FILE *stream) {
    fputs("usage: copresent-bench [--quick] [--csv FILE] [GROUP...]\n\n"
          "  --quick     check every result once, on little data; the figures mean nothing\n"
          "  --csv FILE  also write the figures there\n\n"
          "`copresent` must be on the path. The groups, all by default:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++) {
        fprintf(stream, "  %-10s  %s\n", GROUPS[i].name, GROUPS[i].heading);
    }
}

static const struct group *find_group(const char *name) {
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++) {
        if (strcmp(GROUPS[i].name, name) == 0) {
            return &GROUPS[i];
        }
    }
    errx(EXIT_USAGE, "there is no group '%s'; --help lists them", name);
}

/* Returns the CSV file's path, or null. */
static const char *parse_options(int argc, char **argv) {
    static const struct option OPTIONS[] = {
        {"quick", no_argument, NULL, 'q'},
        {"csv", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *csv_path = NULL;
    int option;
    while ((option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1) {
        if (option == 'q') {
            quick = true;
        } else if (option == 'c') {
            csv_path = optarg;
        } else {
            print_usage(option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    for (int i = optind; i < argc; i++) {
        find_group(argv[i]);
    }
    return csv_path;
}

static void describe_machine(void) {
    printf("Cores: %d\n", allowed_core_count());
    if (ON_GPU) {
        struct contender driver = bare_driver("driver", NULL, 0);
        RUN(((struct experiment){"describe", .rounds = 1}), &driver);
    } else {
        puts("Device: the CPU device. Targets that are meant for a GPU are not judged.");
        /* Otherwise libomp's idle threads spin through the next contender's turn. */
        setenv("KMP_BLOCKTIME", "0", false);
    }
}

static void run_group(const struct group *group) {
    double start = now_ns();
    report_group(group->name, group->heading);
    forgive_workers();
    group->run();
    printf("  (%.1f s)\n", (now_ns() - start) / 1e9);
}

int main(int argc, char **argv) {
    report_begin(parse_options(argc, argv));
    describe_machine();
    for (size_t i = 0; optind == argc && i < COUNT_OF(GROUPS); i++) {
        run_group(&GROUPS[i]);
    }
    for (int i = optind; i < argc; i++) {
        run_group(find_group(argv[i]));
    }
    bool sound = finish_workers();
    report_end();
    puts(sound ? "Every result was right." : "Some measurements FAILED.");
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
