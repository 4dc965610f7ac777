/* An OpenMP interop stream as a queue. For clang, on a GPU: LLVM's host devices have no streams. */
#include <omp.h>

#include "gate.h"

TEST(interop_stream_is_a_queue) {
    omp_interop_t interop = omp_interop_none;
#pragma omp interop init(targetsync : interop)

    copresent_queue queue;
    void *stream;
    int error = omp_irc_success;
    CHECK_OK(copresent_queue_from_interop(interop, &queue));
    CHECK_OK(copresent_queue_stream(queue, &stream));
    CHECK_EQUAL(stream, omp_get_interop_ptr(interop, omp_ipr_targetsync, &error));

    double *host = allocate_pinned(BYTES);
    enter_filled(host, 1);
    fill(host, COUNT, 100);
    gate closed = close_gate(queue);
    CHECK_OK(copresent_update_async(host, BYTES, COPRESENT_TO_HOST, queue));
    CHECK_HELD_BACK(queue);
    CHECK_VALUES(host, COUNT, 100);

    open_gate(closed);
    finish_queue(queue);
    CHECK_VALUES(host, COUNT, 1);
}
