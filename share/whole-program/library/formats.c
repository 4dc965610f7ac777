/* The printf and scanf families. The device only finds out what each argument is. */

struct pieces {
    int count;
    struct piece all[MAX_PIECES];
};

static void add_piece(struct pieces *pieces, struct piece piece) {
    if (pieces->count == MAX_PIECES) {
        refuse("a format has more than 60 arguments", "split it");
    }
    pieces->all[pieces->count++] = piece;
}

static size_t number_in(const char **format) {
    size_t number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format) {
        number = 10 * number + (size_t)(**format - '0');
    }
    if (**format == '$') {
        refuse("a format has a numbered argument, such as %1$d", "give the arguments in order");
    }
    return number;
}

/* Passes the letters that give an integer's size, and returns that. */
static size_t integer_bytes(const char **format) {
    size_t bytes = sizeof(int);
    for (;; ++*format) {
        switch (**format) {
        case 'h':
            bytes /= 2;
            break;
        case 'l': case 'L': case 'q': case 'j': case 'z': case 't':
            bytes = sizeof(long);
            break;
        default:
            return bytes;
        }
    }
}

static bool is_real(char conversion) {
    return conversion && strchr("aAeEfFgG", conversion);
}

static void refuse_wide_text(char conversion, size_t bytes) {
    if (conversion == 'S' || ((conversion == 's' || conversion == '[') && bytes == sizeof(long))) {
        refuse("a format has a wide string", "use char");
    }
}

__attribute__((noinline)) static int print(const char *name, int count, const struct piece *first,
                                           const char *format, va_list list) {
    struct pieces pieces;
    pieces.count = count;
    memcpy(pieces.all, first, count * sizeof *first);
    add_piece(&pieces, text_piece(FORMAT_PIECE, format));
    for (; format && (format = strchr(format, '%')); format += *format != '\0') {
        format += 1 + strspn(format + 1, "#0-+ 'I");
        size_t precision = SIZE_MAX;
        for (int is_precision = 0; is_precision < 2; is_precision++) {
            size_t number;
            if (*format == '*') {
                int given = va_arg(list, int);
                add_piece(&pieces, NUMBER(given));
                number = given < 0 ? SIZE_MAX : (size_t)given;
                format++;
            } else {
                number = number_in(&format);
            }
            precision = is_precision ? number : precision;
            if (*format != '.') {
                break;
            }
            format++;
        }
        size_t bytes = integer_bytes(&format);
        refuse_wide_text(*format, bytes);
        if (*format == 's') {
            const char *text = va_arg(list, const char *);
            size_t length = text ? strnlen(text, precision) : 0;
            add_piece(&pieces, buffer_piece(INPUT_PIECE, text, length + (length < precision)));
        } else if (*format == 'n') {
            add_piece(&pieces, buffer_piece(CHANGED_PIECE, va_arg(list, void *), bytes));
        } else if (is_real(*format)) {
            struct piece real = {REAL_PIECE, 0, 0};
            __builtin_memcpy(&real.value, &(double){va_arg(list, double)}, sizeof(double));
            add_piece(&pieces, real);
        } else if (*format && strchr("diouxXbBcp", *format)) {
            bool is_long = *format == 'p' || (bytes == sizeof(long) && *format != 'c');
            add_piece(&pieces, NUMBER(is_long ? va_arg(list, long) : va_arg(list, int)));
        }
    }
    return (int)call_host(name, pieces.count, pieces.all);
}

