/* OpenACC runs on the host here. Each list of queues is too long for the registers, and GCC passes
 * it backwards. */
#include <unistd.h>

#include "check.h"

TEST(pages_are_large) {
    CHECK_EQUAL(sysconf(_SC_PAGESIZE), 65536);
}

TEST(launch_tags_arrive) {
    volatile int gangs = 3, queue = 1 << 20;
    int value = 1;
#pragma acc parallel copy(value) num_gangs(gangs) async(queue) wait(1, 2, 3, 4, 5, 6, 7, 8, 9)
    value = 2;
#pragma acc wait
    CHECK_EQUAL(value, 2);
}

TEST(last_wait_of_a_kernel_arrives) {
    volatile int bad = -77;
    int value = 1;
#pragma acc parallel copy(value) num_gangs(2) wait(bad, 1, 2, 3, 4, 5, 6, 7, 8, 9)
    value = 2;
}

TEST(last_wait_of_an_update_arrives) {
    volatile int bad = -77;
    static int value;
#pragma acc update self(value) wait(bad, 1, 2, 3, 4, 5, 6, 7, 8, 9)
    (void)value;
}

int main(int argc, char **argv) {
    return run_named_test(argc, argv);
}
