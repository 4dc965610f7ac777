/* stdlib.h's arithmetic, and its numbers from text. */

static unsigned digit_of(char letter) {
    return isdigit(letter) ? (unsigned)(letter - '0')
           : isalpha(letter) ? (unsigned)(tolower(letter) - 'a' + 10)
                             : UINT_MAX;
}

/* `most` is the largest value. For a signed type, the smallest is one further from zero. */
static unsigned long integer_in(const char *text, char **end, int base, unsigned long most) {
    const char *at = text, *digits;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    while (isspace(*at)) {
        at++;
    }
    bool is_negative = *at == '-', overflows = false;
    at += is_negative || *at == '+';
    if (base % 16 == 0 && base < 32 && at[0] == '0' && tolower(at[1]) == 'x' && isxdigit(at[2])) {
        at += 2;
        base = 16;
    } else if (base == 0) {
        base = *at == '0' ? 8 : 10;
    }
    unsigned long value = 0, limit = most + (is_negative && most != ULONG_MAX);
    for (digits = at; digit_of(*at) < (unsigned)base; at++) {
        overflows |= __builtin_mul_overflow(value, (unsigned)base, &value);
        overflows |= __builtin_add_overflow(value, digit_of(*at), &value);
    }
    if (end) {
        *end = (char *)(at == digits ? text : at);
    }
    if (overflows || value > limit) {
        errno = ERANGE;
        return limit;
    }
    return is_negative ? -value : value;
}

long strtol(const char *text, char **end, int base) {
    return (long)integer_in(text, end, base, LONG_MAX);
}

unsigned long strtoul(const char *text, char **end, int base) {
    return integer_in(text, end, base, ULONG_MAX);
}

long atol(const char *text) {
    return strtol(text, NULL, 10);
}

int atoi(const char *text) {
    return (int)atol(text);
}

ALSO(strtol, strtoll) ALSO(strtol, strtoimax) ALSO(strtoul, strtoull) ALSO(strtoul, strtoumax)
ALSO(strtol, __isoc23_strtol) ALSO(strtol, __isoc23_strtoll) ALSO(strtol, __isoc23_strtoimax)
ALSO(strtoul, __isoc23_strtoul) ALSO(strtoul, __isoc23_strtoull) ALSO(strtoul, __isoc23_strtoumax)
ALSO(atol, atoll)

/* The host rounds it. The text may be a whole file, so only what could be the number is sent. */
static void real_in(const char *function, const char *text, char **end, void *real, size_t bytes) {
    size_t length = 0, used = 0;
    while (isspace(text[length])) {
        length++;
    }
    while (isalnum(text[length]) || (text[length] && strchr("+-._()", text[length]))) {
        length++;
    }
    struct piece pieces[] = {buffer_piece(INPUT_PIECE, text, length),
                             NUMBER(length),
                             CHANGED(&used),
                             {REAL_RESULT_PIECE, 0, 0}};
    memcpy(real, &(int64_t){call_host(function, COUNT_OF(pieces), pieces)}, bytes);
    if (end) {
        *end = (char *)text + used;
    }
}

double strtod(const char *text, char **end) {
    double real;
    real_in("read_double", text, end, &real, sizeof real);
    return real;
}
ALSO(strtod, strtold)

float strtof(const char *text, char **end) {
    float real;
    real_in("read_float", text, end, &real, sizeof real);
    return real;
}

double atof(const char *text) {
    return strtod(text, NULL);
}

int abs(int number) {
    return number < 0 ? -number : number;
}

long labs(long number) {
    return number < 0 ? -number : number;
}
ALSO(labs, llabs) ALSO(labs, imaxabs)

#define DIVISION(name, type)                                                                       \
    struct name {                                                                                  \
        type quotient, remainder;                                                                  \
    } name(type dividend, type divisor) {                                                          \
        return (struct name){dividend / divisor, dividend % divisor};                              \
    }
DIVISION(div, int)
DIVISION(ldiv, long)
ALSO(ldiv, lldiv)
