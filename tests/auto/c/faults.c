/* Faults that end the program. Each case returns, and so fails, if its fault goes unnoticed. */
#include <openacc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "models/cases.h"

TEST_EACH_MODEL(present_clause_of_absent_data) {
    ARRAY(values);
    model_other_than(model)->enter(TO, values, BYTES);
    model_other_than(model)->exit(RELEASE, values, BYTES);
    model->add(PRESENT, values, BYTES, 1);
}

TEST_EACH_MODEL(enter_extends_entry) {
    ARRAY(values);
    model_other_than(model)->enter(TO, values, BYTES / 2);
    model->enter(TO, values, BYTES);
}

TEST_EACH_MODEL(kernel_spans_two_entries) {
    ARRAY(values);
    model->enter(TO, values, BYTES / 2);
    model_other_than(model)->enter(TO, &values[COUNT / 2], BYTES / 2);
    model->add(TOFROM, values, BYTES, 1);
}

TEST_EACH_MODEL(update_extends_entry) {
    ARRAY(values);
    model_other_than(model)->enter(TO, values, BYTES / 2);
    model->update(FROM, values, BYTES);
}

TEST(openacc_update_of_absent_data) {
    ARRAY(values);
#pragma acc update self(values)
}

TEST(host_data_of_absent_data) {
    ARRAY(values);
    openacc.device_address(values);
}

TEST(present_clause_of_device_address) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    openacc.add(PRESENT, openacc.device_address(values), BYTES, 1);
}

TEST_EACH_MODEL(section_runs_off_its_pages) {
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK_EQUAL(mprotect(pages + page, page, PROT_NONE), 0);
    model->enter(TO, pages, 2 * page);
}

TEST(map_data_over_openmp_data) {
    ARRAY(values);
    llvm_openmp.enter(TO, values, BYTES / 2);
    acc_map_data(values, acc_malloc(BYTES), BYTES);
}

/* The compilers' entry points, called as a later compiler might call them. */
void GOACC_enter_data(int flags, size_t count, void **hosts, size_t *sizes, unsigned short *kinds,
                      int async, int wait_count, ...);
void GOACC_data_start(int flags, size_t count, void **hosts, size_t *sizes, unsigned short *kinds);
void GOMP_target_enter_exit_data(int device, size_t count, void **hosts, size_t *sizes,
                                 unsigned short *kinds, unsigned flags, void **depend);

enum { DEFAULT_FLAGS = -1, DEFAULT_DEVICE = -1, UNKNOWN_KIND = 0x2f };

static double data[COUNT];
static void *hosts[] = {data};
static size_t sizes[] = {BYTES};
static unsigned short kinds[] = {UNKNOWN_KIND};

TEST(unknown_kind_in_enter_data) {
    GOACC_enter_data(DEFAULT_FLAGS, 1, hosts, sizes, kinds, acc_async_sync, 0);
}

TEST(unknown_kind_in_data_region) {
    GOACC_data_start(DEFAULT_FLAGS, 1, hosts, sizes, kinds);
}

TEST(unknown_kind_in_gcc_openmp) {
    GOMP_target_enter_exit_data(DEFAULT_DEVICE, 1, hosts, sizes, kinds, 0, NULL);
}
