/* What a program may do while it is being reported on and traced. */
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"
#include "check_status.h"

TEST(nothing) {
    CHECK(shared != NULL);
}

TEST(round_trip) {
    openacc.add(TOFROM, shared, BYTES, 1);
}

TEST(hand_over) {
    openacc.enter(TO, shared, BYTES);
    openacc.add(PRESENT, shared, BYTES, 1);
    llvm_openmp.add(TOFROM, shared, BYTES, 1);
    gcc_openmp.add(TOFROM, shared, BYTES, 1);
    gcc_openmp.exit(FROM, shared, BYTES);
    CHECK_ADDED(shared, 3);
}

static void do_nothing(copresent_status status, void *context) {
    CHECK_OK(status);
}

/* Queued OpenACC work, a hook behind it, and an OpenMP kernel that has to wait for it. */
TEST(queued) {
    openacc.enter(TO, shared, BYTES);
    openacc.add_async(shared, BYTES, 1);
    copresent_event event;
    CHECK_OK(copresent_event_record_queue(1, &event));
    CHECK_OK(copresent_event_on_complete(event, do_nothing, NULL));
    CHECK_OK(copresent_event_destroy(event));
    llvm_openmp.add(TOFROM, shared, BYTES, 1);
    openacc.exit(FROM, shared, BYTES);
    CHECK_ADDED(shared, 2);
}

static void *work_on(void *values) {
    CHECK(pthread_setname_np(pthread_self(), "worker \"\\\xff") == 0);
    openacc.add(TOFROM, values, BYTES, 1);
    return NULL;
}

TEST(threads) {
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        CHECK(pthread_create(&threads[i], NULL, work_on, new_array()) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
}

TEST(awkward_name) {
    CHECK_OK(copresent_enter(shared, BYTES, 0));
    CHECK_OK(copresent_set_name(shared, "\"}],\\\n\t<b>größe"));
    CHECK_OK(copresent_exit(shared, BYTES, COPRESENT_TO_HOST));
}

static long peak_kibibytes_after(int updates) {
    for (int i = 0; i < updates; i++) {
        CHECK_OK(copresent_update(shared, BYTES, COPRESENT_TO_DEVICE));
    }
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

/* These events take over 8 MiB as text. */
TEST(many_events) {
    CHECK_OK(copresent_enter(shared, BYTES, 0));
    long before = peak_kibibytes_after(1000);
    CHECK(peak_kibibytes_after(40000) - before < 1024);
    CHECK_OK(copresent_exit(shared, BYTES, 0));
}

/* The child runs the remaining cases; the parent waits for it, and ends with its status. */
TEST(go_on_in_child) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0) {
        int status;
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
        exit(WEXITSTATUS(status));
    }
}

TEST(change_folder) {
    CHECK(chdir("/") == 0);
}

TEST(fail_with_3) {
    exit(3);
}

TEST(be_killed) {
    raise(SIGKILL);
}
