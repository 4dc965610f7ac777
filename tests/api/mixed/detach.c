/* Detached tasks complete when queued work has: once, in the runtime that made them. */
#include "detached_task.h"
#include "gate.h"

typedef void runner(const struct detached_task *task);

static _Atomic int work_done;
static _Atomic int successors_run;

static void check_work_is_done(void) {
    CHECK_EQUAL((int)work_done, 1);
    successors_run++;
}

enum work { HELD_BACK, ALREADY_COMPLETE, FAILING };

static void check_detach(runner *run, struct detached_task task, enum work work) {
    printf("team of %d, waiter %d\n", task.team_size, task.waiter);
    fflush(stdout);
    work_done = 0;
    successors_run = 0;
    copresent_queue queue = new_queue();
    pthread_t opener = open_gate_later(close_gate(queue));
    CHECK_OK(copresent_queue_call(queue, count_call, &work_done));
    if (work == FAILING) {
        CHECK_OK(copresent_queue_call(queue, failing_call, NULL));
    }
    task.event = record_event(queue);
    task.then = check_work_is_done;
    if (work == ALREADY_COMPLETE) {
        CHECK_OK(copresent_event_wait(task.event, NO_TIME_LIMIT));
    }

    run(&task);
    CHECK_EQUAL((int)successors_run, 1);
    copresent_status expected = work == FAILING ? COPRESENT_DEVICE_ERROR : COPRESENT_OK;
    CHECK_STATUS(copresent_event_query(task.event), expected);
    pthread_join(opener, NULL);
    CHECK_OK(copresent_event_destroy(task.event));
    CHECK_OK(copresent_queue_destroy(queue));
}

static void check_each_team(runner *run, enum waiter waiter, enum work work) {
    /* With no team, libomp's taskwait can miss a dependent task that is being released. */
    int smallest = run == run_in_libomp && waiter == DEPENDENT_TASK ? 1 : 0;
    for (int team_size = smallest; team_size <= 2; team_size++) {
        check_detach(run, (struct detached_task){.team_size = team_size, .waiter = waiter}, work);
    }
}

static void check_each_kind_of_work(runner *run, enum waiter waiter) {
    check_each_team(run, waiter, HELD_BACK);
    check_each_team(run, waiter, ALREADY_COMPLETE);
    check_each_team(run, waiter, FAILING);
}

TEST(libomp_dependent_task) {
    check_each_kind_of_work(run_in_libomp, DEPENDENT_TASK);
}

TEST(libomp_taskwait) {
    check_each_kind_of_work(run_in_libomp, TASKWAIT);
}

TEST(libomp_barrier) {
    check_each_kind_of_work(run_in_libomp, BARRIER);
}

TEST(libgomp_dependent_task) {
    check_each_kind_of_work(run_in_libgomp, DEPENDENT_TASK);
}

TEST(libgomp_taskwait) {
    check_each_kind_of_work(run_in_libgomp, TASKWAIT);
}

/* libgomp alone sleeps for ever when another thread fulfils the last task before a barrier. */
TEST(libgomp_barrier) {
    check_each_kind_of_work(run_in_libgomp, BARRIER);
}

static void add_in_llvm_and_download(void) {
    llvm_openmp.add(PRESENT, array_a, BYTES, 100);
    download(array_b, device_address_of(array_a), BYTES);
}

TEST(llvm_kernel_follows_queued_openacc_kernel) {
    copresent_queue queue;
    struct detached_task task = {2, DEPENDENT_TASK, .then = add_in_llvm_and_download};
    enter_filled(array_a, 1);
    openacc.add(PRESENT, array_a, BYTES, 0);
    llvm_openmp.add(PRESENT, array_a, BYTES, 0);
    CHECK_OK(copresent_queue_from_acc(1, &queue));

    pthread_t opener = open_gate_later(close_gate(queue));
    openacc.add_async(array_a, BYTES, 10);
    CHECK_OK(copresent_event_record_queue(1, &task.event));
    run_in_libomp(&task);
    CHECK_VALUES(array_b, COUNT, 111);
    pthread_join(opener, NULL);
}
