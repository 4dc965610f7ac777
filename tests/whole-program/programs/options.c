/* getopt, with its globals. */
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "ab:c::n:")) != -1;) {
        printf("%c %s %d\n", option, optarg ? optarg : "-", option == '?' ? optopt : optind);
    }
    while (optind < argc) {
        puts(argv[optind++]);
    }
}
