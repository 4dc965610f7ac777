/* Tells libcopresent of libraries that are loaded and unloaded. The start-up code of every shared
 * object calls two of these functions, while the dynamic loader holds its lock. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "forward.h"

void copresent_auto_library_starts(void *caller);
void copresent_auto_library_ends(void *address);
int copresent_auto_dlclose(int (*original)(void *), void *handle);

/* The definition that ours hides. */
static void *next(const char *name, void **cache) {
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (function == NULL) {
        function = dlsym(RTLD_NEXT, name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

/* The profiler's hook. A wrapper of dlopen would change which object's RUNPATH it searches. */
void __gmon_start__(void) {
    copresent_auto_library_starts(CALLER);
}

void __cxa_finalize(void *object) {
    static void *cache;
    ((void (*)(void *))next("__cxa_finalize", &cache))(object);
    copresent_auto_library_ends(object);
}

/* Tells an unload from the end of the process, where the same destructors run. */
int dlclose(void *handle) {
    static void *cache;
    return copresent_auto_dlclose((int (*)(void *))next("dlclose", &cache), handle);
}
