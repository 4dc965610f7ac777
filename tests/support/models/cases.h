/* Cases that run once for each model, or pair of models, and the array that most of them use. */
#ifndef COPRESENT_TESTS_MODEL_CASES_H
#define COPRESENT_TESTS_MODEL_CASES_H

#include "model.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(double) };

static inline void fill(double *values) {
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
    }
}

/* Declares an array whose elements are their own indices. */
#define ARRAY(name)                                                                                \
    double name[COUNT];                                                                            \
    fill(name)

/* The host's array must be as filled, plus `amount` on values[first:count:stride] alone. */
#define CHECK_ADDED_TO_STRIDED(values, first, count, stride, amount)                               \
    check_added(__FILE__, __LINE__, values, first, count, stride, amount)
#define CHECK_ADDED_TO(values, first, count, amount)                                               \
    CHECK_ADDED_TO_STRIDED(values, first, count, 1, amount)
#define CHECK_ADDED(values, amount) CHECK_ADDED_TO(values, 0, COUNT, amount)
#define CHECK_STALE(values) CHECK_ADDED(values, 0)

/* All three models must agree. */
#define CHECK_PRESENT(host) check_presence(__FILE__, __LINE__, host, true)
#define CHECK_ABSENT(host) check_presence(__FILE__, __LINE__, host, false)

static inline void check_added(const char *file, int line, const double *values, int first,
                               int count, int stride, double amount) {
    for (int i = 0; i < COUNT; i++) {
        bool is_named = i >= first && i < first + count * stride && (i - first) % stride == 0;
        double expected = is_named ? i + amount : i;
        if (values[i] != expected) {
            check_fail(file, line, "element %d is %g, not %g", i, values[i], expected);
        }
    }
}

static inline void check_presence(const char *file, int line, void *host, bool expected) {
    for (int index = 0; index < MODEL_COUNT; index++) {
        if (models[index]->is_present(host) != expected) {
            check_fail(file, line, "%s finds it %s", models[index]->name,
                       expected ? "absent" : "present");
        }
    }
}

static inline void for_each_pair(void (*body)(const struct model *, const struct model *)) {
    for (int first = 0; first < MODEL_COUNT; first++) {
        for (int second = 0; second < MODEL_COUNT; second++) {
            if (first != second) {
                fprintf(stderr, "%s, then %s\n", models[first]->name, models[second]->name);
                body(models[first], models[second]);
            }
        }
    }
}

/* One case that runs six times, for each `first` model and each other one as `second`. */
#define TEST_PAIRS(name)                                                                           \
    static void name(const struct model *first, const struct model *second);                       \
    TEST(name) {                                                                                   \
        for_each_pair(name);                                                                       \
    }                                                                                              \
    static void name(const struct model *first, const struct model *second)

#define TEST_WITH(name, model)                                                                     \
    TEST(name##_##model) {                                                                         \
        name(&model);                                                                              \
    }

/* The cases NAME_gcc_openmp and NAME_llvm_openmp, whose model is `openmp`. */
#define TEST_EACH_OPENMP(name)                                                                     \
    static void name(const struct model *openmp);                                                  \
    TEST_WITH(name, gcc_openmp)                                                                    \
    TEST_WITH(name, llvm_openmp)                                                                   \
    static void name(const struct model *openmp)

/* Those two and NAME_openacc, whose model is `model`. */
#define TEST_EACH_MODEL(name)                                                                      \
    static void name(const struct model *model);                                                   \
    TEST_WITH(name, openacc)                                                                       \
    TEST_WITH(name, gcc_openmp)                                                                    \
    TEST_WITH(name, llvm_openmp)                                                                   \
    static void name(const struct model *model)

/* The same two names, for a file of OpenMP directives that gcc and clang both compile. */
#ifdef __clang__
#define TEST_THIS_OPENMP(name) TEST(name##_llvm_openmp)
#else
#define TEST_THIS_OPENMP(name) TEST(name##_gcc_openmp)
#endif

/* One kernel from each model, so the device's array grows by MODEL_COUNT. */
static inline void add_in_every_model(double *values) {
    for (int index = 0; index < MODEL_COUNT; index++) {
        models[index]->add(TOFROM, values, BYTES, 1);
    }
}

static inline const struct model *model_other_than(const struct model *model) {
    return model == &openacc ? &llvm_openmp : &openacc;
}

#endif
