/* What the loader, on the host, and the library, on the device, tell each other. */
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include <copresent.h>

enum { WARP = 32, MAX_THREADS = 65536, CHARACTERS = 384, FIRST_CHARACTER = 128 };

/* Mapped before the program starts, with the lists and their strings behind it. */
struct startup {
    copresent_host_function host;
    int argc, status, threads;
    char **argv, **environment;
    uintptr_t streams[3]; /* See host_stream. */
    char *stacks;         /* On a GPU, main's and then each other thread's. */
    size_t main_stack_bytes, stack_bytes;
    unsigned short classes[CHARACTERS];
    int32_t lower[CHARACTERS], upper[CHARACTERS];
};

/* The device never follows these host pointers. They are inverted, or `--check` would warn. */
static inline void *host_stream(const struct startup *startup, int number) {
    return (void *)~startup->streams[number];
}

/* The device has the host call a function of its C library, with these for arguments. */
enum piece_kind {
    INTEGER_PIECE,
    REAL_PIECE,
    /* These three are sent. */
    INPUT_PIECE,
    FORMAT_PIECE,
    CHANGED_PIECE,
    /* These come back, like the last: a string unless it is empty, as many bytes as the result
     * says, and as many and a NUL. */
    TEXT_PIECE,
    COUNTED_PIECE,
    PRINTED_PIECE,
    /* These two are no arguments, but say what the result is. */
    TEXT_RESULT_PIECE,
    REAL_RESULT_PIECE,
};

struct piece {
    uint64_t kind, value, bytes;
};

/* Then come the pieces, the function's name, and the bytes that are sent. The answer has errno,
 * and the length and the bytes of each piece that comes back. All are padded to whole words. */
struct request {
    int32_t error, count;
    uint64_t name_bytes;
};

enum { MAX_PIECES = 64, MAX_OUTPUT_BYTES = 1 << 30 };

static inline size_t padded(size_t bytes) {
    return (bytes + 7) / 8 * 8;
}

static inline int is_sent(const struct piece *piece) {
    return piece->kind >= INPUT_PIECE && piece->kind <= CHANGED_PIECE;
}

static inline int comes_back(const struct piece *piece) {
    return piece->kind >= CHANGED_PIECE && piece->kind <= TEXT_RESULT_PIECE;
}

/* The program's threads. The first runs main, and the others wait for parallel regions. */
void copresent_run_main(struct startup *startup);
void copresent_run_worker(void);

/* What differs between the devices: library/gpu.c, or cpu.c beside the loader. */
void **copresent_platform_self(void); /* A word for each thread. */
void copresent_platform_fence(int reaches_host);
void copresent_platform_pause(unsigned round);
void copresent_platform_hire(int workers);
_Noreturn void copresent_platform_leave(void); /* Ends main's thread. */

#endif
