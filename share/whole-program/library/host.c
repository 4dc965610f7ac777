/* Calls of the host's C library, which ../requests.c serves. */
#define COPRESENT_FENCE_() copresent_platform_fence(true)
#include <copresent_host_call.h>

int *__errno_location(void) {
    return &self()->error;
}

static inline struct piece buffer_piece(enum piece_kind kind, const void *data, size_t bytes) {
    return (struct piece){data ? kind : INTEGER_PIECE, (uintptr_t)data, bytes};
}

static inline struct piece text_piece(enum piece_kind kind, const char *text) {
    return buffer_piece(kind, text, text ? strlen(text) + 1 : 0);
}

/* Also for a stream, which is the host's pointer. */
#define NUMBER(value) ((struct piece){INTEGER_PIECE, (uint64_t)(value), 0})
#define STRING(text) text_piece(INPUT_PIECE, text)
#define INPUT(pointer) buffer_piece(INPUT_PIECE, pointer, sizeof *(pointer))
#define CHANGED(pointer) buffer_piece(CHANGED_PIECE, pointer, sizeof *(pointer))
#define TEXT_RESULT(array) buffer_piece(TEXT_RESULT_PIECE, array, sizeof(array) - 1)

static inline size_t within_output_limit(size_t bytes) {
    return bytes < MAX_OUTPUT_BYTES ? bytes : MAX_OUTPUT_BYTES;
}

__attribute__((noinline)) static void put(copresent_call_ *call, const void *data, size_t bytes) {
    copresent_put_(call, data, bytes);
}

__attribute__((noinline)) static void get(copresent_call_ *call, void *data, size_t bytes) {
    copresent_get_(call, data, bytes);
}

__attribute__((noinline)) static int64_t call_host(const char *name, int count,
                                                   const struct piece *pieces) {
    flush_characters();
    struct request request = {errno, count, strlen(name) + 1};
    size_t bytes = sizeof request + count * sizeof *pieces + padded(request.name_bytes);
    for (int i = 0; i < count; i++) {
        bytes += is_sent(&pieces[i]) ? padded(pieces[i].bytes) : 0;
    }
    copresent_call_ call;
    copresent_open_(&call, startup->host, bytes, 0);
    put(&call, &request, sizeof request);
    put(&call, pieces, count * sizeof *pieces);
    put(&call, name, request.name_bytes);
    for (int i = 0; i < count; i++) {
        if (is_sent(&pieces[i])) {
            put(&call, (const void *)pieces[i].value, pieces[i].bytes);
        }
    }
    copresent_exchange_(&call);

    int64_t result = call.slot->result, error = 0;
    get(&call, &error, sizeof error);
    for (int i = 0; i < count; i++) {
        if (comes_back(&pieces[i])) {
            bytes = 0;
            get(&call, &bytes, sizeof bytes);
            get(&call, (void *)pieces[i].value, bytes);
        }
    }
    if (copresent_close_(&call) != COPRESENT_OK) {
        __builtin_trap();
    }
    errno = (int)error;
    return result;
}

#define HOST(name, ...)                                                                            \
    call_host(#name, COUNT_OF(((struct piece[]){__VA_ARGS__})), (struct piece[]){__VA_ARGS__})

/* Defines a function as the host's, given these pieces. */
#define FORWARD(result, name, parameters, ...)                                                     \
    result name parameters { return (result)HOST(name, __VA_ARGS__); }
#define FORWARD_VOID(name, parameters, ...)                                                        \
    void name parameters { HOST(name, __VA_ARGS__); }
#define FORWARD_LAST(name, parameters, ...)                                                        \
    _Noreturn void name parameters { HOST(name, __VA_ARGS__), __builtin_trap(); }
#define NOTHING NUMBER(0)

static FORWARD_LAST(refuse, (const char *what, const char *advice), STRING(what), STRING(advice))
