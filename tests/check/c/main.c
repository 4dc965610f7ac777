/* check_c [--faulty] CASE...: runs the cases in order. */
#include "cases.h"

bool is_faulty;
int repeats = 3;
double *shared;

double *new_array(void) {
    double *values = malloc(BYTES);
    CHECK(values != NULL);
    fill(values);
    return values;
}

int main(int argc, char **argv) {
    is_faulty = argc > 1 && strcmp(argv[1], "--faulty") == 0;
    shared = new_array();
    int next = 1 + is_faulty;
    int status;
    do {
        char *arguments[] = {argv[0], argv[next]};
        status = run_named_test(next < argc ? 2 : 1, arguments);
    } while (status == EXIT_SUCCESS && ++next < argc);
    return status;
}
