/* Device memory, association, lookup, holds and release by handle. */
#include <sys/mman.h>

#include "helpers.h"

TEST(alloc_and_free) {
    void *none = arena;
    CHECK_NO_EFFECT(copresent_alloc(0, &none));
    CHECK_EQUAL(none, NULL);
    CHECK_NO_EFFECT(copresent_free(NULL));

    double *device = allocate_device(BYTES);
    CHECK(statistics().bytes_in_use >= BYTES);
    CHECK_REFUSED(copresent_free(device + 1), COPRESENT_INVALID, address_text(device));
    CHECK_REFUSED(copresent_free(array_a), COPRESENT_ABSENT, address_text(array_a));

    CHECK_OK(copresent_associate(array_a, device + COUNT / 2, BYTES / 2));
    CHECK_REFUSED(copresent_free(device), COPRESENT_BUSY, address_text(array_a));
    CHECK_OK(copresent_disassociate(array_a));
    CHECK_OK(copresent_free(device));
    CHECK_REFUSED(copresent_free(device), COPRESENT_ABSENT, address_text(device));
    CHECK_EQUAL(statistics().bytes_in_use, 0);
}

TEST(impossible_sizes) {
    void *address = NULL;
    const size_t huge = (size_t)1 << 60;
    CHECK_REFUSED(copresent_alloc(huge, &address), COPRESENT_NO_MEMORY, "memory");
    CHECK_REFUSED(copresent_alloc(SIZE_MAX, &address), COPRESENT_NO_MEMORY, "memory");
    CHECK_REFUSED(copresent_host_alloc(huge, &address), COPRESENT_NO_MEMORY, "memory");
    CHECK_EQUAL(address, NULL);
}

TEST(associated_memory_serves_every_runtime) {
    fill(array_a, COUNT, 1);
    double *device = associate_filled(array_a, 100);
    CHECK_MAPPED(array_a, device);
    CHECK_MAPPED(array_a + COUNT - 1, device + COUNT - 1);
    CHECK_ABSENT(array_b);
    CHECK_EQUAL(entry_of(array_a).owner, COPRESENT_OWNER_CALLER);

    double expected = 100;
    FOR_EACH_MODEL(model) {
        model->add(TOFROM, array_a, BYTES, 1000);
        expected += 1000;
    }
    CHECK_OK(copresent_disassociate(array_a));
    CHECK_ABSENT(array_a);
    CHECK_VALUES(array_a, COUNT, 1);
    CHECK_DEVICE_VALUES(device, COUNT, expected);
    CHECK_OK(copresent_free(device));
}

TEST(association_conflicts) {
    double *device = associate_filled(array_a, 1);
    double *other = allocate_device(BYTES);
    CHECK_NO_EFFECT(copresent_associate(array_a, device, BYTES));
    CHECK_REFUSED(copresent_associate(array_a, other, BYTES), COPRESENT_CONFLICT,
                  address_text(array_a));
    CHECK_REFUSED(copresent_associate(array_a + 1, other, 8), COPRESENT_CONFLICT,
                  address_text(array_a));
    CHECK_REFUSED(copresent_associate(array_c, device + 1, 8), COPRESENT_CONFLICT,
                  address_text(array_a));
    CHECK_REFUSED(copresent_associate(array_c, other + 1, BYTES), COPRESENT_INVALID,
                  address_text(other + 1));
    CHECK_OK(copresent_free(other));
    remove_associated(array_a);
}

TEST(disassociation_is_checked) {
    double *device = associate_filled(array_a, 1);
    enter_filled(array_b, 1);
    CHECK_REFUSED(copresent_disassociate(array_a + 1), COPRESENT_INVALID, address_text(array_a));
    CHECK_REFUSED(copresent_disassociate(array_b), COPRESENT_INVALID, "associat");
    CHECK_OK(copresent_exit(array_b, BYTES, 0));

    CHECK_OK(copresent_enter(array_a, BYTES, 0));
    CHECK_REFUSED(copresent_disassociate(array_a), COPRESENT_BUSY, address_text(array_a));
    CHECK_OK(copresent_exit(array_a, BYTES, 0));
    CHECK_OK(copresent_share(array_a, BYTES));
    CHECK_REFUSED(copresent_disassociate(array_a), COPRESENT_BUSY, "share");
    CHECK_OK(copresent_unshare(array_a));

    copresent_region region;
    CHECK_OK(copresent_region_begin(&region));
    CHECK_OK(copresent_region_map(array_a, BYTES, COPRESENT_PRESENT));
    CHECK_REFUSED(copresent_disassociate(array_a), COPRESENT_BUSY, "region");
    CHECK_OK(copresent_region_end(region));

    CHECK_MAPPED(array_a, device);
    remove_associated(array_a);
    CHECK_REFUSED(copresent_disassociate(array_a), COPRESENT_ABSENT, address_text(array_a));
}

TEST(host_key_is_never_touched) {
    void *host = mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(host != MAP_FAILED);
    double *device = associate_filled(host, 1);
    CHECK_MAPPED(host, device);
    remove_associated(host);
    munmap(host, BYTES);
}

/* An application's own pool: blocks are keyed by their device address, and the pool regrows. */
TEST(pool_associates_blocks_with_themselves) {
    for (size_t blocks = 2; blocks <= 8; blocks *= 2) {
        double *pool = allocate_device(blocks * BYTES);
        for (double *block = pool; block < pool + blocks * COUNT; block += COUNT) {
            CHECK_OK(copresent_associate(block, block, BYTES));
        }
        for (double *block = pool; block < pool + blocks * COUNT; block += COUNT) {
            CHECK_MAPPED(block + 1, block + 1);
            fill_device(block, COUNT, 1);
            FOR_EACH_MODEL(model) {
                model->add(TOFROM, block, BYTES, 10);
                CHECK_DEVICE_VALUES(block, COUNT, 11);
                model->add(TOFROM, block, BYTES, -10);
            }
            CHECK_OK(copresent_disassociate(block));
        }
        CHECK_OK(copresent_free(pool));
    }
}

