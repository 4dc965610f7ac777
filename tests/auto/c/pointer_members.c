/* A struct that one model maps, and a pointer member that another attaches. */
#include <openacc.h>

#include "models/cases.h"

#define HOLDER(name, values) struct holder name = {1, values, 2}

static double *pointer_on_device(const struct model *model, struct holder *holder) {
    struct holder copy;
    model->read_device(&copy, model->device_address(holder), sizeof copy);
    return copy.values;
}

/* Both models follow the attached pointer. Then each removes what the other mapped. */
static void use_and_remove(const struct model *owner, const struct model *attacher,
                           struct holder *holder, double *values) {
    owner->add_through(holder, BYTES, 1);
    attacher->add_through(holder, BYTES, 2);
    CHECK_STALE(values);
    owner->exit_member(holder, BYTES);
    CHECK_ADDED(values, 3);
    attacher->exit(FROM, holder, sizeof *holder);
    CHECK_EQUAL(holder->values, values);
    CHECK_ABSENT(holder);
    CHECK_ABSENT(values);
}

TEST_PAIRS(struct_then_member) {
    ARRAY(values);
    HOLDER(holder, values);
    first->enter(TO, &holder, sizeof holder);
    second->enter_member(&holder, BYTES);
    use_and_remove(first, second, &holder, values);
}

/* The member's data is there first, so the directive that attaches it creates nothing. */
TEST_PAIRS(data_then_struct) {
    ARRAY(values);
    HOLDER(holder, values);
    first->enter(TO, values, BYTES);
    second->enter(TO, &holder, sizeof holder);
    first->enter_member(&holder, BYTES);
    second->exit(RELEASE, values, BYTES);
    use_and_remove(second, first, &holder, values);
}

/* The member is named while its struct is absent, and attached by the kernel that names both. */
TEST_PAIRS(member_then_struct) {
    ARRAY(values);
    HOLDER(holder, values);
    first->enter_member(&holder, BYTES);
    second->enter(TO, &holder, sizeof holder);
    second->add_to_member(&holder, BYTES, 1);
    first->add_to_member(&holder, BYTES, 2);
    CHECK_STALE(values);
    second->exit(FROM, &holder, sizeof holder);
    first->exit_member(&holder, BYTES);
    CHECK_ADDED(values, 3);
    CHECK_EQUAL(holder.values, values);
}

TEST_PAIRS(kernel_maps_struct_of_present_member) {
    ARRAY(values);
    HOLDER(holder, values);
    first->enter(TO, values, BYTES);
    second->add_to_member(&holder, BYTES, 1);
    CHECK_EQUAL(holder.values, values);
    CHECK_STALE(values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST_PAIRS(attachment_survives_updates) {
    ARRAY(values);
    HOLDER(holder, values);
    first->enter(TO, &holder, sizeof holder);
    second->enter_member(&holder, BYTES);

    holder.before = 10;
    holder.after = 20;
    first->update(TO, &holder, sizeof holder);
    holder.before = 0;
    holder.after = 0;
    first->update(FROM, &holder, sizeof holder);
    CHECK_EQUAL(holder.before, 10);
    CHECK_EQUAL(holder.values, values);
    CHECK_EQUAL(holder.after, 20);
    use_and_remove(first, second, &holder, values);
}

TEST_PAIRS(attachments_are_counted) {
    ARRAY(values);
    HOLDER(holder, values);
    first->enter(TO, &holder, sizeof holder);
    first->enter_member(&holder, BYTES);
    second->enter_member(&holder, BYTES);
    const struct model *detacher = second->detaches_on_exit ? second : first;
    detacher->exit_member(&holder, BYTES);
    CHECK_EQUAL(pointer_on_device(first, &holder), first->device_address(values));
    detacher->exit_member(&holder, BYTES);
    CHECK_EQUAL(pointer_on_device(first, &holder), values);
    first->exit(RELEASE, &holder, sizeof holder);
}

TEST_PAIRS(struct_leaves_while_attached) {
    ARRAY(values);
    HOLDER(holder, values);
    first->enter(TO, &holder, sizeof holder);
    second->enter_member(&holder, BYTES);
    first->add_through(&holder, BYTES, 1);
    first->exit(FROM, &holder, sizeof holder);
    CHECK_ABSENT(&holder);
    CHECK_EQUAL(holder.values, values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST_EACH_OPENMP(attach_and_detach_clauses) {
    ARRAY(values);
    HOLDER(holder, values);
    openmp->enter(TO, &holder, sizeof holder);
    openmp->enter(TO, values, BYTES);
#pragma acc enter data attach(holder.values)
    acc_attach((void **)&holder.values);
#pragma acc exit data detach(holder.values)
    openmp->add_through(&holder, BYTES, 1);
    acc_detach((void **)&holder.values);
    CHECK_EQUAL(pointer_on_device(openmp, &holder), values);

    CHECK_STALE(values);
    openmp->exit(FROM, values, BYTES);
    openmp->exit(RELEASE, &holder, sizeof holder);
    CHECK_ADDED(values, 1);
}

TEST_EACH_OPENMP(detach_finalize_undoes_openmp) {
    ARRAY(values);
    HOLDER(holder, values);
    openmp->enter(TO, &holder, sizeof holder);
    openmp->enter_member(&holder, BYTES);
    openmp->enter_member(&holder, BYTES);
    acc_detach_finalize((void **)&holder.values);
    CHECK_EQUAL(pointer_on_device(openmp, &holder), values);
    CHECK_PRESENT(values);
    openacc.exit(DELETE, values, BYTES);
    openacc.exit(DELETE, &holder, sizeof holder);
}
