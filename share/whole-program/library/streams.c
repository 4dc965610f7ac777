/* stdio.h, apart from formats. The streams and their buffers are the host's. */

enum { EOF = -1, L_TMPNAM = 20 };

typedef void FILE;
typedef struct {
    int64_t offset, state;
} position;

FILE *stdin, *stdout, *stderr;

/* Single characters for the first stdout wait here for their line's end, or any other host call. */
static struct {
    size_t count;
    char letters[1024];
} waiting;

static void flush_characters(void) {
    size_t count = is_parallel ? 0 : waiting.count;
    if (count) {
        waiting.count = 0;
        HOST(fwrite, buffer_piece(INPUT_PIECE, waiting.letters, count), NUMBER(1), NUMBER(count),
             NUMBER(host_stream(startup, 1)));
    }
}

int fputc(int letter, FILE *file) {
    if (is_parallel || file != host_stream(startup, 1)) {
        return (int)HOST(fputc, NUMBER(letter), NUMBER(file));
    }
    waiting.letters[waiting.count++] = (char)letter;
    if (letter == '\n' || waiting.count == sizeof waiting.letters) {
        flush_characters();
    }
    return (unsigned char)letter;
}

int putchar(int letter) {
    return fputc(letter, stdout);
}

FORWARD(FILE *, fopen, (const char *path, const char *mode), STRING(path), STRING(mode))
FORWARD(FILE *, freopen, (const char *path, const char *mode, FILE *file), STRING(path),
        STRING(mode), NUMBER(file))
FORWARD(FILE *, fdopen, (int number, const char *mode), NUMBER(number), STRING(mode))
FORWARD(FILE *, tmpfile, (void), NOTHING)
FORWARD(int, fclose, (FILE *file), NUMBER(file))
FORWARD(int, fflush, (FILE *file), NUMBER(file))
FORWARD(int, feof, (FILE *file), NUMBER(file))
FORWARD(int, ferror, (FILE *file), NUMBER(file))
FORWARD(int, fileno, (FILE *file), NUMBER(file))
FORWARD(int, fgetc, (FILE *file), NUMBER(file))
FORWARD(int, ungetc, (int letter, FILE *file), NUMBER(letter), NUMBER(file))
FORWARD(char *, fgets, (char *line, int bytes, FILE *file),
        buffer_piece(TEXT_PIECE, line, (size_t)bytes), NUMBER(bytes), NUMBER(file))
FORWARD(int, fputs, (const char *text, FILE *file), STRING(text), NUMBER(file))
FORWARD(size_t, fwrite, (const void *data, size_t size, size_t count, FILE *file),
        buffer_piece(INPUT_PIECE, data, size * count), NUMBER(size), NUMBER(count), NUMBER(file))
FORWARD(int, fseek, (FILE *file, long offset, int from), NUMBER(file), NUMBER(offset), NUMBER(from))
FORWARD(long, ftell, (FILE *file), NUMBER(file))
FORWARD(int, fgetpos, (FILE *file, position *place), NUMBER(file), CHANGED(place))
FORWARD(int, fsetpos, (FILE *file, const position *place), NUMBER(file), INPUT(place))
FORWARD(int, remove, (const char *path), STRING(path))
FORWARD(int, rename, (const char *from, const char *to), STRING(from), STRING(to))
FORWARD_VOID(rewind, (FILE *file), NUMBER(file))
FORWARD_VOID(clearerr, (FILE *file), NUMBER(file))
FORWARD_VOID(perror, (const char *text), STRING(text))
FORWARD_VOID(setlinebuf, (FILE *file), NUMBER(file))

/* The host cannot use the program's buffer, and takes one of its own. */
int setvbuf(FILE *file, char *buffer, int mode, size_t bytes) {
    (void)buffer;
    return (int)HOST(setvbuf, NUMBER(file), NOTHING, NUMBER(mode), NUMBER(bytes));
}

void setbuf(FILE *file, char *buffer) {
    enum { BUFFERED = 0, UNBUFFERED = 2 };
    setvbuf(file, buffer, buffer ? BUFFERED : UNBUFFERED, 0);
}

char *tmpnam(char *path) {
    static char last[L_TMPNAM];
    return (char *)HOST(tmpnam, buffer_piece(TEXT_PIECE, path ? path : last, sizeof last));
}

int getchar(void) {
    return fgetc(stdin);
}

size_t fread(void *data, size_t size, size_t count, FILE *file) {
    size_t done = 0;
    for (bool goes_on = true; goes_on && done < size * count;) {
        size_t asked = within_output_limit(size * count - done);
        size_t got = (size_t)HOST(fread, buffer_piece(COUNTED_PIECE, (char *)data + done, asked),
                                  NUMBER(1), NUMBER(asked), NUMBER(file));
        done += got;
        goes_on = got == asked;
    }
    return done ? done / size : 0;
}

long getdelim(char **line, size_t *room, int delimiter, FILE *file) {
    size_t length = 0;
    for (int letter = EOF; letter != delimiter && (letter = fgetc(file)) != EOF;) {
        if (!*line || length + 2 > *room) {
            char *longer = realloc(*line, 2 * length + 120);
            if (!longer) {
                return -1;
            }
            *line = longer;
            *room = 2 * length + 120;
        }
        (*line)[length++] = (char)letter;
        (*line)[length] = '\0';
    }
    return length ? (long)length : -1;
}

long getline(char **line, size_t *room, FILE *file) {
    return getdelim(line, room, '\n', file);
}

ALSO(fputc, putc) ALSO(fputc, putc_unlocked) ALSO(fputc, fputc_unlocked)
ALSO(fgetc, getc) ALSO(fgetc, getc_unlocked) ALSO(fgetc, fgetc_unlocked)
ALSO(putchar, putchar_unlocked) ALSO(getchar, getchar_unlocked) ALSO(fgets, fgets_unlocked)
ALSO(fputs, fputs_unlocked) ALSO(fread, fread_unlocked) ALSO(fwrite, fwrite_unlocked)
ALSO(fopen, fopen64) ALSO(freopen, freopen64) ALSO(tmpfile, tmpfile64)
ALSO(fseek, fseeko) ALSO(fseek, fseeko64) ALSO(ftell, ftello) ALSO(ftell, ftello64)
ALSO(fgetpos, fgetpos64) ALSO(fsetpos, fsetpos64) ALSO(getdelim, __getdelim)
