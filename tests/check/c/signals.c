/* Signals that end a program, and programs that have made their own arrangements for them. */
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"
#include "check_status.h"

TEST(be_terminated) {
    raise(SIGTERM);
}

TEST(be_interrupted) {
    raise(SIGINT);
}

TEST(be_killed) {
    raise(SIGKILL);
}

TEST(be_aborted) {
    abort();
}

/* A timer's signal lands wherever the thread happens to be. A second one follows it. */
static void terminate_soon(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM};
    struct itimerspec times = {.it_value.tv_nsec = 20000000, .it_interval.tv_nsec = 20000000};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &times, NULL) == 0);
}

TEST(be_terminated_while_mapping) {
    terminate_soon();
    for (;;) {
        CHECK_OK(copresent_enter(shared, BYTES, COPRESENT_TO_DEVICE));
        CHECK_OK(copresent_exit(shared, BYTES, 0));
    }
}

/* Blocks of this size come from the heap, under its lock. */
TEST(be_terminated_in_malloc) {
    terminate_soon();
    for (;;) {
        void *volatile block = calloc(1, 8192);
        free(block);
    }
}

static volatile sig_atomic_t signals_handled;
static void (*earlier_handler)(int);

static void count_and_pass_on(int number) {
    signals_handled++;
    if (earlier_handler != SIG_DFL && earlier_handler != SIG_IGN) {
        earlier_handler(number);
    }
}

TEST(handle_termination) {
    earlier_handler = signal(SIGTERM, count_and_pass_on);
}

TEST(was_handled_once) {
    CHECK_EQUAL(signals_handled, 1);
}

/* No thread of copresent's may take the signal instead. */
TEST(wait_for_termination) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    CHECK(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
    CHECK(kill(getpid(), SIGTERM) == 0);
    int number;
    CHECK(sigwait(&set, &number) == 0 && number == SIGTERM);
}
