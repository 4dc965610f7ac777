/* Reads and changes variables. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    printf("%s %d\n", getenv("GREETING"), !getenv("GREET"));
    setenv("GREETING", "kept out", 0);
    setenv("FRESH", "new", 1);
    printf("%s %s\n", getenv("GREETING"), getenv("FRESH"));
    unsetenv("GREETING");
    return !getenv("GREETING");
}
