/* Blocks of many sizes come and go, and none overlaps another. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    enum { BLOCKS = 300 };
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    int faults = 0;
    for (int round = 0; round < 5000; round++) {
        int i = rand() % BLOCKS;
        faults += sizes[i] && (blocks[i][0] != (i & 255) || blocks[i][sizes[i] - 1] != (i & 255));
        sizes[i] = 1 + rand() % (1 << rand() % 12);
        if (round % 3) {
            blocks[i] = realloc(blocks[i], sizes[i]);
        } else {
            free(blocks[i]);
            faults +=
                posix_memalign((void **)&blocks[i], 256, sizes[i]) || (uintptr_t)blocks[i] % 256;
        }
        memset(blocks[i], i, sizes[i]);
    }
    for (int i = 1; i <= 4; i++) {
        volatile char *large = malloc((size_t)i * 300 << 20);
        faults += (large[((size_t)i * 300 << 20) - 1] = 1) != 1;
    }
    printf("%d faults\n", faults);
}
