/* GCC's OpenACC beside the code in the library that VENDOR names. Nothing is registered. */
#include <openacc.h>
#include <pthread.h>

#include "check_status.h"
#include "vendor.h"

#define VENDOR vendor_in("VENDOR")

static double array[COUNT] = {1};

static void add(double *x, int count, double amount) {
#pragma acc parallel loop present(x[0 : count])
    for (int i = 0; i < count; i++) {
        x[i] += amount;
    }
}

static void work_on_our_data(double *x) {
    const double before = x[0];
#pragma acc data copy(x[0 : COUNT])
    {
        add(x, COUNT, 10);
        VENDOR->add(x, 100);
        CHECK_EQUAL(x[0], before);
    }
    CHECK_EQUAL(x[0], before + 110);
    CHECK(!VENDOR->device_address(x));
}

static void work_on_vendors_data(double *x) {
    const double before = x[0];
    VENDOR->enter(x);
    add(x, COUNT, 10);
    VENDOR->add(x, 100);
    CHECK_EQUAL(x[0], before);
    VENDOR->copy_out(x);
    CHECK_EQUAL(x[0], before + 110);
    CHECK(!acc_is_present(x, BYTES));
}

TEST(vendor_finds_our_data) {
    work_on_our_data(array);
}

TEST(we_find_the_vendors_data) {
    work_on_vendors_data(array);
    work_on_vendors_data(array);
    work_on_our_data(array);
}

TEST(update_copies_the_vendors_data) {
    VENDOR->enter(array);
    VENDOR->add(array, 100);
#pragma acc update self(array[0 : 1])
    CHECK_EQUAL(array[0], 101);
    CHECK_EQUAL(array[1], 0);
    VENDOR->copy_out(array);
}

TEST(vendors_extent_is_known) {
    void *device;
    VENDOR->enter(array);
    CHECK_OK(copresent_lookup(array, BYTES, &device));
    CHECK_EQUAL(device, VENDOR->device_address(array));
#pragma acc data copy(array[0 : 8])
    add(array, COUNT, 10);
    CHECK_OK(copresent_verify());
    VENDOR->copy_out(array);
    CHECK_EQUAL(array[COUNT - 1], 10);
    CHECK_STATUS(copresent_lookup(array, BYTES, &device), COPRESENT_ABSENT);
}

TEST(padding_is_not_taken_for_data) {
    static struct record records[2] = {{1, 2, 3}};
    void *device;
    VENDOR->enter_members(records);
    CHECK_OK(copresent_lookup(&records[0].last, sizeof(double), &device));
    CHECK_EQUAL(device, VENDOR->device_address(&records[0].last));
    CHECK_STATUS(copresent_lookup(&records[1], 1, &device), COPRESENT_ABSENT);
}

/* Both sides call acc_copyin and acc_copyout here. */
TEST(each_side_keeps_its_routines) {
    static double ours[COUNT] = {2};
    acc_copyin(ours, BYTES);
    VENDOR->enter(array);
    CHECK_EQUAL(VENDOR->device_address(ours), acc_deviceptr(ours));
    VENDOR->add(ours, 100);
    VENDOR->add(array, 100);
    VENDOR->copy_out(array);
    acc_copyout(ours, BYTES);
    CHECK_EQUAL(array[0], 101);
    CHECK_EQUAL(ours[0], 102);
}

TEST(sharing_by_hand_still_works) {
#pragma acc data copy(array)
    {
        VENDOR->associate(array, acc_deviceptr(array));
        VENDOR->add(array, 100);
        VENDOR->disassociate(array);
    }
    VENDOR->enter(array);
    acc_map_data(array, VENDOR->device_address(array), BYTES);
    add(array, COUNT, 10);
    acc_unmap_data(array);
    CHECK_EQUAL(array[0], 101);
    VENDOR->copy_out(array);
    CHECK_EQUAL(array[0], 111);
}

TEST(vendor_follows_a_choice_of_device) {
    VENDOR->device_address(array);
    CHECK_OK(copresent_set_device(1));
    work_on_our_data(array);
    work_on_vendors_data(array);
}

static void *work_on_own_array(void *x) {
    for (int round = 0; round < 200; round++) {
        work_on_our_data(x);
        work_on_vendors_data(x);
    }
    return NULL;
}

TEST(threads_map_on_both_sides) {
    static double arrays[4][COUNT];
    pthread_t threads[COUNT_OF(arrays)];
    work_on_our_data(array);
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work_on_own_array, arrays[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        pthread_join(threads[i], NULL);
    }
}

TEST(vendor_unmaps_what_we_have_entered) {
    VENDOR->enter(array);
#pragma acc enter data copyin(array)
    VENDOR->copy_out(array);
#pragma acc exit data copyout(array)
}

static int lend(void *user, const void *host, void *device, size_t bytes, int number) {
    VENDOR->associate((double *)host, device);
    return 0;
}

static int withdraw(void *user, const void *host, int number) {
    VENDOR->disassociate((double *)host);
    return 0;
}

TEST(registration_takes_the_bridges_place) {
    static double theirs[COUNT];
    copresent_runtime runtime;
    const copresent_runtime_info info = {
        .struct_size = sizeof info, .name = "vendor", .associate = lend, .disassociate = withdraw};
    VENDOR->enter(theirs);
#pragma acc data copy(array)
    {
        CHECK_OK(copresent_register_runtime(&info, &runtime));
        VENDOR->add(array, 100);
        CHECK_EQUAL(array[0], 1);
    }
    CHECK_EQUAL(array[0], 101);
    CHECK(!VENDOR->device_address(array));
    VENDOR->copy_out(theirs);
}

TEST(tables_stay_separate) {
#pragma acc data copyin(array)
    {
        add(array, COUNT, 10);
        VENDOR->add(array, 100);
        CHECK_EQUAL(array[0], 101);
    }
}

/* No directive of ours runs here. */
TEST(two_vendors_find_each_others_data) {
    const struct vendor *vendors[] = {VENDOR, vendor_in("OTHER_VENDOR")};
    for (int owner = 0; owner < 2; owner++) {
        array[0] = 1;
        vendors[owner]->enter(array);
        vendors[!owner]->add(array, 100);
        CHECK_EQUAL(array[0], 1);
        vendors[owner]->copy_out(array);
        CHECK_EQUAL(array[0], 101);
        CHECK(!vendors[!owner]->device_address(array));
    }
}

int main(int argc, char **argv) {
    return run_named_test(argc, argv);
}
