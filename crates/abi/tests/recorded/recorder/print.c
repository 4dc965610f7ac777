#define _GNU_SOURCE
#include "print.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uintptr_t), MAX_PRINTED = 512, STACK = 1 << 16, BLOCK = 1 << 12, BLOCKS = 64 };

static _Alignas(64) char heap[BLOCKS][BLOCK];
static uintptr_t stack_origin, printed[1024];
static size_t printed_count;

/* The program's allocations are numbered, zeroed and never reused. */
void *__wrap_malloc(size_t bytes) {
    static size_t used;
    if (used == BLOCKS || bytes > BLOCK) {
        fputs("the program allocates too much\n", stderr);
        exit(1);
    }
    return heap[used++];
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) { return __wrap_malloc(bytes); }

/* ifx's `allocate`. */
int for_alloc_allocatable_handle(size_t bytes, void **block) {
    *block = __wrap_malloc(bytes);
    return 0;
}

void __wrap_free(void *block) { (void)block; }

static bool is_on_stack(uintptr_t value) {
    return value - (uintptr_t)__builtin_frame_address(0) < STACK;
}

static bool is_on_heap(uintptr_t value) { return value - (uintptr_t)heap < sizeof heap; }

void begin_record(const char *title) {
    stack_origin = UINTPTR_MAX;
    printed_count = 0;
    puts(title);
}

void notice(uintptr_t value) {
    if (is_on_stack(value) && value < stack_origin) {
        stack_origin = value;
    }
}

static void print_place(const char *object, intptr_t offset) {
    printf(offset ? " %s%+" PRIdPTR : " %s", object, offset);
}

/* Drops the prefix of a variable in a module that is called `m`. */
static const char *source_name(const char *symbol) {
    const char *prefixes[] = {"__m_MOD_", "m_mp_", "_QMmE"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0) {
            return symbol + strlen(prefixes[i]);
        }
    }
    return symbol;
}

void print_value(uintptr_t value) {
    Dl_info found;
    if (is_on_stack(value)) {
        print_place("stack", (intptr_t)(value - stack_origin));
    } else if (is_on_heap(value)) {
        size_t offset = value - (uintptr_t)heap;
        char block[32];
        snprintf(block, sizeof block, "heap%zu", offset / BLOCK);
        print_place(block, offset % BLOCK);
    } else if (!dladdr((void *)value, &found)) {
        printf((intptr_t)value > 0xffff ? " %#" PRIxPTR : " %" PRIdPTR, value);
    } else if (found.dli_sname && found.dli_sname[0] != '.') {
        print_place(source_name(found.dli_sname), (intptr_t)(value - (uintptr_t)found.dli_saddr));
    } else {
        /* Such as a string, a kernel, or a Fortran type's description. */
        print_place("static", 0);
    }
}

static bool is_first_print(uintptr_t address) {
    for (size_t i = 0; i < printed_count; i++) {
        if (printed[i] == address) {
            return false;
        }
    }
    if (printed_count == sizeof printed / sizeof *printed) {
        fputs("the list is too long\n", stderr);
        exit(1);
    }
    printed[printed_count++] = address;
    return true;
}

void print_memory(uintptr_t start, size_t bytes) {
    Dl_info found;
    bool is_address = is_on_stack(start) || is_on_heap(start) || dladdr((void *)start, &found);
    if (!is_address || bytes > MAX_PRINTED || start % WORD != 0) {
        return;
    }
    for (uintptr_t address = start; address + WORD <= start + bytes; address += WORD) {
        uintptr_t word = *(const uintptr_t *)address;
        if (word != 0 && is_first_print(address)) {
            printf("word");
            print_value(address);
            print_value(word);
            putchar('\n');
        }
    }
}
