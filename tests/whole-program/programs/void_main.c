/* A main with no result, which ends through exit, in a call. */
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmain"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wmain-return-type"
#endif

static void first(void) { puts("registered first"); }
static void second(void) { printf("registered second, "); }

__attribute__((noinline)) static void leave(void) {
    exit(42);
}

void main(void) {
    atexit(first);
    atexit(second);
    putchar('>');
    leave();
}
