/* The text of the running program, to print after a failed check, a fatal error or a crash. */
#include <signal.h>
#include <unistd.h>

#include "program.h"

static const char *const operation_names[OPERATION_COUNT] = {
    [ENTER] = "enter",
    [EXIT] = "exit",
    [UPDATE] = "update",
    [REGION] = "region",
    [KERNEL] = "kernel",
    [UNNAMED_KERNEL] = "kernel with no clause",
    [HOST_WRITE] = "host write",
    [ENTER_MEMBER] = "enter member",
    [EXIT_MEMBER] = "exit member",
    [MEMBER_KERNEL] = "kernel on holder and member",
    [POINTER_KERNEL] = "kernel through the holder's pointer",
};

static char text[1 << 16];
static size_t length;

__attribute__((format(printf, 1, 2))) static void append(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int added = vsnprintf(text + length, sizeof text - length, format, arguments);
    va_end(arguments);
    CHECK(length + added < sizeof text);
    length += added;
}

static void print_listing(void) {
    if (write(STDERR_FILENO, text, length) < 0) {
        _exit(EXIT_CHECK_FAILED);
    }
}

static void print_and_die(int signal_number) {
    print_listing();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

__attribute__((constructor)) static void watch_for_the_end(void) {
    atexit(print_listing);
    signal(SIGSEGV, print_and_die);
    signal(SIGABRT, print_and_die);
}

void listing_start(int seed) {
    append("seed %d failed at the last step of this program (cells from %d on are holders):\n",
           seed, ARRAY_CELLS);
}

void listing_add(const struct step *step, int depth) {
    static const char *const clause_bits[] = {"to", "from", "always", "present", "delete"};
    append("%*s%s %s", 2 * depth + 2, "", step->model->name, operation_names[step->operation]);
    for (size_t bit = 0; bit < COUNT_OF(clause_bits); bit++) {
        if (step->clause & (1 << bit)) {
            append(" %s", clause_bits[bit]);
        }
    }
    append(" [%d:%d]%s\n", step->range.first, step->range.count,
           step->operation == REGION ? " {" : "");
}

void listing_add_region_end(int depth) {
    append("%*s}\n", 2 * depth + 2, "");
}

void listing_finish(void) {
    length = 0;
}
