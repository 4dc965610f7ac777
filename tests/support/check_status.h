/* Assertions on the status and the message of a copresent call. */
#ifndef COPRESENT_TESTS_CHECK_STATUS_H
#define COPRESENT_TESTS_CHECK_STATUS_H

#include <copresent.h>

#include "check.h"

#define CHECK_STATUS(call, expected) check_status(__FILE__, __LINE__, #call, call, expected)

#define CHECK_OK(call) check_status(__FILE__, __LINE__, #call, call, COPRESENT_OK)

/* This thread's last message must contain `words`. */
#define CHECK_MESSAGE(words) CHECK_CONTAINS(last_message(), words)

/* The call must fail with that status, and with a message that contains `words`. */
#define CHECK_ERROR(call, expected, words)                                                         \
    (check_status(__FILE__, __LINE__, #call, call, expected), CHECK_MESSAGE(words))

/* Valid until this thread's next call of it. */
static inline const char *last_message(void) {
    static _Thread_local char text[4096];
    copresent_last_error(text, sizeof text);
    return text;
}

static inline void check_status(const char *file, int line, const char *call,
                                copresent_status actual, copresent_status expected) {
    if (actual != expected) {
        check_fail(file, line, "%s gave %s, not %s\nlast message: %s", call,
                   copresent_status_name(actual), copresent_status_name(expected), last_message());
    }
}

#endif
