/* Loads one model after another has mapped the data.
 *
 *     program FIRST_LIBRARY FIRST_MODEL SECOND_LIBRARY SECOND_MODEL
 *
 * The library "self" is the program.
 */
#include <dlfcn.h>

#include "models/cases.h"

static const struct model *load_model(const char *path, const char *name) {
    void *library = dlopen(strcmp(path, "self") == 0 ? NULL : path, RTLD_NOW | RTLD_LOCAL);
    const struct model *model = library ? dlsym(library, name) : NULL;
    if (!model) {
        FAIL("%s", dlerror());
    }
    return model;
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 5);
    ARRAY(values);
    const struct model *first = load_model(argv[1], argv[2]);
    first->enter(TO, values, BYTES);
    first->add(TOFROM, values, BYTES, 1);

    const struct model *second = load_model(argv[3], argv[4]);
    CHECK(second->is_present(values));
    second->add(TOFROM, values, BYTES, 2);
    CHECK_STALE(values);
    second->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 3);
    CHECK(!first->is_present(values));
    return EXIT_SUCCESS;
}
