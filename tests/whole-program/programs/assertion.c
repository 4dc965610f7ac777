/* A failed assertion names its place, and aborts. */
#include <assert.h>
#include <stdio.h>

int main(int argc, char **argv) {
    fprintf(stderr, "%s goes on\n", argv[0]);
    assert(argc == 1);
}
