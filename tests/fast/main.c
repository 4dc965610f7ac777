#include "check.h"

int main(int argc, char **argv) {
    return run_named_test(argc, argv);
}
