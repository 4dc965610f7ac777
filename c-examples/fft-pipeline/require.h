#ifndef REQUIRE_H
#define REQUIRE_H

#include <copresent.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the program if a copresent call failed. */
static inline void require(copresent_status status) {
    if (status != COPRESENT_OK) {
        char message[512];
        copresent_last_error(message, sizeof message);
        fprintf(stderr, "%s: %s\n", copresent_status_name(status), message);
        exit(EXIT_FAILURE);
    }
}

#endif
