/* Small kernels on present data, where the cost is that of the launch. */
#include "worker.h"

#include <string.h>

static double arrays[ARRAYS][SMALL];

static void enter_zeros(const struct subject *subject) {
    memset(arrays, 0, sizeof arrays);
    for (int i = 0; i < ARRAYS; i++) {
        subject->create(arrays[i], SMALL);
        subject->update_device(arrays[i], SMALL);
    }
}

/* Every launch must have reached the device copy, and none the host's. */
static void check_and_exit(const struct subject *subject, size_t launches) {
    EXPECT(arrays[0][0] == 0);
    subject->update_host(arrays[0], SMALL);
    for (int i = 0; i < SMALL; i++) {
        EXPECT(arrays[0][i] == launches);
    }
    for (int i = 0; i < ARRAYS; i++) {
        subject->destroy(arrays[i], SMALL);
    }
}

CASE(eight_arrays) {
    enter_zeros(request->subject);
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        request->subject->eight_arrays(arrays);
    }
    check_and_exit(request->subject, stopwatch.calls);
}

CASE(four_scalars) {
    enter_zeros(request->subject);
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        request->subject->four_scalars(arrays[0]);
    }
    check_and_exit(request->subject, stopwatch.calls);
}

CASE(reduction) {
    enter_zeros(request->subject);
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    for (size_t launches = 1; keep_going(&stopwatch); launches++) {
        EXPECT(request->subject->reduction(arrays[0]) == launches * SMALL);
    }
    check_and_exit(request->subject, stopwatch.calls);
}

CASE(first_kernel) {
    enter_zeros(request->subject);
    request->subject->eight_arrays(arrays);
    check_and_exit(request->subject, 1);
}
