/* A fatal fault away from the main thread. Each case has it happen in a child, and watches that. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/cases.h"

enum { THREADS = 6 };

static double values[COUNT];
static pthread_barrier_t meeting;
static pthread_t threads[THREADS];

static void say_goodbye(void) {
    printf("the handler ran\n");
}

static void check_ends_once(void (*fault)(const struct model *), const struct model *model) {
    static char output[1 << 14];
    FILE *file = tmpfile();
    CHECK(file);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(file), STDOUT_FILENO);
        dup2(fileno(file), STDERR_FILENO);
        openacc.enter(TO, values, BYTES / 2);
        atexit(say_goodbye);
        fault(model);
        FAIL("the fault went unnoticed");
    }
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    rewind(file);
    CHECK(fread(output, 1, sizeof output - 1, file) > 0);
    CHECK_CONTAINS(output, "partially present");
    CHECK_CONTAINS(output, "the handler ran");
    CHECK(!strstr(strstr(output, "copresent: error:") + 1, "copresent: error:"));
    CHECK(WIFEXITED(status));
    CHECK_EQUAL(WEXITSTATUS(status), 1);
}

static void fail_in_task(const struct model *model) {
    model->add_async(values, BYTES, 1);
    model->wait();
}

TEST_EACH_OPENMP(fault_in_task_ends_process) {
    check_ends_once(fail_in_task, openmp);
}

static void *fail_together(void *argument) {
    const struct model *model = argument;
    pthread_barrier_wait(&meeting);
    model->add(TOFROM, values, BYTES, 1);
    return NULL;
}

static void join_threads(void) {
    for (int thread = 0; thread < THREADS; thread++) {
        pthread_join(threads[thread], NULL);
    }
}

static void start_threads(void) {
    /* This starts libomp. An exit while another thread does that can leave half a file in /dev/shm,
     * on which the next OpenMP program with this process number crashes. */
    llvm_openmp.add(TOFROM, values, BYTES / 2, 1);
    pthread_barrier_init(&meeting, NULL, THREADS + 1);
    for (int thread = 0; thread < THREADS; thread++) {
        pthread_create(&threads[thread], NULL, fail_together, (void *)models[thread % MODEL_COUNT]);
    }
    pthread_barrier_wait(&meeting);
}

static void fail_on_threads(const struct model *unused) {
    start_threads();
    join_threads();
}

TEST(faults_on_many_threads_end_process) {
    check_ends_once(fail_on_threads, NULL);
}

static void fail_with_joining_handler(const struct model *unused) {
    atexit(join_threads);
    start_threads();
    pause();
}

TEST(fault_ends_process_whose_handler_waits) {
    check_ends_once(fail_with_joining_handler, NULL);
}
