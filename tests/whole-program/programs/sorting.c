/* qsort and bsearch, on records of an odd size. */
#include <stdio.h>
#include <stdlib.h>

struct record {
    unsigned char key, payload[6];
};

static int by_key(const void *left, const void *right) {
    return ((const struct record *)left)->key - ((const struct record *)right)->key;
}

int main(void) {
    static struct record records[1001];
    unsigned digest = 0;
    for (int i = 0; i < 1001; i++) {
        records[i] = (struct record){i * 89 % 199 / 2 * 2, {[5] = i * 89 % 199 / 2}};
    }
    qsort(records, 0, sizeof *records, by_key);
    qsort(records, 1001, sizeof *records, by_key);
    for (int i = 0; i < 1001; i++) {
        digest = 31 * digest + records[i].key + records[i].payload[5];
    }
    for (struct record key = {97, {0}}; key.key < 100; key.key++) {
        printf("%u %d\n", digest, bsearch(&key, records, 1001, sizeof key, by_key) != NULL);
    }
}
