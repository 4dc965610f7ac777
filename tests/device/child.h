/* Forked children of the test. */
#ifndef COPRESENT_TESTS_DEVICE_CHILD_H
#define COPRESENT_TESTS_DEVICE_CHILD_H

#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

/* Forks a child that runs `body`, if there is one, and must then end by `exit` with its status. */
static inline void check_child_exits(void (*body)(void)) {
    enum { CHILD_STATUS = 7 };
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        if (body) {
            body();
        }
        exit(CHILD_STATUS);
    }
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status));
    CHECK_EQUAL(WEXITSTATUS(status), CHILD_STATUS);
}

#endif
