/* libgomp and libomp have the same omp_* routines, and in one file a name binds to one of them. So
 * the wrappers rename the calls of LLVM's objects to copresent_llvm_omp_*, which are defined here.
 *
 * ROUTINES is a list of ROUTINE(name). MARK names the section that tells `doctor` of this layout.
 * CONSTANTS is a list of CONSTANT(name): symbols that flang 19 refers to, but never reads.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

__asm__(".pushsection " MARK ", \"\", %progbits\n.byte 1\n.popsection");

#define CONSTANT(name) __attribute__((weak, visibility("hidden"))) const long double name = 0;
CONSTANTS

#if defined(__x86_64__)
#define JUMP(slot) "jmp *" slot "(%rip)"
#elif defined(__aarch64__)
#define JUMP(slot) "adrp x16, " slot "\nldr x16, [x16, :lo12:" slot "]\nbr x16"
#endif

#define ROUTINE(name)                                                                              \
    __attribute__((used)) static void *slot_##name;                                                \
    __asm__(".pushsection .text\n.p2align 4\n"                                                     \
            ".globl copresent_llvm_" #name "\n.hidden copresent_llvm_" #name "\n"                  \
            ".type copresent_llvm_" #name ", %function\n"                                          \
            "copresent_llvm_" #name ":\n" JUMP("slot_" #name) "\n.popsection");
ROUTINES
#undef ROUTINE

/* `name` in the library that has `marker`. The automatic mode has neither marker. */
static void *beside(const char *marker, const char *name)
{
    Dl_info info;
    void *address = dlsym(RTLD_DEFAULT, marker);
    if (!address || !dladdr(address, &info))
        return NULL;
    void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

/* What the loader would bind `name` to if there were no libgomp, so that a preloaded one wins. */
__attribute__((unused)) static void *find(const char *name)
{
    void *routine = dlsym(RTLD_DEFAULT, name);
    if (routine == beside("GOMP_PLUGIN_fatal", name)) {
        routine = beside("ompc_set_num_threads", name);
        if (!routine)
            routine = beside("__tgt_rtl_init", name);
    }
    if (!routine) {
        fprintf(stderr, "copresent: error: LLVM's OpenMP runtimes have no %s\n", name);
        _exit(1);
    }
    return routine;
}

/* Before any constructor of the program's. */
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"
__attribute__((constructor(1))) static void bind_routines(void)
{
#define ROUTINE(name) slot_##name = find(#name);
    ROUTINES
}
