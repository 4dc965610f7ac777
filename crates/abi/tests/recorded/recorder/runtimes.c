/* Stands in for libgomp and libomptarget: prints what a program passes, and runs no kernel. It
 * interprets as little as it can, so that it also records what the decoders do not yet know. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "print.h"

enum { WORD = sizeof(uintptr_t) };

/* record.sh puts a call before each directive. */
void directive(const char *text) { printf("\n> %s\n", text); }

/* GCC */

#define GCC_LIST size_t count, uintptr_t *addresses, size_t *sizes, unsigned short *kinds
#define GCC(title) print_gcc(title, count, addresses, sizes, kinds)

/* A count, then an address and a size for each element. */
static void print_iterator(const uintptr_t *table, int kind) {
    print_memory((uintptr_t)table, (1 + 2 * table[0]) * WORD);
    for (size_t i = 0; i < table[0] && (kind == 4 || kind == 0x50); i++) {
        print_memory(table[1 + 2 * i], WORD);
    }
}

static void print_gcc(const char *title, GCC_LIST) {
    begin_record(title);
    for (size_t i = 0; i < count; i++) {
        notice(addresses[i]);
        const uintptr_t *table = (const uintptr_t *)addresses[i];
        for (size_t j = 0; sizes[i] == SIZE_MAX && j < table[0]; j++) {
            notice(table[1 + 2 * j]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        printf("item 0x%04x", kinds[i]);
        print_value(addresses[i]);
        printf(" %td\n", (ptrdiff_t)sizes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] == SIZE_MAX) {
            print_iterator((const uintptr_t *)addresses[i], kinds[i] & 0xff);
            continue;
        }
        /* A pointer's size is a bias. Its kind's high byte says that it is aligned like a word. */
        int may_be_pointer = 1u << (kinds[i] >> 8) == WORD || (kinds[i] & 0xff) == 0x50;
        print_memory(addresses[i], may_be_pointer ? WORD : 0);
        /* Of the pointers that have a bias, only Fortran's are followed by anything but zeros. */
        print_memory(addresses[i], (kinds[i] & 0xff) == 4 ? 0 : sizes[i]);
    }
}

void GOACC_parallel_keyed(int flags, void *kernel, GCC_LIST, ...) { GCC("openacc kernel"); }
void GOACC_data_start(int flags, GCC_LIST) { GCC("openacc enter"); }
void GOACC_data_end(void) {}
void GOACC_enter_data(int flags, GCC_LIST, int queue, int waits, ...) { GCC("openacc enter"); }
void GOACC_exit_data(int flags, GCC_LIST, int queue, int waits, ...) { GCC("openacc exit"); }
void GOACC_update(int flags, GCC_LIST, int queue, int waits, ...) { GCC("openacc update"); }

void GOMP_target_ext(int device, void *kernel, GCC_LIST) { GCC("openmp kernel"); }
void GOMP_target_data_ext(int device, GCC_LIST) { GCC("openmp enter"); }
void GOMP_target_end_data(void) {}
void GOMP_target_update_ext(int device, GCC_LIST) { GCC("openmp update"); }
void GOMP_target_enter_exit_data(int device, GCC_LIST, unsigned flags) {
    enum { EXIT_DATA = 2 };
    GCC(flags & EXIT_DATA ? "openmp exit" : "openmp enter");
}

/* LLVM */

enum { POINTER_AND_OBJECT = 0x10, RETURN = 0x40, LITERAL = 0x100, ATTACH = 0x4000 };
static const uint64_t STRIDED = UINT64_C(1) << 44;

struct item {
    uintptr_t base, begin;
    int64_t size;
    uint64_t type;
};

typedef void mapper(void *handle, uintptr_t base, uintptr_t begin, int64_t size, uint64_t type,
                    const char *name);

#define LLVM_LIST                                                                                  \
    int count, uintptr_t *bases, uintptr_t *begins, int64_t *sizes, uint64_t *types,               \
        const char **names, mapper **mappers
#define LLVM(title) print_llvm(title, count, bases, begins, sizes, types, names, mappers)

/* ifx calls this before each construct, and LLVM's compilers never do. */
static const char *vendor = "llvm";
void __tgt_push_code_location(const char *where, void *routine) { vendor = "ifx"; }

static struct item items[256];
static size_t item_count;

static void print_item(const char *label, struct item item, const char *name) {
    if (item_count == sizeof items / sizeof *items) {
        fputs("the list is too long\n", stderr);
        exit(1);
    }
    items[item_count++] = item;
    printf("%s 0x%" PRIx64, label, item.type);
    print_value(item.base);
    print_value(item.begin);
    printf(name ? " %" PRId64 " %s\n" : " %" PRId64 "\n", item.size, name);
}

/* Zero, as copresent answers. */
int64_t __tgt_mapper_num_components(void *handle) { return 0; }

void __tgt_push_mapper_component(void *handle, uintptr_t base, uintptr_t begin, int64_t size,
                                 uint64_t type, const char *name) {
    print_item("part", (struct item){base, begin, size, type}, NULL);
}

static void print_llvm(const char *title, LLVM_LIST) {
    printf("%s ", vendor);
    begin_record(title);
    item_count = 0;
    for (int i = 0; i < count; i++) {
        notice(bases[i]);
        notice(begins[i]);
    }
    for (int i = 0; i < count; i++) {
        struct item item = {bases[i], begins[i], sizes[i], types[i]};
        if (item.type & LITERAL && item.size > 0 && item.size < WORD) {
            /* The rest of the word is not set. */
            item.base = item.begin = item.base % ((uintptr_t)1 << 8 * item.size);
        }
        print_item("item", item, names ? names[i] : NULL);
        if (mappers && mappers[i] && !(item.type & ATTACH)) {
            mappers[i](items, item.base, item.begin, item.size, item.type, NULL);
        }
    }
    for (const struct item *item = items; item < items + item_count; item++) {
        size_t bytes = (size_t)item->size;
        if (item->type & ATTACH) {
            print_memory(item->base, bytes);
        } else if (!(item->type & LITERAL)) {
            print_memory(item->base, item->type & POINTER_AND_OBJECT ? WORD : 0);
            print_memory(item->begin, item->type & STRIDED ? 3 * WORD * bytes : bytes);
        }
    }
}

/* What `use_device` is answered with. */
char on_the_device[WORD];

void __tgt_target_data_begin_mapper(void *where, int64_t device, LLVM_LIST) {
    LLVM("enter");
    for (int i = 0; i < count; i++) {
        if (types[i] & RETURN) {
            bases[i] = (uintptr_t)on_the_device;
        }
    }
}

void __tgt_target_data_end_mapper(void *where, int64_t device, LLVM_LIST) { LLVM("exit"); }
void __tgt_target_data_update_mapper(void *where, int64_t device, LLVM_LIST) { LLVM("update"); }
void __tgt_target_data_begin_nowait_mapper(void *where, int64_t device, LLVM_LIST) {
    LLVM("enter");
}

struct kernel_arguments {
    uint32_t version;
    int count;
    uintptr_t *bases, *begins;
    int64_t *sizes;
    uint64_t *types;
    const char **names;
    mapper **mappers;
};

int __tgt_target_kernel(void *where, int64_t device, int teams, int threads, void *kernel,
                        const struct kernel_arguments *given) {
    char title[32];
    snprintf(title, sizeof title, "kernel %" PRIu32, given->version);
    print_llvm(title, given->count, given->bases, given->begins, given->sizes, given->types,
               given->names, given->mappers);
    return 0;
}

__typeof__(__tgt_target_kernel) __tgt_target_kernel_nowait
    __attribute__((alias("__tgt_target_kernel")));

/* A program that defines `entries` gets its image's printed, as a copy there. */
extern uintptr_t entries[] __attribute__((weak));

void __tgt_register_lib(uintptr_t *const bounds[4]) {
    size_t bytes = (size_t)(bounds[3] - bounds[2]) * WORD;
    if (entries) {
        directive("the image");
        begin_record("llvm image");
        printf("bytes %zu\n", bytes);
        print_memory((uintptr_t)memcpy(entries, bounds[2], bytes), bytes);
    }
}

void __tgt_unregister_lib(void *images) {}

/* Fortran */

/* What a `bind(c)` routine is given for an assumed-rank array. */
void describe(const unsigned char *descriptor) {
    enum { RANK_AT = 2 * WORD + sizeof(int) };
    begin_record("fortran array");
    notice((uintptr_t)descriptor);
    printf("at");
    print_value((uintptr_t)descriptor);
    putchar('\n');
    print_memory((uintptr_t)descriptor, 3 * WORD * (1u + descriptor[RANK_AT]));
}
