/* A filter that takes a character at a time. */
#include <ctype.h>
#include <stdio.h>

int main(void) {
    int lines = 0, words = 0, digits = 0, before = ' ';
    for (int letter; (letter = getchar()) != EOF; before = letter) {
        lines += letter == '\n';
        words += isspace(before) && !isspace(letter);
        digits += isdigit(letter) != 0;
        putchar(islower(letter) ? toupper(letter) : tolower(letter));
    }
    fprintf(stderr, "%d %d %d %d\n", lines, words, digits, feof(stdin));
    putchar('.');
}
