/* Preloaded by `copresent run --check`: tells libcopresent when host memory goes away. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

void copresent_check_freed(void *caller, uintptr_t address, size_t bytes, bool is_realloc);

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