TEST(lookup_tells_inside_partial_and_absent_apart) {
    double *device = enter_filled(array_b, 1);
    void *found;
    CHECK_OK(copresent_lookup(array_b + 5, 10 * sizeof(double), &found));
    CHECK_EQUAL(found, device + 5);
    CHECK_OK(copresent_lookup((char *)array_c - 1, 1, &found));
    CHECK_EQUAL(found, (void *)((char *)device + BYTES - 1));

    found = NULL;
    CHECK_ERROR(copresent_lookup(array_a, BYTES, &found), COPRESENT_ABSENT, address_text(array_a));
    CHECK_ERROR(copresent_lookup(array_c, 0, &found), COPRESENT_ABSENT, address_text(array_c));
    CHECK_ERROR(copresent_lookup(array_a, BYTES + 1, &found), COPRESENT_PARTIAL,
                address_text(array_b));
    CHECK_STATUS(copresent_lookup(array_b, BYTES + 1, &found), COPRESENT_PARTIAL);
    CHECK_STATUS(copresent_lookup(arena, sizeof arena, &found), COPRESENT_PARTIAL);
    CHECK_ERROR(copresent_lookup(array_b, SIZE_MAX, &found), COPRESENT_INVALID, "overflow");
    CHECK_ERROR(copresent_host_address(device + COUNT, &found), COPRESENT_ABSENT,
                address_text(device + COUNT));
    CHECK_EQUAL(found, NULL);

    CHECK_OK(copresent_host_address(device + COUNT - 1, &found));
    CHECK_EQUAL(found, array_c - 1);
    CHECK_OK(copresent_exit(array_b, BYTES, 0));
    CHECK_ABSENT(array_b + 5);
    CHECK_STATUS(copresent_host_address(device, &found), COPRESENT_ABSENT);
}

TEST(holds_keep_an_entry) {
    double *entered = enter_filled(array_a, 1);
    associate_filled(array_b, 1);
    void *device;
    CHECK_REFUSED(copresent_hold(array_c, BYTES, &device), COPRESENT_ABSENT, address_text(array_c));
    CHECK_REFUSED(copresent_hold(array_b + 1, BYTES, &device), COPRESENT_PARTIAL,
                  address_text(array_b));

    CHECK_OK(copresent_hold(array_a, BYTES, &device));
    CHECK_OK(copresent_hold(array_a + 1, 8, &device));
    CHECK_EQUAL(device, entered + 1);
    CHECK_EQUAL(entry_of(array_a).hold_count, 2);
    CHECK_OK(copresent_unhold(array_a + 1));
    CHECK_REFUSED(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST), COPRESENT_BUSY, "held");
    CHECK_REFUSED(copresent_release(mapping_of(array_a), NULL), COPRESENT_BUSY, "held");
    CHECK_OK(copresent_unhold(array_a));
    CHECK_REFUSED(copresent_unhold(array_a), COPRESENT_ABSENT, "held");
    CHECK_OK(copresent_exit(array_a, BYTES, 0));

    CHECK_OK(copresent_hold(array_b, BYTES, &device));
    CHECK_REFUSED(copresent_disassociate(array_b), COPRESENT_BUSY, "held");
    CHECK_OK(copresent_unhold(array_b));
    remove_associated(array_b);
}

TEST(release_after_the_host_array_has_gone) {
    double *host = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(host != MAP_FAILED);
    double *borrowed = associate_filled(host, 5);
    copresent_mapping mapping = mapping_of(host + 1);
    munmap(host, BYTES);

    void *device = NULL;
    CHECK_OK(copresent_release(mapping, &device));
    CHECK_EQUAL(device, borrowed);
    CHECK_ABSENT(host);
    CHECK_DEVICE_VALUES(borrowed, COUNT, 5);
    CHECK_OK(copresent_free(borrowed));
    CHECK_REFUSED(copresent_release(mapping, &device), COPRESENT_BAD_HANDLE, "mapping");
}

TEST(release_overrides_counts_and_handles_go_stale) {
    enter_filled(array_a, 1);
    enter_filled(array_a, 1);
    CHECK_OK(copresent_share(array_a, BYTES));
    copresent_mapping first = mapping_of(array_a);
    CHECK_EQUAL(mapping_of(array_a + 1), first);

    void *device = arena;
    CHECK_OK(copresent_release(first, &device));
    CHECK_EQUAL(device, NULL);
    CHECK_ABSENT(array_a);
    CHECK_EQUAL(statistics().bytes_in_use, 0);
    CHECK_ERROR(copresent_mapping_of(array_a, &first), COPRESENT_ABSENT, address_text(array_a));

    enter_filled(array_a, 1);
    CHECK_REFUSED(copresent_release(first, NULL), COPRESENT_BAD_HANDLE, "mapping");
    CHECK_REFUSED(copresent_release(0, NULL), COPRESENT_BAD_HANDLE, "mapping");
    copresent_mapping second = mapping_of(array_a);
    CHECK_OK(copresent_exit(array_a, BYTES, 0));
    CHECK_REFUSED(copresent_release(second, NULL), COPRESENT_BAD_HANDLE, "mapping");
}
