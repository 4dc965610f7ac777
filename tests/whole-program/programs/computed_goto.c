/* Threaded code, with a table of labels. */
#include <stdio.h>

int main(int argc, char **argv) {
    static void *const steps[] = {&&halve, &&triple};
    long number = 16 + argc + !argv, count = 0;
    goto *steps[number % 2];
halve:
    if ((number /= 2) == 1) {
        return printf("%ld steps\n", count + 1);
    }
    count++;
    goto *steps[number % 2];
triple:
    number = 3 * number + 1;
    count++;
    goto *steps[number % 2];
}
