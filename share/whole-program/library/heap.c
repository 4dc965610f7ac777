/* malloc. Blocks come in four sizes for each doubling, and a freed one serves its size again. */

enum { HEAP_ALIGNMENT = 16, HEAP_GROWTH = 64 << 20, SIZE_CLASSES = 4 * 48 };

/* Lies before each block. */
struct block {
    size_t bytes; /* Or zero, before an aligned address inside another block. */
    struct block *link;
};

static struct {
    uint32_t lock;
    char *next, *end;
    struct block *freed[SIZE_CLASSES];
} heap;

/* Rounds up to the class's size. */
static int size_class(size_t *bytes) {
    int shift = *bytes <= 128 ? 4 : 61 - __builtin_clzl(*bytes - 1);
    size_t units = *bytes ? ((*bytes - 1) >> shift) + 1 : 1;
    *bytes = units << shift;
    return 4 * (shift - 4) + (int)units;
}

static struct block *cut_block(size_t bytes) {
    if (bytes > (size_t)(heap.end - heap.next)) {
        bool is_large = bytes > HEAP_GROWTH / 4;
        char *more = (char *)HOST(grow_heap, NUMBER(is_large ? bytes : HEAP_GROWTH));
        if (is_large || !more) {
            return (struct block *)more;
        }
        heap.next = more;
        heap.end = more + HEAP_GROWTH;
    }
    heap.next += bytes;
    return (struct block *)(heap.next - bytes);
}

void *malloc(size_t bytes) {
    struct block *block = NULL;
    if (bytes < (size_t)1 << 48) {
        struct block **freed = &heap.freed[size_class(&bytes)];
        lock_if_parallel(&heap.lock);
        if ((block = *freed)) {
            *freed = block->link;
        } else {
            block = cut_block(sizeof *block + bytes);
        }
        unlock_if_parallel(&heap.lock);
    }
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    block->bytes = bytes;
    return block + 1;
}

static struct block *block_of(void *memory) {
    struct block *block = (struct block *)memory - 1;
    return block->bytes ? block : block->link;
}

void free(void *memory) {
    if (memory) {
        struct block *block = block_of(memory), **freed = &heap.freed[size_class(&block->bytes)];
        lock_if_parallel(&heap.lock);
        block->link = *freed;
        *freed = block;
        unlock_if_parallel(&heap.lock);
    }
}

size_t malloc_usable_size(void *memory) {
    struct block *block = memory ? block_of(memory) : NULL;
    return block ? (size_t)((char *)(block + 1) + block->bytes - (char *)memory) : 0;
}

static size_t product(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *calloc(size_t count, size_t size) {
    void *memory = malloc(product(count, size));
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *realloc(void *memory, size_t bytes) {
    size_t room = malloc_usable_size(memory);
    if (memory && bytes == 0) {
        free(memory);
        return NULL;
    } else if (memory && bytes <= room) {
        return memory;
    }
    void *larger = malloc(bytes);
    if (larger && memory) {
        memcpy(larger, memory, room);
        free(memory);
    }
    return larger;
}

void *reallocarray(void *memory, size_t count, size_t size) {
    return realloc(memory, product(count, size));
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    char *memory = malloc(bytes + alignment < bytes ? SIZE_MAX : bytes + alignment);
    if (!memory || alignment <= HEAP_ALIGNMENT || (uintptr_t)memory % alignment == 0) {
        return memory;
    }
    struct block *aligned = (struct block *)(memory + alignment - (uintptr_t)memory % alignment);
    aligned[-1] = (struct block){0, block_of(memory)};
    return aligned;
}
ALSO(aligned_alloc, memalign)

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) {
        return EINVAL;
    }
    void *aligned = aligned_alloc(alignment, bytes);
    return aligned ? (*memory = aligned, 0) : ENOMEM;
}
