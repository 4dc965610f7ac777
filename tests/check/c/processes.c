/* What a program may do while it is being reported on and traced. */
#include <fcntl.h>
#include <pthread.h>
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

TEST(steering_name) {
    CHECK_OK(copresent_enter(shared, BYTES / 2, COPRESENT_TO_DEVICE));
    CHECK_OK(copresent_set_name(shared, "a\033[H\nb"));
    openacc.update(FROM, shared, BYTES);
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

/* The child runs the remaining cases; the parent waits for it, and ends with its status, or with
 * 100 plus its signal. */
TEST(go_on_in_child) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0) {
        int status;
        CHECK(waitpid(child, &status, 0) == child);
        exit(WIFEXITED(status) ? WEXITSTATUS(status) : 100 + WTERMSIG(status));
    }
}

TEST(change_folder) {
    CHECK(chdir("/") == 0);
}

TEST(fail_with_3) {
    exit(3);
}

TEST(print_result) {
    puts("the result");
}

TEST(leave_at_once) {
    _exit(4);
}

TEST(end_main_thread) {
    pthread_exit(NULL);
}

TEST(remove_files) {
    CHECK(unlink("report.json") == 0 && unlink("trace.json") == 0);
}

TEST(redirect_output) {
    CHECK(freopen("own.txt", "w", stdout) != NULL);
}

/* Every descriptor above the standard ones becomes a file of the program's. */
TEST(take_all_descriptors) {
    enum { END = 600 };
    closefrom(3);
    for (int descriptor = 3; descriptor < END; descriptor++) {
        CHECK(open("own.txt", O_WRONLY | O_CREAT, 0600) == descriptor);
    }
}

TEST(many_round_trips) {
    for (int i = 0; i < 200; i++) {
        openacc.add(TOFROM, shared, BYTES, 1);
    }
}

TEST(run_command) {
    CHECK(system(getenv("COMMAND")) == 0);
}

/* A stretch in the child must not wake the tools that speak for the parent. */
TEST(assert_a_transfer) {
    CHECK_OK(copresent_assert_no_transfers_begin());
    CHECK_OK(copresent_enter(shared, BYTES, COPRESENT_TO_DEVICE));
    CHECK_ERROR(copresent_assert_no_transfers_end(), COPRESENT_FAULT, "moved 512 bytes");
    CHECK_OK(copresent_exit(shared, BYTES, 0));
}

/* Last, since it renames the file. */
TEST(steering_place) {
    double *values = shared;
#line 7 "a\033[Hb.c"
#pragma acc enter data copyin(values[0:COUNT])
}
