/* string.h, on text that the compiler cannot know. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

static int sign(int number) {
    return (number > 0) - (number < 0);
}

int main(int argc, char **argv) {
    char text[80] = "", padded[12];
    strncat(strcat(strcpy(text, argv[argc - 1]), ", Two;;three ,"), argv[0], 3);
    printf("%s %zu %s %s %s\n", text, strlen(text), strchr(text, ';'), strrchr(text, ','),
           strstr(text, "th"));
    printf("%zu %zu %d %d %d\n", strspn(text, "last"), strcspn(text, ";"), sign(strcmp(text, "m")),
           strncasecmp(text, "LAST", 4), sign(memcmp(text, "\xff", 1)));
    memmove(text + 2, text, 9);
    memmove(text, text + 1, 5);
    memset(padded, 'x', sizeof padded);
    strncpy(padded, argv[argc - 1], 10);
    for (char *word = strtok(text, ",; "); word; word = strtok(NULL, ",; ")) {
        printf("<%s>", word);
    }
    return padded[9] + padded[10];
}
