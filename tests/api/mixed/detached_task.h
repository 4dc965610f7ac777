/* One detached task that a copresent event fulfils, in either OpenMP runtime. */
#ifndef COPRESENT_TESTS_API_DETACHED_TASK_H
#define COPRESENT_TESTS_API_DETACHED_TASK_H

#include <copresent.h>

/* What keeps `then` from running before the task has completed. */
enum waiter { DEPENDENT_TASK, TASKWAIT, BARRIER };

struct detached_task {
    /* Zero for no parallel region. */
    int team_size;
    enum waiter waiter;
    copresent_event event;
    void (*then)(void);
};

void run_in_libgomp(const struct detached_task *task);
void run_in_libomp(const struct detached_task *task);

#endif
