#include "process.h"

#include "../cores.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const PROGRAM_NAMES[PROGRAM_COUNT] = {
    [OPENACC_PROGRAM] = "bench-openacc", [OPENMP_PROGRAM] = "bench-openmp",
    [FLANG_PROGRAM] = "bench-flang",     [MIXED_PROGRAM] = "bench-mixed",
    [LIBRARY_PROGRAM] = "bench-library", [TABLE_PROGRAM] = "bench-table",
    [FFT_PROGRAM] = "bench-fft",
};

static bool is_interposed(enum mode mode) {
    return mode >= AUTO;
}

/* A GPU's time is dear. But cuFFT can be slow to load, and the CPU device's machine busy. */
static unsigned time_limit_seconds(const struct worker *worker) {
    return ON_GPU && worker->program != FFT_PROGRAM ? 20 : 60;
}

void add_sample(struct samples *samples, double value) {
    if (samples->count < MAX_SAMPLES) {
        samples->values[samples->count++] = value;
    }
}

/* Workers lie beside the runner. The caller frees the path. */
static char *program_path(enum program program) {
    char *runner = realpath("/proc/self/exe", NULL);
    char *path;
    if (!runner || asprintf(&path, "%s/%s", dirname(runner), PROGRAM_NAMES[program]) < 0) {
        err(EXIT_FAILURE, "cannot find the workers");
    }
    free(runner);
    return path;
}

static void build_command(struct worker *worker, char *path, char **words) {
    if (worker->mode != BARE) {
        *words++ = "copresent";
        *words++ = "run";
        /* A GPU is left for `run` to find, as users leave it, so start-up includes the search. */
        if (!ON_GPU || worker->mode == ALONE_ON_CPU_DEVICE) {
            *words++ = "--device=cpu";
        }
        if (!is_interposed(worker->mode)) {
            *words++ = "--no-auto";
        } else if (worker->mode == CHECKED) {
            *words++ = "--check";
        } else if (worker->mode == TRACED) {
            strcpy(worker->trace_file, P_tmpdir "/copresent-bench-XXXXXX");
            close(mkstemp(worker->trace_file));
            *words++ = "--trace";
            *words++ = worker->trace_file;
        }
        *words++ = "--";
    }
    *words++ = path;
    *words = NULL;
}

/* In a process group of its own, so that one signal ends the launcher and the program. */
static pid_t spawn(char **command, int input, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t pid;
    errno = posix_spawnp(&pid, command[0], &actions, &attributes, command, environ);
    if (errno != 0) {
        err(EXIT_FAILURE, "cannot start %s", command[0]);
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

void worker_spawn(struct worker *worker) {
    int requests[2];
    int replies[2];
    if (pipe2(requests, O_CLOEXEC) != 0 || pipe2(replies, O_CLOEXEC) != 0) {
        err(EXIT_FAILURE, "cannot make a pipe");
    }
    char *path = program_path(worker->program);
    char *command[8];
    build_command(worker, path, command);

    bool one_core = worker->mode == ALONE_ON_ONE_CORE || worker->mode == AUTO_ON_ONE_CORE;
    cpu_set_t cores = one_core ? bind_to_core(0) : allowed_cores();
    worker->pid = spawn(command, requests[0], replies[1]);
    bind_to_cores(cores);

    free(path);
    close(requests[0]);
    close(replies[1]);
    worker->requests = fdopen(requests[1], "w");
    worker->replies = fdopen(replies[0], "r");
}

void worker_send(struct worker *worker, const char *name, const char *subject, size_t size,
                 unsigned flags, int samples) {
    if (is_interposed(worker->mode)) {
        flags |= INTERPOSED;
    }
    /* A dead worker shows when its reply is read. */
    signal(SIGPIPE, SIG_IGN);
    fprintf(worker->requests, "%s %s %zu %u %d\n", name, subject ? subject : "-", size, flags,
            samples);
    fflush(worker->requests);
}

static volatile sig_atomic_t awaited_pid;
static volatile sig_atomic_t timed_out;

static void kill_awaited(int signal_number) {
    (void)signal_number;
    timed_out = true;
    kill(-awaited_pid, SIGKILL);
}

/* Until alarm(0). A killed worker ends whichever read or wait is blocked on it. */
static void start_time_limit(const struct worker *worker) {
    awaited_pid = worker->pid;
    timed_out = false;
    signal(SIGALRM, kill_awaited);
    alarm(time_limit_seconds(worker));
}

void worker_dismiss(struct worker *worker) {
    if (worker->requests) {
        fclose(worker->requests);
        worker->requests = NULL;
    }
}

static enum outcome judge_exit(const struct worker *worker, int status) {
    const char *name = PROGRAM_NAMES[worker->program];
    if (timed_out) {
        warnx("%s gave no answer in %u s", name, time_limit_seconds(worker));
        return TIMED_OUT;
    }
    if (WIFSIGNALED(status)) {
        warnx("%s: %s", name, strsignal(WTERMSIG(status)));
        return FAILED;
    }
    if (WEXITSTATUS(status) == EXIT_SKIPPED) {
        return SKIPPED;
    }
    if (WEXITSTATUS(status) != 0) {
        warnx("%s exited with status %d", name, WEXITSTATUS(status));
        return FAILED;
    }
    return SUCCEEDED;
}

/* Within a time limit that is already running. */
static enum outcome await_exit(struct worker *worker) {
    int status = 0;
    worker_dismiss(worker);
    waitpid(worker->pid, &status, 0);
    alarm(0);
    fclose(worker->replies);
    worker->pid = 0;
    if (worker->mode == TRACED) {
        unlink(worker->trace_file);
    }
    return judge_exit(worker, status);
}

enum outcome worker_reap(struct worker *worker) {
    start_time_limit(worker);
    return await_exit(worker);
}

enum outcome worker_receive(struct worker *worker, struct samples *results) {
    char line[256];
    start_time_limit(worker);
    while (fgets(line, sizeof line, worker->replies)) {
        unsigned metric;
        double value;
        if (strcmp(line, "done\n") == 0) {
            alarm(0);
            return SUCCEEDED;
        }
        if (sscanf(line, "sample %u %lf", &metric, &value) != 2) {
            fputs(line, stdout);
        } else if (results && metric < METRIC_COUNT) {
            add_sample(&results[metric], value);
        }
    }
    enum outcome outcome = await_exit(worker);
    return outcome == SUCCEEDED ? FAILED : outcome;
}
