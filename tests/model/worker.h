/* Plans run in a second process, so that a crash, a fatal error or a hang is just an outcome. */
#ifndef COPRESENT_TESTS_WORKER_H
#define COPRESENT_TESTS_WORKER_H

#include <sys/types.h>

#include "plan.h"

/* The one argument with which the program is a worker. */
#define WORKER_FLAG "--worker"

enum outcome { AGREES, DIFFERS, FATAL_ERROR, CRASH, HANG };

struct worker {
    struct setting *setting;
    int hang_seconds;
    pid_t process; /* Zero while there is none. */
    int socket;
    FILE *output;
    /* What the last one that failed had printed. */
    char last_words[4096];
};

/* Fills in the setting's device count. */
void worker_start(struct worker *worker);
/* Starts another process if the last has failed. */
enum outcome worker_run(struct worker *worker, const struct plan *plan);
/* The outcome of the process's exit. */
enum outcome worker_stop(struct worker *worker);
int worker_main(void);

/* shrink.c. Leaves in `program` a short one with the same outcome. False if even the whole program
 * does not fail again. */
bool shrink(struct worker *worker, struct program *program, enum outcome outcome);

#endif
