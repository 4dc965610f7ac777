#include "worker.h"

void launch_on_allocatable(bool (*more)(struct stopwatch *), struct stopwatch *stopwatch,
                           double *launches);

CASE(allocatable) {
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    double launches;
    launch_on_allocatable(keep_going, &stopwatch, &launches);
    EXPECT(launches == stopwatch.calls);
}
