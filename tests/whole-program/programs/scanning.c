/* The scanf family, on a string and on standard input. */
#include <stdio.h>

int main(void) {
    char word[32] = "unset", set[32], letters[4] = "...", untouched[8] = "same";
    short small[2] = {0, 7};
    long large;
    float single;
    double real;
    int used, count = sscanf("12 -9000000000 2.5 1e-3 ab]c,xy skip end",
                             "%hd %ld %f %lf %[]a-c],%2c %*s %s%n %s", small, &large, &single,
                             &real, set, letters, word, &used, untouched);
    printf("%d: %d %d %ld %g %g %s %s %s %d %s\n", count, small[0], small[1], large, single, real,
           set, letters, word, used, untouched);
    double sum = 0;
    while (scanf("%31s %lf", word, &real) == 2) {
        sum += real;
    }
    printf("%g before '%s'\n", sum, word);
}
