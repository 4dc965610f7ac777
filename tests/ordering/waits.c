/* Pending work of one model, then each kind of construct of another, with no wait between them.
 *
 *     program WORK MODEL            in the automatic mode, every construct must wait for the work
 *     program WORK MODEL by-hand    with --no-auto and the data associated by hand, each must be
 *                                   right after an explicit wait, and wrong without one
 */
#include <openacc.h>

#include "gate.h"

struct work {
    const char *name;
    const struct model *model;
    void (*start)(uintptr_t gate, struct holder *holder);
};

static const struct work works[] = {
    {"async_kernel", &openacc, queue_kernel},
    {"async_kernel_through_pointer", &openacc, queue_kernel_through},
    {"async_upload", &openacc, queue_upload},
    {"nowait_kernel", &llvm_openmp, defer_kernel},
    {"nowait_kernel_with_depend", &llvm_openmp, defer_kernel_with_depend},
    {"nowait_kernel_through_pointer", &llvm_openmp, defer_kernel_through},
};

static void kernel(const struct model *model, struct holder *holder) {
    model->add(TOFROM, holder->values, BYTES, 1);
}

static void kernel_without_clause(const struct model *model, struct holder *holder) {
    model->add_unnamed(holder->values, 0, COUNT - 1, 1);
}

static void kernel_through_pointer(const struct model *model, struct holder *holder) {
    model->add_through(holder, BYTES, 1);
}

static void asynchronous_kernel(const struct model *model, struct holder *holder) {
    model->add_async(holder->values, BYTES, 1);
    model->wait();
}

static void kernel_on_device_address(const struct model *model, struct holder *holder) {
    model->add_on_device(model->device_address(holder->values), BYTES, 1);
}

static void update_host(const struct model *model, struct holder *holder) {
    model->update(FROM, holder->values, BYTES);
}

static void update_device(const struct model *model, struct holder *holder) {
    model->update(TO, holder->values, BYTES);
}

static void enter_always(const struct model *model, struct holder *holder) {
    model->enter(ALWAYS_TO, holder->values, BYTES);
}

static void exit_data(const struct model *model, struct holder *holder) {
    model->exit(FROM, holder->values, BYTES);
}

static void update_by_routine(const struct model *model, struct holder *holder) {
    acc_update_self(holder->values, BYTES);
}

static void do_nothing(void *context) {
}

static void region_always(const struct model *model, struct holder *holder) {
    model->region(ALWAYS_TOFROM, holder->values, BYTES, do_nothing, NULL);
}

enum effect { ADDS_ONE, DOWNLOADS, UPLOADS };

static const struct construct {
    const char *name;
    void (*run)(const struct model *model, struct holder *holder);
    enum effect effect;
} constructs[] = {
    {"kernel", kernel, ADDS_ONE},
    {"kernel without a clause", kernel_without_clause, ADDS_ONE},
    {"kernel through the pointer", kernel_through_pointer, ADDS_ONE},
    {"asynchronous kernel", asynchronous_kernel, ADDS_ONE},
    {"kernel on the device address", kernel_on_device_address, ADDS_ONE},
    {"update of the host", update_host, DOWNLOADS},
    {"update of the device", update_device, UPLOADS},
    {"enter data with always", enter_always, UPLOADS},
    {"data region with always", region_always, UPLOADS},
    {"acc_update_self", update_by_routine, DOWNLOADS},
    {"exit data", exit_data, DOWNLOADS},
};

enum mode { AUTOMATIC, BY_HAND_WITH_WAIT, BY_HAND };

static void map(struct holder *holder, enum mode mode) {
    openacc.enter(TO, holder, sizeof *holder);
    openacc.enter_member(holder, BYTES);
    if (mode != AUTOMATIC) {
        lend_to_llvm(holder, sizeof *holder);
        lend_to_llvm(holder->values, BYTES);
    }
}

static void unmap(struct holder *holder, enum mode mode) {
    if (mode != AUTOMATIC) {
        withdraw_from_llvm(holder->values);
        withdraw_from_llvm(holder);
    }
    openacc.exit(DELETE, holder, sizeof *holder);
    openacc.exit(DELETE, holder->values, BYTES);
}

static bool holds_added(const double *values, double amount) {
    for (int i = 0; i < COUNT; i++) {
        if (values[i] != i + amount) {
            return false;
        }
    }
    return true;
}

/* Whether the array ends as it would if the construct ran after the work. */
static bool runs_in_order(const struct work *work, const struct model *model,
                          const struct construct *construct, enum mode mode) {
    static const double expected[] = {
        [ADDS_ONE] = GATED_AMOUNT + 1,
        [DOWNLOADS] = GATED_AMOUNT,
        [UPLOADS] = 0,
    };
    ARRAY(values);
    struct holder holder = {.values = values};
    map(&holder, mode);

    work->start(gate_close(mode == BY_HAND ? EXPECT_NO_WAIT_MS : EXPECT_WAIT_MS), &holder);
    if (mode == BY_HAND_WITH_WAIT) {
        work->model->wait();
    }
    construct->run(model, &holder);
    gate_open();
    work->model->wait();

    if (construct->effect != DOWNLOADS) {
        openacc.update(FROM, values, BYTES);
    }
    unmap(&holder, mode);
    return holds_added(values, expected[construct->effect]);
}

static bool applies(const struct work *work, const struct model *model,
                    const struct construct *construct, bool by_hand) {
    /* Two uploads of the same host data give the same result in either order. */
    if (work->start == queue_upload && construct->effect == UPLOADS) {
        return false;
    }
    /* By hand, an exit either ignores the association or frees memory that a kernel is using. */
    if (by_hand && construct->run == exit_data) {
        return false;
    }
    if (construct->run == enter_always || construct->run == region_always) {
        return model->has_always;
    }
    return construct->run != update_by_routine || model == &openacc;
}

static const struct work *work_named(const char *name) {
    for (size_t index = 0; index < COUNT_OF(works); index++) {
        if (strcmp(works[index].name, name) == 0) {
            return &works[index];
        }
    }
    FAIL("there is no work named %s", name);
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    const struct work *work = work_named(argv[1]);
    const struct model *model = model_named(argv[2]);
    bool by_hand = argc > 3;
    for (size_t index = 0; index < COUNT_OF(constructs); index++) {
        const struct construct *construct = &constructs[index];
        if (!applies(work, model, construct, by_hand)) {
            continue;
        }
        fprintf(stderr, "%s, then %s %s\n", work->name, model->name, construct->name);
        if (by_hand) {
            CHECK(runs_in_order(work, model, construct, BY_HAND_WITH_WAIT));
            CHECK(!runs_in_order(work, model, construct, BY_HAND));
        } else {
            CHECK(runs_in_order(work, model, construct, AUTOMATIC));
        }
    }
    return EXIT_SUCCESS;
}
