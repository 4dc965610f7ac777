/* Calls the host's C library for the device. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "loader.h"

/* Both conventions fill the two kinds of register apart, and then words of the stack. */
#ifdef __x86_64__
enum { INTEGER_REGISTERS = 6 };
#else
enum { INTEGER_REGISTERS = 8 };
#endif
enum { REAL_REGISTERS = 8 };

struct arguments {
    uint64_t words[MAX_PIECES + 8];
    double reals[REAL_REGISTERS];
    int integers, stacked, real_count;
};

static void add_argument(struct arguments *all, uint64_t value, int is_real) {
    if (is_real && all->real_count < REAL_REGISTERS) {
        memcpy(&all->reals[all->real_count++], &value, sizeof value);
    } else if (!is_real && all->integers < INTEGER_REGISTERS) {
        all->words[all->integers++] = value;
    } else {
        all->words[INTEGER_REGISTERS + all->stacked++] = value;
    }
}

#define EIGHT(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7]
#define THREE_EIGHTS(a) EIGHT(a), EIGHT((a) + 8), EIGHT((a) + 16)
#define CALL(type, function, all)                                                                  \
    ((type (*)(double, ...))(function))(EIGHT((all).reals), THREE_EIGHTS((all).words),             \
                                        THREE_EIGHTS((all).words + 24),                            \
                                        THREE_EIGHTS((all).words + 48))

/* Null if the device is full. */
static void *grow_heap(size_t bytes) {
    void *memory = NULL;
    copresent_alloc(bytes, &memory);
    return memory;
}

/* For a text that has no NUL. */
#define REAL_READER(type, convert)                                                                 \
    static type read_##type(const char *text, size_t length, size_t *used) {                       \
        char *copy = strndup(text, length), *end;                                                  \
        type real = convert(copy, &end);                                                           \
        *used = (size_t)(end - copy);                                                              \
        free(copy);                                                                                \
        return real;                                                                               \
    }
REAL_READER(double, strtod)
REAL_READER(float, strtof)

static void *function_named(const char *name) {
#define OURS(function) strcmp(name, #function) == 0 ? (void *)function :
    return OURS(grow_heap) OURS(refuse) OURS(read_double) OURS(read_float)
        dlsym(RTLD_DEFAULT, name);
}

/* Nothing says how much a `%s` or a sprintf will write, so it gets pages that cost only if used. */
static char *room_for_piece(int position) {
    static char *rooms[MAX_PIECES];
    if (!rooms[position]) {
        rooms[position] = mmap(NULL, MAX_OUTPUT_BYTES, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    if (rooms[position] == MAP_FAILED) {
        refuse("the host has no addresses left for the program's text", "raise `ulimit -v`");
    }
    rooms[position][0] = '\0';
    return rooms[position];
}

/* The device's long double is a double. */
static void shorten_reals(char *format) {
    while ((format = strchr(format, '%'))) {
        format += 1 + strspn(format + 1, "0123456789.*#+-' ");
        if (format[0] == 'L' && format[1] && strchr("aAeEfFgG", format[1])) {
            *format = 'l';
        }
        format += *format != '\0';
    }
}

static size_t bytes_to_return(const struct piece *piece, const char *data, int count) {
    size_t bytes = 0;
    if (piece->kind == CHANGED_PIECE) {
        bytes = piece->bytes;
    } else if (piece->kind == COUNTED_PIECE || piece->kind == PRINTED_PIECE) {
        bytes = count < 0 ? 0 : (size_t)count + (piece->kind == PRINTED_PIECE);
    } else if (data && (*data || piece->kind == TEXT_RESULT_PIECE)) {
        bytes = strlen(data) + 1;
    }
    return bytes < piece->bytes ? bytes : piece->bytes;
}

static void answer(copresent_host_call *call, const void *data, size_t bytes) {
    static char *buffer;
    static size_t room;
    size_t needed = call->output_bytes + padded(bytes);
    if (needed > room && !(buffer = realloc(buffer, room = 2 * needed))) {
        refuse("the host is out of memory", "read or print less at a time");
    }
    memcpy(buffer + call->output_bytes, data, bytes);
    call->output = buffer;
    call->output_bytes = needed;
}

int32_t serve_request(copresent_host_call *call, void *user) {
    const struct request *request = call->input;
    const struct piece *pieces = (const struct piece *)(request + 1);
    char *next = (char *)(pieces + request->count), *data[MAX_PIECES] = {0};
    void *function = function_named(next);
    struct arguments arguments = {0};
    int has_real_result = 0;
    next += padded(request->name_bytes);
    for (int i = 0; i < request->count; i++) {
        const struct piece *piece = &pieces[i];
        if (piece->kind >= TEXT_RESULT_PIECE) {
            has_real_result = piece->kind == REAL_RESULT_PIECE;
            continue;
        } else if (is_sent(piece)) {
            data[i] = next;
            next += padded(piece->bytes);
        } else if (comes_back(piece)) {
            data[i] = room_for_piece(i);
        }
        if (piece->kind == FORMAT_PIECE) {
            shorten_reals(data[i]);
        }
        add_argument(&arguments, data[i] ? (uintptr_t)data[i] : piece->value,
                     piece->kind == REAL_PIECE);
    }
    if (!function) {
        return COPRESENT_ABSENT;
    }

    errno = request->error;
    if (has_real_result) {
        memcpy(&call->result, &(double){CALL(double, function, arguments)}, sizeof(double));
    } else {
        call->result = CALL(int64_t, function, arguments);
    }
    answer(call, &(int64_t){errno}, sizeof(int64_t));

    const int64_t result = call->result;
    for (int i = 0; i < request->count; i++) {
        if (comes_back(&pieces[i])) {
            const char *from = pieces[i].kind == TEXT_RESULT_PIECE ? (char *)result : data[i];
            size_t bytes = bytes_to_return(&pieces[i], from, (int)result);
            answer(call, &bytes, sizeof bytes);
            answer(call, from ? from : "", bytes);
            /* A function that returns one of its buffers gives the device its own. */
            call->result =
                from && result == (int64_t)from ? (int64_t)pieces[i].value : call->result;
        }
    }
    (void)user;
    return COPRESENT_OK;
}
