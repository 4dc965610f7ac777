/* The host's main: maps the arguments and the environment, and runs the program as a kernel. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loader.h"

extern char **environ;

void refuse(const char *what, const char *advice) {
    fflush(NULL);
    fprintf(stderr, "copresent: error: %s\n  try: %s\n", what, advice);
    _Exit(EXIT_FAILURE);
}

static const char *last_error(void) {
    static char message[2048];
    copresent_last_error(message, sizeof message);
    return message;
}

void require(copresent_status status) {
    if (status == COPRESENT_NO_DEVICE || status == COPRESENT_INVALID) {
        refuse(last_error(), "another COPRESENT_TARGET than " TARGET " at the link");
    } else if (status != COPRESENT_OK) {
        refuse(last_error(), "a smaller OMP_NUM_THREADS, OMP_STACKSIZE or COPRESENT_CALL_STACK");
    }
}

void require_device(int kind, const char *advice) {
    copresent_device_info info = {.struct_size = sizeof info};
    int device;
    require(copresent_get_device(&device));
    require(copresent_describe_device(device, &info));
    if (info.kind != kind) {
        char what[256];
        snprintf(what, sizeof what, "this program was built for " TARGET ", but the device is: %s",
                 info.name);
        refuse(what, advice);
    }
}

size_t size_from(const char *variable, size_t unit, size_t otherwise) {
    const char *text = getenv(variable), *units = "bkmg", *letter;
    char *end;
    if (!text || !*text) {
        return otherwise;
    }
    long number = strtol(text, &end, 10);
    end += strspn(end, " \t");
    if (*end && (letter = strchr(units, tolower(*end)))) {
        unit = (size_t)1 << 10 * (letter - units);
        end += 1 + strspn(end + 1, "iIbB");
    }
    end += strspn(end, " \t\r\n");
    /* OMP_NUM_THREADS may go on with the numbers of nested regions. */
    if (number <= 0 || number > INT32_MAX || (*end && *end != ',')) {
        refuse(variable, "set this variable to a number above zero, perhaps with K, M or G");
    }
    return (size_t)number * unit;
}

static size_t bytes_of(char **list, int *count) {
    size_t bytes = sizeof *list;
    for (*count = 0; list[*count]; ++*count) {
        bytes += sizeof *list + padded(strlen(list[*count]) + 1);
    }
    return bytes;
}

/* Copies a list and its strings to `*next`. All its addresses are the device's, `shift` away. */
static char **place(char **list, int count, char **next, intptr_t shift) {
    char **copy = (char **)*next;
    *next += (count + 1) * sizeof *list;
    for (int i = 0; i < count; i++) {
        copy[i] = strcpy(*next, list[i]) + shift;
        *next += padded(strlen(list[i]) + 1);
    }
    return (char **)((char *)copy + shift);
}

int main(int argc, char **argv) {
    int variables;
    size_t bytes = sizeof(struct startup) + bytes_of(argv, &argc) + bytes_of(environ, &variables);
    struct startup *startup = calloc(1, bytes);
    copresent_loop threads;
    copresent_kernel kernel = prepare_kernel(startup, &threads);
    require(copresent_host_function_register(serve_request, NULL, &startup->host));

    void *device;
    require(copresent_enter(startup, bytes, 0));
    require(copresent_lookup(startup, bytes, &device));
    intptr_t shift = (intptr_t)device - (intptr_t)startup;
    char *next = (char *)(startup + 1);
    startup->argc = argc;
    startup->argv = place(argv, argc, &next, shift);
    startup->environment = place(environ, variables, &next, shift);
    uintptr_t streams[] = {~(uintptr_t)stdin, ~(uintptr_t)stdout, ~(uintptr_t)stderr};
    memcpy(startup->streams, streams, sizeof streams);
    memcpy(startup->classes, *__ctype_b_loc() - FIRST_CHARACTER, sizeof startup->classes);
    memcpy(startup->lower, *__ctype_tolower_loc() - FIRST_CHARACTER, sizeof startup->lower);
    memcpy(startup->upper, *__ctype_toupper_loc() - FIRST_CHARACTER, sizeof startup->upper);
    require(copresent_update(startup, bytes, COPRESENT_TO_DEVICE));

    copresent_argument argument = COPRESENT_WRITES(startup, bytes);
    if (copresent_launch(kernel, "gv(32)", 1, &threads, 1, &argument, COPRESENT_SYNC)) {
        refuse(last_error(), "if the program is right on the host, it may need more stack: raise "
                             "COPRESENT_CALL_STACK, `ulimit -s` or OMP_STACKSIZE");
    }
    require(copresent_exit(startup, bytes, COPRESENT_TO_HOST));
    return startup->status;
}
