/* ctype.h, whose macros read the host's tables for the C locale. */
#define __NO_CTYPE
#include <ctype.h>

static const unsigned short *classes;
static const int32_t *lower_letters, *upper_letters;

const unsigned short **__ctype_b_loc(void) {
    return &classes;
}

const int32_t **__ctype_tolower_loc(void) {
    return &lower_letters;
}

const int32_t **__ctype_toupper_loc(void) {
    return &upper_letters;
}

static void take_character_tables(void) {
    classes = startup->classes + FIRST_CHARACTER;
    lower_letters = startup->lower + FIRST_CHARACTER;
    upper_letters = startup->upper + FIRST_CHARACTER;
}

#define CLASS(name)                                                                                \
    int is##name(int letter) { return classes[letter] & _IS##name; }
CLASS(alnum) CLASS(alpha) CLASS(blank) CLASS(cntrl) CLASS(digit) CLASS(graph)
CLASS(lower) CLASS(print) CLASS(punct) CLASS(space) CLASS(upper) CLASS(xdigit)

int isascii(int letter) {
    return (unsigned)letter < 128;
}

int toascii(int letter) {
    return letter & 127;
}

int tolower(int letter) {
    return isascii(letter) ? lower_letters[letter] : letter;
}

int toupper(int letter) {
    return isascii(letter) ? upper_letters[letter] : letter;
}

int strncasecmp(const char *a, const char *b, size_t most) {
    for (; most && *a && tolower(*a) == tolower(*b); most--) {
        a++, b++;
    }
    return most ? tolower((unsigned char)*a) - tolower((unsigned char)*b) : 0;
}

int strcasecmp(const char *a, const char *b) {
    return strncasecmp(a, b, SIZE_MAX);
}
