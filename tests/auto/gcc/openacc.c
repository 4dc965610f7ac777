/* OpenACC whose lists, flags or routines differ between GCC's releases. */
#include <openacc.h>

#include "release.h"

/* libgomp 12 has neither, so they are bound only when the program runs. */
void acc_memcpy_device(void *, void *, size_t) __attribute__((weak));
void acc_memcpy_device_async(void *, void *, size_t, int) __attribute__((weak));

TEST(small_member_sections_openacc) {
    ARRAY(in);
    ARRAY(out);
    struct two_pointers pair = {in, out};
#pragma acc parallel num_gangs(1) copyin(pair.in[0:FEW]) copyout(pair.out[0:FEW])
    for (int i = 0; i < FEW; i++) {
        pair.in[i] += 1;
        pair.out[i] = pair.in[i];
    }
    CHECK_STALE(in);
    CHECK_ADDED_TO(out, 0, FEW, 1);
}

/* An attach that follows another is not one that the program wrote, and needs no target. */
TEST(empty_member_section_comes_last) {
    ARRAY(in);
    ARRAY(out);
    struct two_pointers pair = {in, out};
    volatile int none = 0;
#pragma acc parallel num_gangs(1) copyin(pair.in[0:none]) copy(pair.out[0:COUNT])
    ADD_TO_EACH(pair.out, COUNT, 1)
#pragma acc parallel num_gangs(1) copy(pair.in[0:COUNT]) copyin(pair.out[0:none])
    ADD_TO_EACH(pair.in, COUNT, 2)
    CHECK_ADDED(in, 2);
    CHECK_ADDED(out, 1);
}

TEST(struct_of_one_pointer_openacc) {
    ARRAY(values);
    struct one_pointer box = {values};
#pragma acc enter data copyin(box)
#pragma acc enter data copyin(box.values[0:COUNT])
    llvm_openmp.add(PRESENT, values, BYTES, 1);
#pragma acc exit data copyout(box.values[0:COUNT])
    CHECK_PRESENT(&box);
#pragma acc exit data delete(box)
    CHECK_ABSENT(&box);

#pragma acc enter data copyin(box, box.values[0:COUNT])
#pragma acc exit data delete(box, box.values[0:COUNT])
    CHECK_ABSENT(&box);
    CHECK_ADDED(values, 1);
}

TEST(copies_within_the_device) {
    ARRAY(from);
    double to[COUNT] = {0};
    llvm_openmp.enter(TO, from, BYTES);
    llvm_openmp.enter(ALLOC, to, BYTES);
    llvm_openmp.add(PRESENT, from, BYTES, 1);
    acc_memcpy_device(acc_deviceptr(to), acc_deviceptr(from), BYTES / 2);
    acc_memcpy_device_async(acc_deviceptr(&to[COUNT / 2]), acc_deviceptr(&from[COUNT / 2]),
                            BYTES / 2, 1);
    llvm_openmp.exit(FROM, to, BYTES);
    llvm_openmp.exit(RELEASE, from, BYTES);
    CHECK_STALE(from);
    CHECK_ADDED(to, 1);
}

#if __GNUC__ >= 14
static void add_with_self(bool on_host, double *values, double amount) {
#pragma acc parallel loop self(on_host) present(values[0:COUNT])
    ADD_TO_EACH(values, COUNT, amount)
}

TEST(self_clause) {
    ARRAY(values);
    llvm_openmp.enter(TO, values, BYTES);
    add_with_self(true, values, 1);
    add_with_self(false, values, 5);
    CHECK_ADDED(values, 1);
    llvm_openmp.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 5);
}
#else
NEEDS_GCC(14, self_clause)
#endif
