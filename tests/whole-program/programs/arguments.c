/* main with all three parameters. */
#include <stdio.h>

int main(int argc, char **argv, char **environment) {
    int variables = 0;
    for (char **argument = argv; *argument; argument++) {
        printf("[%s]\n", *argument);
    }
    while (environment[variables]) {
        variables++;
    }
    argv[1][0] = '+';
    printf("%s, %s variables\n", argv[1], variables > 1 ? "several" : "no");
    return argc;
}