__attribute__((noinline)) static int scan(const char *name, struct piece source, const char *format,
                                          va_list list) {
    struct pieces pieces;
    pieces.count = 0;
    add_piece(&pieces, source);
    add_piece(&pieces, text_piece(FORMAT_PIECE, format));
    for (; (format = strchr(format, '%')); format += *format != '\0') {
        bool is_kept = *++format != '*' && *format != '%';
        format += strspn(format, "*'");
        size_t width = number_in(&format), bytes = integer_bytes(&format);
        char conversion = *format;
        refuse_wide_text(conversion == 'c' ? 's' : conversion, bytes);
        if (conversion == 'm') {
            refuse("a format has %m, which allocates", "give scanf a buffer");
        } else if (conversion == '[') {
            format += format[1] == '^' ? 2 : 1;
            format = strchrnul(format + (*format != '\0'), ']');
        }
        if (!is_kept || !conversion) {
            continue;
        }
        void *place = va_arg(list, void *);
        bytes = conversion == 'c' ? width + !width : conversion == 'p' ? sizeof place : bytes;
        bool is_text = conversion == 's' || conversion == '[';
        add_piece(&pieces, is_text ? buffer_piece(TEXT_PIECE, place, MAX_OUTPUT_BYTES)
                                   : buffer_piece(CHANGED_PIECE, place, bytes));
    }
    return (int)call_host(name, pieces.count, pieces.all);
}

#define PRINT(name, ...)                                                                           \
    print(#name, COUNT_OF(((struct piece[]){__VA_ARGS__})), (struct piece[]){__VA_ARGS__}, format, \
          list)

/* Defines NAME and vNAME, whose parameters these are before the format. */
#define FORMATTED(name, body, ...)                                                                 \
    int v##name(__VA_ARGS__ __VA_OPT__(,) const char *format, va_list list) { return body; }       \
    int name(__VA_ARGS__ __VA_OPT__(,) const char *format, ...) {                                  \
        va_list list;                                                                              \
        va_start(list, format);                                                                    \
        int result = body;                                                                         \
        va_end(list);                                                                              \
        return result;                                                                             \
    }

FORMATTED(printf, PRINT(fprintf, NUMBER(stdout)))
FORMATTED(fprintf, PRINT(fprintf, NUMBER(file)), FILE *file)
FORMATTED(dprintf, PRINT(dprintf, NUMBER(number)), int number)
FORMATTED(sprintf, PRINT(sprintf, buffer_piece(PRINTED_PIECE, text, MAX_OUTPUT_BYTES)), char *text)
FORMATTED(snprintf,
          PRINT(snprintf, buffer_piece(PRINTED_PIECE, text, bytes),
                NUMBER(within_output_limit(bytes))),
          char *text, size_t bytes)

static int print_to_heap(char **text, const char *format, va_list list) {
    va_list again;
    va_copy(again, list);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    return length >= 0 && (*text = malloc((size_t)length + 1)) ? vsprintf(*text, format, list) : -1;
}
FORMATTED(asprintf, print_to_heap(text, format, list), char **text)

int puts(const char *text) {
    return stdout == host_stream(startup, 1) ? (int)HOST(puts, STRING(text)) : printf("%s\n", text);
}

FORMATTED(scanf, scan("__isoc99_fscanf", NUMBER(stdin), format, list))
FORMATTED(fscanf, scan("__isoc99_fscanf", NUMBER(file), format, list), FILE *file)
FORMATTED(sscanf, scan("__isoc99_sscanf", STRING(text), format, list), const char *text)
ALSO_BY_STANDARD(scanf) ALSO_BY_STANDARD(fscanf) ALSO_BY_STANDARD(sscanf)
ALSO_BY_STANDARD(vscanf) ALSO_BY_STANDARD(vfscanf) ALSO_BY_STANDARD(vsscanf)

/* err.h, whose functions return nothing. */
#define COMPLAINT(name, ending, ...)                                                               \
    void name(__VA_ARGS__ __VA_OPT__(,) const char *format, ...) {                                 \
        va_list list;                                                                              \
        va_start(list, format);                                                                    \
        print(#name[sizeof #name - 2] == 'x' ? "warnx" : "warn", 0, NULL, format, list);           \
        va_end(list);                                                                              \
        ending;                                                                                    \
    }
COMPLAINT(warn, )
COMPLAINT(warnx, )
COMPLAINT(err, exit(status), int status)
COMPLAINT(errx, exit(status), int status)
