/* Without the automatic mode, each runtime keeps a table of its own. */
#include <openacc.h>

#include "fake_runtime.h"

TEST(nothing_is_shared_unasked) {
    CHECK_OK(copresent_init());
    fill(array_a, COUNT, 1);
    openacc.enter(TO, array_a, BYTES);
    CHECK(!llvm_openmp.is_present(array_a));
    CHECK_EQUAL(statistics().live_mappings, 0);

    CHECK_OK(copresent_share(array_a, BYTES));
    CHECK_EQUAL(entry_of(array_a).owner, COPRESENT_OWNER_RUNTIME);
    CHECK_OK(copresent_unshare(array_a));
    CHECK(!llvm_openmp.is_present(array_a));
    CHECK_EQUAL(statistics().bytes_to_device + statistics().bytes_in_use, 0);
    openacc.exit(RELEASE, array_a, BYTES);
}

TEST(two_copies_are_a_conflict) {
    openacc.enter(ALLOC, array_a, BYTES);
    llvm_openmp.enter(ALLOC, array_a, BYTES);
    CHECK_REFUSED(copresent_share(array_a, BYTES), COPRESENT_CONFLICT, "libgomp");
    CHECK_MESSAGE("libomptarget");
    CHECK_REFUSED(copresent_enter(array_a, BYTES, 0), COPRESENT_CONFLICT, address_text(array_a));
    llvm_openmp.exit(RELEASE, array_a, BYTES);
    openacc.exit(RELEASE, array_a, BYTES);
}

/* Neither end of the range is present, and LLVM would accept the association. */
TEST(range_around_a_runtimes_mapping) {
    double *spare = allocate_device(3 * BYTES);
    FOR_EACH_MODEL(owner) {
        owner->enter(ALLOC, array_b, BYTES);
        CHECK_REFUSED(copresent_associate(arena, spare, 3 * BYTES), COPRESENT_PARTIAL,
                      address_text(arena));
        owner->exit(RELEASE, array_b, BYTES);
    }
    CHECK_OK(copresent_free(spare));
}

TEST(last_share_of_an_entry_in_use) {
    void *device;
    llvm_openmp.enter(ALLOC, array_a, BYTES);
    CHECK_OK(copresent_share(array_a, BYTES));
    CHECK_OK(copresent_hold(array_a, BYTES, &device));
    CHECK_REFUSED(copresent_unshare(array_a), COPRESENT_BUSY, "held");
    CHECK_OK(copresent_unhold(array_a));

    CHECK_OK(copresent_shutdown());
    CHECK(!openacc.is_present(array_a));
    CHECK_EQUAL(llvm_openmp.device_address(array_a), device);
    llvm_openmp.exit(RELEASE, array_a, BYTES);
}

TEST(refused_share_leaves_the_owner_alone) {
    static struct fake_runtime fake = {.name = "stubborn"};
    CHECK_OK(fake_register(&fake));
    FOR_EACH_MODEL(owner) {
        owner->enter(ALLOC, array_a, BYTES);
        fake.refuse_associate_in = 1;
        CHECK_REFUSED(copresent_share(array_a, BYTES), COPRESENT_RUNTIME_ERROR, fake.name);

        CHECK_OK(copresent_share(array_a, BYTES));
        fake.refuse_disassociate_in = 1;
        CHECK_REFUSED(copresent_unshare(array_a), COPRESENT_RUNTIME_ERROR, fake.name);
        CHECK_OK(copresent_unshare(array_a));
        owner->exit(RELEASE, array_a, BYTES);
        CHECK_ABSENT(array_a);
    }
}

TEST(another_allocators_memory_is_borrowed) {
    double *device = acc_malloc(BYTES);
    fill_device(device, COUNT, 1);
    CHECK_OK(copresent_associate(array_a, device, BYTES));
    llvm_openmp.add(PRESENT, array_a, BYTES, 10);
    CHECK_OK(copresent_shutdown());

    CHECK_REFUSED(copresent_free(device), COPRESENT_ABSENT, address_text(device));
    CHECK_DEVICE_VALUES(device, COUNT, 11);
    acc_free(device);
}
