/* copresent's C interface. */
#include "cuda.h"
#include "worker.h"

#include <copresent.h>
#include <stdatomic.h>
#include <unistd.h>

static void require(copresent_status status) {
    if (status != COPRESENT_OK) {
        char message[512];
        copresent_last_error(message, sizeof message);
        fail("%s: %s", copresent_status_name(status), message);
    }
}

static void start(void) {
    require(copresent_init());
}

static void *allocate(size_t bytes) {
    void *device;
    require(copresent_alloc(bytes, &device));
    return device;
}

static void release(void *device) {
    require(copresent_free(device));
}

static bool associate(void *host, void *device, size_t bytes) {
    require(copresent_associate(host, device, bytes));
    return true;
}

static bool disassociate(void *host) {
    require(copresent_disassociate(host));
    return true;
}

static void *device_address(void *host) {
    void *device = NULL;
    copresent_lookup(host, 1, &device);
    return device;
}

static void *host_address(void *device) {
    void *host = NULL;
    copresent_host_address(device, &host);
    return host;
}

static bool read_back(void *host, void *device, size_t bytes) {
    require(copresent_copy(host, device, bytes, COPRESENT_HOST, 0, COPRESENT_SYNC));
    return true;
}

static bool upload_block(void *device, double *cube, size_t edge, size_t width) {
    struct block_shape shape = block_shape(edge, width);
    require(copresent_copy_rect(device, cube, sizeof *cube, 3, shape.block, shape.origin,
                                shape.origin, shape.block, shape.cube, 0, COPRESENT_HOST,
                                COPRESENT_SYNC));
    return true;
}

static void create(double *data, size_t count) {
    require(copresent_enter(data, count * sizeof *data, 0));
}

static void destroy(double *data, size_t count) {
    require(copresent_exit(data, count * sizeof *data, 0));
}

const struct subject library = {
    .name = "library",
    .start = start,
    .allocate = allocate,
    .release = release,
    .associate = associate,
    .disassociate = disassociate,
    .device_address = device_address,
    .host_address = host_address,
    .read = read_back,
    .upload_block = upload_block,
    .create = create,
    .destroy = destroy,
};

/* ---- The least that any lookup in a shared library can cost ---- */

static ptrdiff_t only_offset;

static bool remember_offset(void *host, void *device, size_t bytes) {
    (void)bytes;
    only_offset = (char *)device - (char *)host;
    return true;
}

static bool forget_offset(void *host) {
    (void)host;
    only_offset = 0;
    return true;
}

static void *add_offset(void *host) {
    copresent_version();
    return only_offset ? (char *)host + only_offset : NULL;
}

const struct subject empty_call = {
    .name = "empty-call",
    .has_no_table = true,
    .allocate = allocate,
    .release = release,
    .associate = remember_offset,
    .disassociate = forget_offset,
    .device_address = add_offset,
};

/* ---- How soon the host learns that queued work is done ---- */

enum { FILL_WORDS = 64 << 20, IDLE_MICROSECONDS = 200 };

struct queued_fills {
    copresent_queue queue;
    void *stream;
    void *event;
    unsigned *words;
    size_t count;
};

/* Returns the time at which it began. */
static double enqueue_fills(const struct queued_fills *fills, unsigned value) {
    usleep(IDLE_MICROSECONDS);
    double start = now_ns();
    for (size_t i = 0; i < fills->count; i++) {
        CUDA(cuMemsetD32Async, fills->words, value, FILL_WORDS, fills->stream);
    }
    return start;
}

static double time_by_polling(const struct queued_fills *fills) {
    double start = enqueue_fills(fills, 0);
    CUDA(cuEventRecord, fills->event, fills->stream);
    int result;
    do {
        result = cuda_driver()->cuEventQuery(fills->event);
    } while (result == CUDA_NOT_READY);
    double elapsed = now_ns() - start;
    require_cuda("cuEventQuery", result);
    return elapsed;
}

static void note_time(copresent_status status, void *fired_at) {
    atomic_store((_Atomic double *)fired_at, now_ns());
    EXPECT(status == COPRESENT_OK);
}

static double time_by_hook(const struct queued_fills *fills, unsigned value, bool check_order) {
    _Atomic double fired_at = 0;
    copresent_event event;
    double start = enqueue_fills(fills, value);
    if (check_order) {
        CUDA(cuEventRecord, fills->event, fills->stream);
    }
    require(copresent_event_record(fills->queue, &event));
    require(copresent_event_on_complete(event, note_time, (void *)&fired_at));
    while (atomic_load(&fired_at) == 0) {
    }
    if (check_order) {
        CUDA(cuEventQuery, fills->event);
    }
    require(copresent_event_destroy(event));
    unsigned last;
    CUDA(cuMemcpyDtoH, &last, fills->words + FILL_WORDS - 1, sizeof last);
    EXPECT(last == value);
    return fired_at - start;
}

CASE(hook) {
    struct queued_fills fills = {.count = request->size};
    fills.words = driver.allocate(FILL_WORDS * sizeof *fills.words);
    require(copresent_queue_create(&fills.queue));
    require(copresent_queue_stream(fills.queue, &fills.stream));
    CUDA(cuEventCreate, &fills.event, CUDA_NO_TIMING);

    /* Untimed, because checking that the hook is not early takes one more event. */
    time_by_polling(&fills);
    time_by_hook(&fills, 1, true);
    for (int sample = 0; sample < request->samples; sample++) {
        report(POLL_TIME, time_by_polling(&fills));
        report(TIME, time_by_hook(&fills, sample + 2, false));
    }

    CUDA(cuEventDestroy, fills.event);
    require(copresent_queue_destroy(fills.queue));
    driver.release(fills.words);
}
