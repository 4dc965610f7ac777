#define _GNU_SOURCE
#include "worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "run.h"

/* A GPU's driver may have to compile the kernels first. */
enum { START_SECONDS = 300 };

static bool receive(int socket, void *data, size_t bytes) {
    return bytes == 0 || recv(socket, data, bytes, MSG_WAITALL) == (ssize_t)bytes;
}

static bool transmit(int socket, const void *data, size_t bytes) {
    return send(socket, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

int worker_main(void) {
    static struct plan plan;
    struct setting setting;
    CHECK_EQUAL(prctl(PR_SET_PDEATHSIG, SIGKILL), 0);
    CHECK_EQUAL(setrlimit(RLIMIT_CORE, &(struct rlimit){0}), 0);
    CHECK(receive(STDIN_FILENO, &setting, sizeof setting));
    run_start(&setting);
    CHECK(transmit(STDIN_FILENO, &setting, sizeof setting));
    while (receive(STDIN_FILENO, &plan, offsetof(struct plan, steps))) {
        CHECK(receive(STDIN_FILENO, plan.steps, plan.count * sizeof plan.steps[0]));
        run_plan(&plan);
        CHECK(transmit(STDIN_FILENO, "", 1));
    }
    run_stop();
    return EXIT_SUCCESS;
}

static bool has_answered(const struct worker *worker, int seconds) {
    return poll(&(struct pollfd){.fd = worker->socket, .events = POLLIN}, 1, seconds * 1000) == 1;
}

static enum outcome reap(struct worker *worker, bool hangs) {
    int status;
    if (hangs) {
        CHECK_EQUAL(kill(worker->process, SIGKILL), 0);
    }
    CHECK_EQUAL(waitpid(worker->process, &status, 0), worker->process);
    rewind(worker->output);
    size_t length = fread(worker->last_words, 1, sizeof worker->last_words - 1, worker->output);
    worker->last_words[length] = '\0';
    fclose(worker->output);
    close(worker->socket);
    worker->process = 0;
    if (WIFSIGNALED(status)) {
        return hangs ? HANG : CRASH;
    }
    return status == 0 ? AGREES : WEXITSTATUS(status) == EXIT_CHECK_FAILED ? DIFFERS : FATAL_ERROR;
}

void worker_start(struct worker *worker) {
    int sockets[2];
    CHECK_EQUAL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
    worker->socket = sockets[0];
    CHECK((worker->output = tmpfile()));

    /* A fork would not do: libomptarget has started the driver before `main`. */
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, sockets[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(worker->output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(worker->output), STDERR_FILENO);
    char *arguments[] = {program_invocation_name, WORKER_FLAG, NULL};
    CHECK_EQUAL(posix_spawn(&worker->process, "/proc/self/exe", &actions, NULL, arguments, environ),
                0);
    posix_spawn_file_actions_destroy(&actions);
    close(sockets[1]);

    transmit(worker->socket, worker->setting, sizeof *worker->setting);
    bool hangs = !has_answered(worker, START_SECONDS);
    if (hangs || !receive(worker->socket, worker->setting, sizeof *worker->setting)) {
        reap(worker, hangs);
        FAIL("the worker did not start:\n%s", worker->last_words);
    }
}

enum outcome worker_run(struct worker *worker, const struct plan *plan) {
    if (!worker->process) {
        worker_start(worker);
    }
    transmit(worker->socket, plan, (const char *)&plan->steps[plan->count] - (const char *)plan);
    bool hangs = !has_answered(worker, worker->hang_seconds);
    if (!hangs && receive(worker->socket, &(char){0}, 1)) {
        return AGREES;
    }
    enum outcome outcome = reap(worker, hangs);
    return outcome == AGREES ? FATAL_ERROR : outcome;
}

enum outcome worker_stop(struct worker *worker) {
    if (!worker->process) {
        return AGREES;
    }
    CHECK_EQUAL(shutdown(worker->socket, SHUT_WR), 0);
    return reap(worker, !has_answered(worker, START_SECONDS));
}
