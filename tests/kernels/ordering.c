/* Launches among queued work. A gate holds the first piece back. */
#include "gate.h"
#include "support.h"

#define ACCUMULATE(kernel, sums, values, queue, ...)                                               \
    CHECK_OK(LAUNCH(kernel, "v(1)", COUNT, queue, COPRESENT_WRITES(sums, BYTES),                   \
                    COPRESENT_READS(values, BYTES), ##__VA_ARGS__))

TEST(a_launch_follows_both_models_queued_work) {
    void (*starts[])(uintptr_t, struct holder *) = {queue_kernel, defer_kernel};
    copresent_queue queues[] = {COPRESENT_SYNC, new_queue()};
    copresent_kernel kernel = KERNEL(add_amount);
    for (int round = 0; round < 4; round++) {
        ARRAY(values);
        enter(values, BYTES);
        starts[round / 2](gate_close(EXPECT_WAIT_MS), &(struct holder){.values = values});
        CHECK_OK(ADD_AMOUNT(kernel, "gv", values, COUNT, 1, queues[round % 2]));
        CHECK_OK(copresent_update(values, BYTES, COPRESENT_TO_HOST));
        CHECK_ADDED(values, GATED_AMOUNT + 1);
        gate_open();
        openacc.wait();
        llvm_openmp.wait();
        bring_back(values, BYTES);
    }
}

TEST(both_models_follow_a_queued_launch) {
    copresent_kernel gated = KERNEL(accumulate_after_gate);
    copresent_queue queue = new_queue();
    for (int index = 0; index < MODEL_COUNT; index++) {
        ARRAY(values);
        double sums[COUNT] = {0};
        enter(values, BYTES);
        enter(sums, BYTES);
        ACCUMULATE(gated, sums, values, queue, COPRESENT_ADDRESS(gate_close(EXPECT_WAIT_MS)));
        models[index]->add(TOFROM, values, BYTES, 5);
        gate_open();
        bring_back(sums, BYTES);
        bring_back(values, BYTES);
        CHECK_STALE(sums);
    }
}

TEST(readers_pass_each_other_and_a_writer_waits) {
    ARRAY(values);
    double first[COUNT] = {0}, second[COUNT] = {0};
    copresent_kernel gated = KERNEL(accumulate_after_gate), plain = KERNEL(accumulate);
    copresent_kernel writer = KERNEL(add_amount);
    copresent_queue queue = new_queue(), other = new_queue();
    enter(values, BYTES);
    enter(first, BYTES);
    enter(second, BYTES);
    ACCUMULATE(gated, first, values, queue, COPRESENT_ADDRESS(gate_close(EXPECT_NO_WAIT_MS)));
    ACCUMULATE(plain, second, values, other);
    CHECK_OK(copresent_queue_synchronize(other));
    CHECK_OK(ADD_AMOUNT(writer, "gv", values, COUNT, 5, other));
    usleep(1000 * EXPECT_WAIT_MS);
    CHECK(gate_open());
    bring_back(first, BYTES);
    bring_back(second, BYTES);
    bring_back(values, BYTES);
    CHECK_STALE(first);
    CHECK_STALE(second);
    CHECK_ADDED(values, 5);
}
