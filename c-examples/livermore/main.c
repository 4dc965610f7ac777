/* The Livermore loops, ported from OpenACC to OpenMP one kernel at a time. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "driver.h"
#include "example.h"

static const char usage[] =
    "usage: livermore [--size N] [--data openacc|openmp] STAGE...\n"
    "       livermore [--size N] --time\n"
    "A stage lists the kernels that run in OpenMP, such as 1,3,7-12, or is 'all' or 'none'.";

/* Parses "7" or "7-12". A range may span kernels that stay on the host. */
static mix parse_range(char *text) {
    long first = parse_number(strsep(&text, "-"), 1, KERNEL_COUNT);
    long last = text == NULL ? first : parse_number(text, first, KERNEL_COUNT);
    if (text == NULL && kernels[first].in[OPENMP] == NULL) {
        errx(EXIT_FAILURE, "kernel %ld (%s) runs only on the host", first, kernels[first].name);
    }
    return (2u << last) - (1u << first);
}

static mix parse_stage(const char *stage) {
    if (strcmp(stage, "none") == 0) {
        return 0;
    }
    if (strcmp(stage, "all") == 0) {
        return UINT32_MAX;
    }
    char *copy = strcpy(allocate(strlen(stage) + 1, 1), stage);
    mix in_openmp = 0;
    for (char *rest = copy; rest != NULL;) {
        in_openmp |= parse_range(strsep(&rest, ","));
    }
    free(copy);
    return in_openmp;
}

static void check_stages(long n, const struct data_directives *data, int count, char **stages) {
    uint64_t pure = run_checked(n, 0, &openacc_data);
    printf("pure OpenACC: matches the serial code, moves %" PRIu64 " bytes\n", pure);
    for (int i = 0; i < count; i++) {
        uint64_t moved = run_checked(n, parse_stage(stages[i]), data);
        printf("OpenMP for %s: matches the serial code, moves %" PRIu64 " bytes\n", stages[i],
               moved);
        if (moved != pure) {
            errx(EXIT_FAILURE, "that is not what pure OpenACC moves");
        }
    }
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"size", required_argument, NULL, 'n'},
        {"data", required_argument, NULL, 'd'},
        {"time", no_argument, NULL, 't'},
        {0},
    };
    long n = 1001;
    const struct data_directives *data = &openacc_data;
    bool timing = false;

    int option;
    while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
        if (option == 'n') {
            n = parse_number(optarg, SCAN_BLOCK, 1 << 22);
        } else if (option == 'd' && strcmp(optarg, "openacc") == 0) {
            data = &openacc_data;
        } else if (option == 'd' && strcmp(optarg, "openmp") == 0) {
            data = &openmp_data;
        } else if (option == 't') {
            timing = true;
        } else {
            errx(EXIT_FAILURE, "\n%s", usage);
        }
    }

    int stages = argc - optind;
    if (timing && stages == 0) {
        print_timings(n);
    } else if (!timing && stages > 0) {
        check_stages(n, data, stages, &argv[optind]);
    } else {
        errx(EXIT_FAILURE, "\n%s", usage);
    }
    return EXIT_SUCCESS;
}
