/* Queued work is known by its bytes, also after they have changed hands. */
#include <openacc.h>

#include "check_status.h"
#include "gate.h"

/* Two arrays in one entry. */
static double halves[2][COUNT];

static void use_beside_queued_half(const struct model *openmp, int limit_ms, bool passes) {
    fill(halves[0]);
    fill(halves[1]);
    openacc.enter(TO, halves, sizeof halves);
    openmp->add(ALLOC, halves[1], BYTES, 0);
    queue_kernel(gate_close(limit_ms), &(struct holder){.values = halves[0]});
    openmp->add(ALLOC, halves[1], BYTES, 1);
    CHECK_EQUAL(gate_open(), passes);
    openmp->exit(FROM, halves, sizeof halves);
    CHECK_ADDED(halves[0], GATED_AMOUNT);
    CHECK_ADDED(halves[1], 1);
}

TEST_EACH_OPENMP(kernel_passes_queue_on_other_half) {
    use_beside_queued_half(openmp, EXPECT_NO_WAIT_MS, true);
}

TEST_EACH_OPENMP(order_by_entry_waits_for_other_half) {
    use_beside_queued_half(openmp, EXPECT_WAIT_MS, false);
}

/* Data this small is copied by the runtime, and never gets an entry. */
TEST_EACH_OPENMP(small_section_follows_download) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = values});
#pragma acc exit data copyout(values) async(1)
    openmp->add(TOFROM, values, 2 * sizeof *values, 1);
    gate_open();
    openacc.wait();
    CHECK_EQUAL(values[1], 1 + GATED_AMOUNT + 1);
}

TEST_EACH_OPENMP(workspace_keeps_its_work) {
    ARRAY(former);
    ARRAY(latter);
    void *workspace = acc_malloc(BYTES);
    acc_map_data(former, workspace, BYTES);
    queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = former});
    acc_unmap_data(former);
    acc_map_data(latter, workspace, BYTES);
    openmp->add(ALLOC, latter, BYTES, 1);
    gate_open();
    openacc.wait();
    openacc.update(FROM, latter, BYTES);
    CHECK_ADDED(latter, GATED_AMOUNT + 1);
}

/* The queue may have its block back at once, but a synchronous kernel must then follow it. */
TEST(block_reused_on_its_queue_keeps_its_work) {
    ARRAY(former);
    ARRAY(latter);
    openacc.enter(TO, former, BYTES);
    queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = former});
#pragma acc exit data copyout(former) async(1)
#pragma acc enter data create(latter) async(1)
#pragma acc parallel loop present(latter)
    for (int i = 0; i < COUNT; i++) {
        latter[i] = i + 1;
    }
    gate_open();
    openacc.wait();
    openacc.exit(FROM, latter, BYTES);
    CHECK_ADDED(former, GATED_AMOUNT);
    CHECK_ADDED(latter, 1);
}

TEST(plain_copy_follows_download_of_its_source) {
    ARRAY(values);
    ARRAY(seen);
    void *other;
    CHECK_OK(copresent_alloc(BYTES, &other));
    openacc.enter(TO, values, BYTES);
    queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = values});
#pragma acc update self(values) async(1)
    CHECK_OK(copresent_copy(other, values, BYTES, 0, COPRESENT_HOST, COPRESENT_SYNC));
    gate_open();
    CHECK_OK(copresent_copy(seen, other, BYTES, COPRESENT_HOST, 0, COPRESENT_SYNC));
    CHECK_ADDED(seen, GATED_AMOUNT);
}
