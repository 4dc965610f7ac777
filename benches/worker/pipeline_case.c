/* The FFT example, with and without a wait after each step. */
#include "pipeline.h"
#include "reference.h"
#include "worker.h"

static double time_run(struct pipeline *pipeline, int n, bool stepwise) {
    reference_fill(pipeline_input(pipeline), n);
    double start = now_ns();
    const double complex *transform = pipeline_run(pipeline, stepwise);
    double elapsed = now_ns() - start;
    EXPECT(reference_matches(transform, n));
    return elapsed;
}

CASE(pipeline) {
    int n = request->size;
    struct pipeline *pipeline = pipeline_create(n);
    time_run(pipeline, n, false);
    for (int sample = 0; sample < request->samples; sample++) {
        report(STEPWISE_TIME, time_run(pipeline, n, true));
        report(TIME, time_run(pipeline, n, false));
    }
    pipeline_destroy(pipeline);
}
