/* getopt_long, on a list of the program's own. */
#include <getopt.h>
#include <stdio.h>

int main(void) {
    int is_verbose = 0, position = -1;
    const struct option options[] = {{"size", required_argument, NULL, 's'},
                                     {"verbose", no_argument, &is_verbose, 1},
                                     {"colour", optional_argument, NULL, 'c'},
                                     {0}};
    char *words[] = {"tool", "first", "--si=3", "--verbose", "second", "--size", "4", "--colour",
                     "--what", "-s5", "--verbose=1", "--size", NULL};
    for (int option; (option = getopt_long(12, words, "s:", options, &position)) != -1;) {
        printf("%d %s %d %d\n", option, optarg ? optarg : "-", position, is_verbose);
    }
    printf("%s %s\n", words[optind], words[optind + 1]);
}
