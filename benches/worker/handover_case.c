/* An OpenACC kernel, then an OpenMP kernel, on an array that OpenACC holds. */
#include "worker.h"

static void add_one_in_openmp(double *data, size_t count, unsigned flags) {
    if (flags & BY_HAND) {
        EXPECT(openmp.associate(data, openacc.device_address(data), count * sizeof *data));
        openmp.add_one(data, count);
        EXPECT(openmp.disassociate(data));
    } else if (flags & THROUGH_HOST) {
        openacc.update_host(data, count);
        openmp.add_one(data, count);
        openacc.update_device(data, count);
    } else {
        openmp.add_one(data, count);
    }
}

CASE(handover) {
    size_t count = request->size / sizeof(double);
    double *data = host_buffer(request->size, false);
    data[0] = -1;
    openacc.create(data, count);
    openacc.write_ramp(data, count, 0);

    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        openacc.add_one(data, count);
        add_one_in_openmp(data, count, request->flags);
    }

    EXPECT(openacc.holds_ramp(data, count, 2.0 * stopwatch.calls));
    EXPECT(request->flags & THROUGH_HOST || data[0] == -1);
    openacc.destroy(data, count);
}
