/* A worker: runs the cases that arrive on standard input. protocol.h has the format. */
#include "../cores.h"
#include "worker.h"

#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

const struct subject *const subjects[] = {
#ifdef WITH_OPENACC
    &openacc, &openacc_map_data,
#endif
#ifdef WITH_OPENMP
    &openmp,
#endif
#ifdef WITH_LIBRARY
    &library, &empty_call,
#endif
    &driver, NULL,
};

static struct {
    const char *name;
    void (*run)(const struct request *);
} cases[48];
static size_t case_count;

void register_case(const char *name, void (*run)(const struct request *)) {
    EXPECT(case_count < COUNT_OF(cases));
    cases[case_count].name = name;
    cases[case_count].run = run;
    case_count++;
}

static void run_case(const char *name, const struct request *request) {
    for (size_t i = 0; i < case_count; i++) {
        if (strcmp(cases[i].name, name) == 0) {
            cases[i].run(request);
            return;
        }
    }
    fail("this worker has no case %s", name);
}

static const struct subject *find_subject(const char *name) {
    for (const struct subject *const *subject = subjects; *subject; subject++) {
        if (strcmp((*subject)->name, name) == 0) {
            return *subject;
        }
    }
    if (strcmp(name, "-") != 0) {
        fail("this worker has no subject %s", name);
    }
    return NULL;
}

static int name_starts_with(struct dl_phdr_info *object, size_t size, void *prefix) {
    (void)size;
    return strncmp(basename(object->dlpi_name), prefix, strlen(prefix)) == 0;
}

static bool is_loaded(char *prefix) {
    return dl_iterate_phdr(name_starts_with, prefix);
}

/* The first request to a worker that is kept. Proves that it is what the runner takes it for. */
CASE(start) {
    for (const struct subject *const *subject = subjects; *subject; subject++) {
        if ((*subject)->start) {
            (*subject)->start();
        }
    }
    bool interposed = request->flags & INTERPOSED;
    EXPECT(is_loaded("libcopresent-auto") == interposed);
#ifndef WITH_LIBRARY
    EXPECT(interposed || !is_loaded("libcopresent"));
#endif
}

CASE(nothing) {}

int main(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A buffer from malloc would show in the memory figures. */
    static char replies[1 << 16];
    setvbuf(stdout, replies, _IOFBF, sizeof replies);

    char name[32];
    char subject[32];
    struct request request;
    while (scanf("%31s %31s %zu %u %d", name, subject, &request.size, &request.flags,
                 &request.samples) == 5) {
        request.subject = find_subject(subject);
        /* Every contender begins on the same core, and is then free to move. */
        bind_to_cores(bind_to_core(0));
        run_case(name, &request);
        puts("done");
        fflush(stdout);
    }
    return 0;
}
