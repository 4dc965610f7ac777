/* The generators' sequences. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    unsigned seeds[] = {0, 1, 12345, 4000000000u};
    printf("%d %.17g\n", rand(), drand48());
    for (int i = 0; i < 4; i++) {
        srand(seeds[i]);
        srand48(seeds[i]);
        for (int skipped = 0; skipped < 100; skipped++) {
            rand();
        }
        printf("%ld %d ", random(), rand_r(&seeds[i]));
        printf("%ld ", lrand48());
        printf("%ld\n", mrand48());
    }
}
