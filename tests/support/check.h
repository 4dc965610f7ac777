/* Assertions and named cases for C tests. Needs no other file, under gcc or clang.
 *
 *     TEST(adds) {
 *         CHECK_EQUAL(1 + 1, 2);
 *     }
 *
 *     int main(int argc, char **argv) {
 *         return run_named_test(argc, argv);
 *     }
 *
 * `program adds` then runs that case. Cases may be spread over the program's source files.
 */
#ifndef COPRESENT_TESTS_CHECK_H
#define COPRESENT_TESTS_CHECK_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 1 is left to copresent and the runtimes, so that their fatal errors can be told from ours. */
enum { EXIT_CHECK_FAILED = 2, EXIT_SKIPPED = 77 };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the test with a printf-style message. */
#define FAIL(...) check_fail(__FILE__, __LINE__, __VA_ARGS__)

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))

/* Compares integers, pointers or floating-point numbers exactly, and shows both on failure. */
#define CHECK_EQUAL(actual, expected)                                                              \
    do {                                                                                           \
        __typeof__(1 ? (actual) : (expected)) actual_ = (actual);                                  \
        __typeof__(actual_) expected_ = (expected);                                                \
        if (actual_ != expected_) {                                                                \
            fprintf(stderr, "%s is ", #actual);                                                    \
            CHECK_PRINT(actual_);                                                                  \
            fprintf(stderr, ", not ");                                                             \
            CHECK_PRINT(expected_);                                                                \
            fprintf(stderr, "\n");                                                                 \
            FAIL("%s differs from %s", #actual, #expected);                                        \
        }                                                                                          \
    } while (0)

#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, text, part)

/* Ends a test that cannot run here. */
#define SKIP(reason) (printf("skipped: %s\n", reason), exit(EXIT_SKIPPED))

/* Defines a case and adds it to the program's table. */
#define TEST(name)                                                                                 \
    static void test_##name(void);                                                                 \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static struct test_case entry = {#name, test_##name, NULL};                                \
        entry.next = test_cases;                                                                   \
        test_cases = &entry;                                                                       \
    }                                                                                              \
    static void test_##name(void)

struct test_case {
    const char *name;
    void (*run)(void);
    struct test_case *next;
};

/* Weak, so that all source files share one table. */
__attribute__((weak)) struct test_case *test_cases;

/* Runs the case that argv[1] names, and returns the program's exit status. */
static inline int run_named_test(int argc, char **argv) {
    for (const struct test_case *entry = test_cases; entry && argc > 1; entry = entry->next) {
        if (strcmp(entry->name, argv[1]) == 0) {
            entry->run();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "usage: %s CASE\ncases:\n", argv[0]);
    for (const struct test_case *entry = test_cases; entry; entry = entry->next) {
        fprintf(stderr, "  %s\n", entry->name);
    }
    return EXIT_CHECK_FAILED;
}

__attribute__((noreturn, format(printf, 3, 4))) static inline void
check_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: check failed: ", file, line);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n");
    va_end(arguments);
    exit(EXIT_CHECK_FAILED);
}

static inline void check_contains(const char *file, int line, const char *text, const char *part) {
    if (!strstr(text, part)) {
        check_fail(file, line, "\"%s\" is missing from:\n%s", part, text);
    }
}

static inline void check_print_integer(long long value) {
    fprintf(stderr, "%lld", value);
}

static inline void check_print_real(double value) {
    fprintf(stderr, "%.17g", value);
}

static inline void check_print_pointer(const void *value) {
    fprintf(stderr, "%p", value);
}

#define CHECK_PRINT(value)                                                                         \
    _Generic((value),                                                                              \
        int: check_print_integer,                                                                  \
        unsigned: check_print_integer,                                                             \
        long: check_print_integer,                                                                 \
        unsigned long: check_print_integer,                                                        \
        long long: check_print_integer,                                                            \
        unsigned long long: check_print_integer,                                                   \
        float: check_print_real,                                                                   \
        double: check_print_real,                                                                  \
        default: check_print_pointer)(value)

#endif
