/* string.h and strings.h. */

typedef uint64_t __attribute__((may_alias)) word;

/* A code generator may call these three when all else has been linked. */
__attribute__((used)) void *memcpy(void *restrict to, const void *restrict from, size_t bytes) {
    size_t done = 0;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0) {
        for (; done + sizeof(word) <= bytes; done += sizeof(word)) {
            *(word *)((char *)to + done) = *(const word *)((const char *)from + done);
        }
    }
    for (; done < bytes; done++) {
        ((char *)to)[done] = ((const char *)from)[done];
    }
    return to;
}

__attribute__((used)) void *memmove(void *to, const void *from, size_t bytes) {
    bool goes_up = (uintptr_t)to - (uintptr_t)from >= bytes;
    for (size_t i = 0; i < bytes; i++) {
        size_t at = goes_up ? i : bytes - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

__attribute__((used)) void *memset(void *to, int byte, size_t bytes) {
    size_t done = 0;
    for (; (uintptr_t)to % sizeof(word) == 0 && done + sizeof(word) <= bytes;
         done += sizeof(word)) {
        *(word *)((char *)to + done) = (unsigned char)byte * (UINT64_MAX / UCHAR_MAX);
    }
    for (; done < bytes; done++) {
        ((char *)to)[done] = (char)byte;
    }
    return to;
}

void *mempcpy(void *to, const void *from, size_t bytes) {
    return (char *)memcpy(to, from, bytes) + bytes;
}

void bzero(void *to, size_t bytes) {
    memset(to, 0, bytes);
}

void bcopy(const void *from, void *to, size_t bytes) {
    memmove(to, from, bytes);
}

int memcmp(const void *left, const void *right, size_t bytes) {
    for (const unsigned char *a = left, *b = right; bytes--; a++, b++) {
        if (*a != *b) {
            return *a - *b;
        }
    }
    return 0;
}
ALSO(memcmp, bcmp)

void *memchr(const void *data, int byte, size_t bytes) {
    for (const char *at = data; bytes--; at++) {
        if (*at == (char)byte) {
            return (void *)at;
        }
    }
    return NULL;
}

void *memrchr(const void *data, int byte, size_t bytes) {
    while (bytes--) {
        if (((const char *)data)[bytes] == (char)byte) {
            return (char *)data + bytes;
        }
    }
    return NULL;
}

size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) {
        length++;
    }
    return length;
}

size_t strlen(const char *text) {
    return strnlen(text, SIZE_MAX);
}

char *stpcpy(char *to, const char *from) {
    while ((*to = *from++)) {
        to++;
    }
    return to;
}

char *strcpy(char *to, const char *from) {
    stpcpy(to, from);
    return to;
}

char *stpncpy(char *to, const char *from, size_t bytes) {
    size_t length = strnlen(from, bytes);
    return memset(mempcpy(to, from, length), 0, bytes - length);
}

char *strncpy(char *to, const char *from, size_t bytes) {
    stpncpy(to, from, bytes);
    return to;
}

char *strncat(char *to, const char *from, size_t most) {
    *(char *)mempcpy(to + strlen(to), from, strnlen(from, most)) = '\0';
    return to;
}

char *strcat(char *to, const char *from) {
    return strncat(to, from, SIZE_MAX);
}

int strncmp(const char *a, const char *b, size_t most) {
    for (; most && *a && *a == *b; most--) {
        a++, b++;
    }
    return most ? (unsigned char)*a - (unsigned char)*b : 0;
}

int strcmp(const char *a, const char *b) {
    return strncmp(a, b, SIZE_MAX);
}
ALSO(strcmp, strcoll)

char *strchrnul(const char *text, int letter) {
    while (*text && *text != (char)letter) {
        text++;
    }
    return (char *)text;
}

char *strchr(const char *text, int letter) {
    char *end = strchrnul(text, letter);
    return *end == (char)letter ? end : NULL;
}
ALSO(strchr, index)

char *strrchr(const char *text, int letter) {
    return memrchr(text, letter, strlen(text) + 1);
}
ALSO(strrchr, rindex)

static size_t span(const char *text, const char *set, bool is_inside) {
    size_t length = 0;
    while (text[length] && (*strchrnul(set, text[length]) != '\0') == is_inside) {
        length++;
    }
    return length;
}

size_t strspn(const char *text, const char *set) {
    return span(text, set, true);
}

size_t strcspn(const char *text, const char *set) {
    return span(text, set, false);
}

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strstr(const char *text, const char *part) {
    for (size_t length = strlen(part); strncmp(text, part, length) != 0; text++) {
        if (!*text) {
            return NULL;
        }
    }
    return (char *)text;
}

void *memmem(const void *data, size_t bytes, const void *part, size_t length) {
    for (size_t start = 0; length <= bytes && start <= bytes - length; start++) {
        if (memcmp((const char *)data + start, part, length) == 0) {
            return (char *)data + start;
        }
    }
    return NULL;
}

char *strsep(char **rest, const char *separators) {
    char *field = *rest;
    if (field && (*rest = strpbrk(field, separators))) {
        *(*rest)++ = '\0';
    }
    return field;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    *rest = text ? text : *rest;
    if (*rest) {
        *rest += strspn(*rest, separators);
    }
    return *rest && **rest ? strsep(rest, separators) : NULL;
}

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy) {
        *(char *)mempcpy(copy, text, length) = '\0';
    }
    return copy;
}

char *strdup(const char *text) {
    return strndup(text, SIZE_MAX);
}

int ffsl(long bits) {
    return bits ? __builtin_ctzl((unsigned long)bits) + 1 : 0;
}
ALSO(ffsl, ffsll)

int ffs(int bits) {
    return ffsl(bits);
}
