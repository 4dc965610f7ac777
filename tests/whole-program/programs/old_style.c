/* C as it was before prototypes. */
#pragma GCC diagnostic ignored "-Wimplicit-int"
#pragma GCC diagnostic ignored "-Wimplicit-function-declaration"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
#else
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"
#endif

double scale();
int printf(const char *, ...);

main() {
    double (*volatile indirect)() = scale;
    printf("%d %.1f %.1f\n", sum(3, 4), scale(2, 1.5), indirect(3, 0.5));
    return sum(1, 1);
}

sum(a, b) int a, b; { return a + b; }

double scale(times, x) int times; float x; { return times * x; }
