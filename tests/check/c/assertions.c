/* The calls with which a program checks itself. */
#include "cases.h"
#include "check_status.h"

static copresent_status if_faulty(copresent_status status) {
    return is_faulty ? status : COPRESENT_OK;
}

TEST(assert_present) {
    CHECK_OK(copresent_assert_present(NULL, 0));
    llvm_openmp.enter_if(!is_faulty, shared, BYTES);
    for (int i = 0; i < repeats; i++) {
        copresent_status status = copresent_assert_present(shared + i, 8); // @assert_present
        CHECK_STATUS(status, if_faulty(COPRESENT_ABSENT));
    }
    openacc.exit_if(!is_faulty, shared, BYTES);
}

TEST(assert_whole) {
    size_t bytes = is_faulty ? BYTES / 2 : BYTES;
    openacc.enter(TO, shared, bytes);
    copresent_status status = copresent_assert_present(shared, BYTES); // @assert_whole
    CHECK_STATUS(status, if_faulty(COPRESENT_PARTIAL));
    openacc.exit(DELETE, shared, bytes);
}

TEST(moved) {
    openacc.enter_if(!is_faulty, shared, BYTES);
    for (int i = 0; i < repeats; i++) {
        CHECK_OK(copresent_assert_no_transfers_begin());
        llvm_openmp.add(TOFROM, shared, BYTES, 1);
        copresent_status status = copresent_assert_no_transfers_end(); // @moved
        CHECK_STATUS(status, if_faulty(COPRESENT_FAULT));
    }
    openacc.exit_if(!is_faulty, shared, BYTES);
}

TEST(stretches_nest) {
    CHECK_OK(copresent_assert_no_transfers_begin());
    CHECK_OK(copresent_enter(shared, BYTES, COPRESENT_TO_DEVICE));
    CHECK_OK(copresent_assert_no_transfers_begin());
    add_in_every_model(shared);
    CHECK_OK(copresent_assert_no_transfers_end());
    CHECK_ERROR(copresent_assert_no_transfers_end(), COPRESENT_FAULT, "moved 512 bytes");
    CHECK_MESSAGE("to the device, by copresent_enter");
    CHECK_ERROR(copresent_assert_no_transfers_end(), COPRESENT_INVALID, "has no");
}

/* For --no-auto: the owner unmaps an array that is still shared. */
static void disagree(const struct model *owner) {
    owner->enter(TO, shared, BYTES);
    CHECK_OK(copresent_share(shared, BYTES)); // @disagreement
    CHECK_OK(copresent_verify());
    if (is_faulty) {
        owner->exit(DELETE, shared, BYTES);
    }
}

TEST_EACH_MODEL(verify) {
    disagree(model);
    CHECK_STATUS(copresent_verify(), if_faulty(COPRESENT_FAULT));
    if (is_faulty) {
        CHECK_MESSAGE("does not have it");
    }
    CHECK_OK(copresent_unshare(shared));
    CHECK_OK(copresent_verify());
}

TEST_EACH_MODEL(disagreement) {
    disagree(model);
    CHECK_OK(copresent_unshare(shared));
}
