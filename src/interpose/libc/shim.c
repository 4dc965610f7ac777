/* Preloaded for the checks, and on a GPU: tells libcopresent when host memory goes away. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

void copresent_check_freed(void *caller, uintptr_t address, size_t bytes, bool is_realloc);
void copresent_check_replaced(uintptr_t address, size_t bytes);

/* Tells libcopresent that it will hear. */
const char copresent_libc_shim = 0;

/* The definition that ours hides. dlsym may itself free memory; that is then leaked. */
static void *next(const char *name, void **cache) {
    static _Thread_local bool is_looking __attribute__((tls_model("initial-exec")));
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (function == NULL && !is_looking) {
        is_looking = true;
        function = dlsym(RTLD_NEXT, name);
        is_looking = false;
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *cache;                                                                        \
        (__typeof__(name) *)next(#name, &cache);                                                   \
    })

void free(void *memory) {
    __typeof__(free) *next_free = NEXT(free);
    if (memory != NULL && next_free != NULL) {
        copresent_check_freed(__builtin_return_address(0), (uintptr_t)memory,
                              malloc_usable_size(memory), false);
        next_free(memory);
    }
}

/* Whether the block will move is chance, so a mapped one is a fault either way. */
void *realloc(void *memory, size_t bytes) {
    if (memory != NULL) {
        copresent_check_freed(__builtin_return_address(0), (uintptr_t)memory,
                              malloc_usable_size(memory), true);
    }
    return NEXT(realloc)(memory, bytes);
}

int munmap(void *memory, size_t bytes) {
    copresent_check_freed(__builtin_return_address(0), (uintptr_t)memory, bytes, false);
    return NEXT(munmap)(memory, bytes);
}

/* These may put other pages at an address that stays in use. */

void *mremap(void *memory, size_t old_bytes, size_t bytes, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *place = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    copresent_check_replaced((uintptr_t)memory, old_bytes);
    copresent_check_replaced((uintptr_t)place, flags & MREMAP_FIXED ? bytes : 0);
    return NEXT(mremap)(memory, old_bytes, bytes, flags, place);
}

int madvise(void *memory, size_t bytes, int advice) {
    enum { DONTNEED_LOCKED = 24 };
    bool drops_pages = advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE ||
                       advice == DONTNEED_LOCKED;
    copresent_check_replaced((uintptr_t)memory, drops_pages ? bytes : 0);
    return NEXT(madvise)(memory, bytes, advice);
}

void *mmap(void *place, size_t bytes, int access, int flags, int file, off_t offset) {
    copresent_check_replaced((uintptr_t)place, flags & MAP_FIXED ? bytes : 0);
    return NEXT(mmap)(place, bytes, access, flags, file, offset);
}

__typeof__(mmap64) mmap64 __attribute__((alias("mmap")));
