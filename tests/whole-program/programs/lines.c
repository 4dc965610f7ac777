/* Reads lines, and prints them last first. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char first[5], *lines[100], *line = NULL;
    size_t room = 0;
    int count = 0;
    ungetc('#', stdin);
    puts(fgets(first, sizeof first, stdin));
    while (getline(&line, &room, stdin) > 0) {
        lines[count++] = strdup(line);
    }
    while (count--) {
        fputs(lines[count], stdout);
    }
    return fgets(first, sizeof first, stdin) != NULL || first[0] != '#';
}
