/* The program's own functions with a variable list. */
#include <stdarg.h>
#include <stdio.h>

static double total(const char *kinds, va_list list) {
    double sum = 0;
    for (; *kinds; kinds++) {
        sum += *kinds == 'i'   ? va_arg(list, int)
               : *kinds == 'l' ? va_arg(list, long)
               : *kinds == 's' ? *va_arg(list, char *)
                               : va_arg(list, double);
    }
    return sum;
}

static void show(const char *kinds, const char *format, ...) {
    va_list list, again;
    va_start(list, format);
    va_copy(again, list);
    vprintf(format, list);
    printf(" = %g\n", total(kinds, again));
    va_end(again);
    va_end(list);
}

int main(void) {
    void (*volatile indirect)(const char *, const char *, ...) = show;
    show("", "nothing");
    show("idilsi", "%d %g %c %ld %s %d", 1, 2.5f, 'a', 1L << 33, "b", -4);
    indirect("iid", "%d %d %g", 1, 2, 3.5);
}
