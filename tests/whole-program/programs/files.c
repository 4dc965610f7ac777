/* A binary file of many messages' length, and a redirected stdout. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100000 };

int main(void) {
    double *written = malloc(COUNT * sizeof *written), *read = calloc(COUNT + 9, sizeof *read);
    for (int i = 0; i < COUNT; i++) {
        written[i] = i / 7.0;
    }
    FILE *file = fopen("with space.bin", "w+b");
    printf("%zu written, ", fwrite(written, sizeof *written, COUNT, file));
    printf("%ld bytes\n", ftell(file));
    rewind(file);
    printf("%zu read, ", fread(read, sizeof *read, COUNT + 9, file));
    printf("at the end: %d, same: %d\n", feof(file), !memcmp(read, written, COUNT * sizeof *read));
    fseek(file, -16, SEEK_END);
    size_t whole = fread(read, 12, 2, file);
    printf("%zu %g\n", whole, read[0]);
    fclose(file);
    rename("with space.bin", "kept.bin");
    if (freopen("log.txt", "w", stdout)) {
        printf("into the log");
        putchar('!');
    }
}
