/* errno, from the host and from the device. */
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    volatile size_t too_much = (size_t)1 << 60;
    FILE *file = fopen("no/such/file", "r");
    printf("%d %d %s\n", !file, errno == ENOENT, strerror(errno));
    errno = EACCES;
    perror("set by the program");
    long clipped = strtol("99999999999999999999", NULL, 10);
    printf("%d %d\n", clipped == LONG_MAX, errno == ERANGE);
    void *volatile memory = malloc(too_much);
    warn("malloc gave %d", !memory);
    errx(5, "giving up after %s", "all");
}
