/* Time, files by number, and the other things that only the host knows. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

FORWARD(time_t, time, (time_t *now), CHANGED(now))
FORWARD(clock_t, clock, (void), NOTHING)
FORWARD(clock_t, times, (struct tms *used), CHANGED(used))
FORWARD(int, clock_gettime, (clockid_t clock, struct timespec *now), NUMBER(clock), CHANGED(now))
FORWARD(int, clock_getres, (clockid_t clock, struct timespec *tick), NUMBER(clock), CHANGED(tick))
FORWARD(int, timespec_get, (struct timespec *now, int base), CHANGED(now), NUMBER(base))
FORWARD(int, gettimeofday, (struct timeval *now, void *zone), CHANGED(now),
        CHANGED((struct timezone *)zone))
FORWARD(int, getrusage, (__rusage_who_t who, struct rusage *used), NUMBER(who), CHANGED(used))
FORWARD(int, nanosleep, (const struct timespec *pause, struct timespec *left), INPUT(pause),
        CHANGED(left))
FORWARD(int, usleep, (unsigned microseconds), NUMBER(microseconds))
FORWARD(unsigned, sleep, (unsigned seconds), NUMBER(seconds))
FORWARD(time_t, mktime, (struct tm *parts), CHANGED(parts))
FORWARD(time_t, timegm, (struct tm *parts), CHANGED(parts))
FORWARD(struct tm *, gmtime_r, (const time_t *when, struct tm *parts), INPUT(when), CHANGED(parts))
FORWARD(struct tm *, localtime_r, (const time_t *when, struct tm *parts), INPUT(when),
        CHANGED(parts))
FORWARD(size_t, strftime, (char *text, size_t bytes, const char *format, const struct tm *parts),
        buffer_piece(PRINTED_PIECE, text, bytes), NUMBER(within_output_limit(bytes)),
        STRING(format), INPUT(parts))

static struct tm last_parts;
static char last_date[64], last_message[256], last_locale[512];

struct tm *gmtime(const time_t *when) {
    return gmtime_r(when, &last_parts);
}

struct tm *localtime(const time_t *when) {
    return localtime_r(when, &last_parts);
}

double difftime(time_t end, time_t start) {
    return (double)(end - start);
}

FORWARD(char *, asctime, (const struct tm *parts), INPUT(parts), TEXT_RESULT(last_date))
FORWARD(char *, ctime, (const time_t *when), INPUT(when), TEXT_RESULT(last_date))
FORWARD(char *, strerror, (int error), NUMBER(error), TEXT_RESULT(last_message))
FORWARD(char *, setlocale, (int kind, const char *name), NUMBER(kind), STRING(name),
        TEXT_RESULT(last_locale))

int open(const char *path, int flags, ...) {
    va_list list;
    va_start(list, flags);
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(list, int) : 0;
    va_end(list);
    return (int)HOST(open, STRING(path), NUMBER(flags), NUMBER(mode));
}

FORWARD(int, creat, (const char *path, mode_t mode), STRING(path), NUMBER(mode))
FORWARD(int, mkstemp, (char *pattern), text_piece(CHANGED_PIECE, pattern))
FORWARD(int, close, (int number), NUMBER(number))
FORWARD(int, isatty, (int number), NUMBER(number))
FORWARD(long, read, (int number, void *data, size_t bytes), NUMBER(number),
        buffer_piece(COUNTED_PIECE, data, bytes), NUMBER(within_output_limit(bytes)))
FORWARD(long, write, (int number, const void *data, size_t bytes), NUMBER(number),
        buffer_piece(INPUT_PIECE, data, bytes), NUMBER(bytes))
FORWARD(long, lseek, (int number, long offset, int from), NUMBER(number), NUMBER(offset),
        NUMBER(from))
FORWARD(int, stat, (const char *path, struct stat *facts), STRING(path), CHANGED(facts))
FORWARD(int, fstat, (int number, struct stat *facts), NUMBER(number), CHANGED(facts))
FORWARD(int, access, (const char *path, int mode), STRING(path), NUMBER(mode))
FORWARD(int, unlink, (const char *path), STRING(path))
FORWARD(int, mkdir, (const char *path, mode_t mode), STRING(path), NUMBER(mode))
FORWARD(int, rmdir, (const char *path), STRING(path))
FORWARD(int, chdir, (const char *path), STRING(path))
FORWARD(int, gethostname, (char *name, size_t bytes), buffer_piece(TEXT_PIECE, name, bytes),
        NUMBER(within_output_limit(bytes)))
FORWARD(int, getpid, (void), NOTHING)
FORWARD(int, getpagesize, (void), NOTHING)
FORWARD(long, sysconf, (int name), NUMBER(name))
ALSO(open, open64) ALSO(lseek, lseek64) ALSO(mkstemp, mkstemp64)

FORWARD(int, stat64, (const char *path, struct stat64 *facts), STRING(path), CHANGED(facts))
FORWARD(int, fstat64, (int number, struct stat64 *facts), NUMBER(number), CHANGED(facts))

char *getcwd(char *path, size_t bytes) {
    char own[PATH_MAX];
    bytes = path && bytes < sizeof own ? bytes : sizeof own;
    if (!HOST(getcwd, buffer_piece(TEXT_PIECE, own, bytes), NUMBER(bytes))) {
        return NULL;
    }
    return path ? strcpy(path, own) : strdup(own);
}
