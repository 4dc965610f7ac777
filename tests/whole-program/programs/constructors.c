/* Code that runs before and after main, and names that the C library has too. */
#include <stdio.h>

static _Thread_local int calls = 10;

int random(int limit) { return ++calls % limit; }
double optind = 0.5;

__attribute__((constructor)) static void last(void) { puts("third"); }
__attribute__((constructor(200))) static void later(void) { puts("second"); }
__attribute__((constructor(101))) static void early(void) { puts("first"); }
__attribute__((destructor(101))) static void end(void) { puts("the end"); }
__attribute__((destructor)) static void after(void) { printf("after %d\n", calls); }

int main(void) {
    printf("%d %g\n", random(7), optind);
}
