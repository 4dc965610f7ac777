/* Numbers from text, and long arithmetic. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    const char *texts[] = {" -12x",   "0x1F", "0755", "0x", "z", "-9223372036854775808",
                           "+1.5e3f", "inf",  "0.1"};
    (void)argv;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        char *end, *real_end;
        long integer = strtol(texts[i], &end, 0);
        double real = strtod(texts[i], &real_end);
        printf("%ld [%s] %lu %d %.17g [%s] %.9g\n", integer, end, strtoul(texts[i], NULL, 36),
               atoi(texts[i]), real, real_end, strtof(texts[i], NULL));
    }
    unsigned __int128 wide = ((unsigned __int128)argc << 100) / (1000003 + argc);
    printf("%" PRIx64 " %d %ld\n", (uint64_t)wide, div(-7, argc).rem, ldiv(1L << 40, argc).quot);
}
