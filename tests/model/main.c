/* Runs seeded random programs, each step of which comes from any of the three models, and compares
 * the outcome of every step with a reference table.
 *
 *     model FIRST_SEED COUNT          mixed programs, for the automatic mode
 *     model FIRST_SEED COUNT MODEL    one model on its own runtime, which checks the reference
 */
#include <math.h>

#include "program.h"

enum { STEPS_PER_PROGRAM = 80, MAX_STEPS_PER_REGION = 8 };

static int times_run[OPERATION_COUNT];

static void run_step(struct program *program, struct step step);

static void run_drawn_steps(struct program *program, int count) {
    for (; count > 0 && program->steps_left > 0; count--) {
        program->steps_left--;
        run_step(program, draw_step(program));
    }
}

static void run_region_body(void *context) {
    struct program *program = context;
    compare_with_reference(program);
    run_drawn_steps(program, 1 + draw_below(program, MAX_STEPS_PER_REGION));
    listing_add_region_end(program->depth - 1);
}

static void run_region(struct program *program, struct step step) {
    enum lifetime lifetime = step.model->has_structured_regions ? STRUCTURED : DYNAMIC;
    reference_enter(&program->reference, lifetime, step.clause, step.range);
    program->open_regions[program->depth++] = step.range;
    step.model->region(step.clause, &program->cells[step.range.first],
                       step.range.count * sizeof(double), run_region_body, program);
    program->depth--;
    reference_exit(&program->reference, lifetime, step.clause, step.range);
}

static void write_host(struct program *program, struct range range, double first_value) {
    for (int offset = 0; offset < range.count; offset++) {
        program->cells[range.first + offset] = first_value + offset;
        program->reference.host[range.first + offset] = first_value + offset;
    }
}

static void run_step(struct program *program, struct step step) {
    struct reference *table = &program->reference;
    struct holder *holder = &program->holders[step.holder];
    double *host = &program->cells[step.range.first];
    size_t bytes = step.range.count * sizeof(double);

    listing_add(&step, program->depth);
    times_run[step.operation]++;
    switch (step.operation) {
    case ENTER:
        step.model->enter(step.clause, host, bytes);
        reference_enter(table, DYNAMIC, step.clause, step.range);
        break;
    case EXIT:
        step.model->exit(step.clause, host, bytes);
        reference_exit(table, DYNAMIC, step.clause, step.range);
        break;
    case UPDATE:
        step.model->update(step.clause, host, bytes);
        reference_update(table, step.clause, step.range);
        break;
    case REGION:
        run_region(program, step);
        break;
    case KERNEL:
        step.model->add(step.clause, host, bytes, step.amount);
        reference_enter(table, STRUCTURED, step.clause, step.range);
        reference_add(table, step.range, step.amount);
        reference_exit(table, STRUCTURED, step.clause, step.range);
        break;
    case UNNAMED_KERNEL:
        step.model->add_unnamed(host, 0, step.range.count - 1, step.amount);
        reference_add(table, step.range, step.amount);
        break;
    case ENTER_MEMBER:
        step.model->enter_member(holder, bytes);
        reference_enter(table, DYNAMIC, TO, step.range);
        reference_attach(table, step.model, step.holder);
        break;
    case EXIT_MEMBER:
        step.model->exit_member(holder, bytes);
        if (step.model->detaches_on_exit) {
            reference_detach(table, step.model, step.holder);
        }
        reference_exit(table, DYNAMIC, FROM, step.range);
        break;
    case MEMBER_KERNEL:
        step.model->add_to_member(holder, bytes, step.amount);
        reference_enter(table, STRUCTURED, TOFROM, step.range);
        reference_attach(table, step.model, step.holder);
        reference_add(table, step.range, step.amount);
        reference_detach(table, step.model, step.holder);
        reference_exit(table, STRUCTURED, TOFROM, step.range);
        break;
    case POINTER_KERNEL:
        step.model->add_through(holder, bytes, step.amount);
        reference_add(table, step.range, step.amount);
        break;
    default:
        write_host(program, step.range, step.amount);
    }
    compare_with_reference(program);
}

static void delete_all_entries(struct program *program) {
    for (int cell = CELL_COUNT - 1; cell >= 0; cell--) {
        const struct entry *entry = program->reference.entry_of[cell];
        if (entry) {
            const struct model *model = draw_step(program).model;
            run_step(program, (struct step){model, EXIT, DELETE, .range = entry->range});
        }
    }
}

static void run_program(int seed, const struct model *stock_model) {
    struct program program = {
        .random_state = seed,
        .stock_model = stock_model,
        .steps_left = STEPS_PER_PROGRAM,
    };
    write_host(&program, (struct range){0, CELL_COUNT}, 1);
    for (int holder = 0; holder < HOLDER_COUNT; holder++) {
        program.holders[holder].values = &program.cells[target_cell(holder)];
        /* Not a number: pointers are compared apart. */
        program.reference.host[pointer_cell(holder)] = NAN;
    }
    listing_start(seed);
    compare_start(&program);
    run_drawn_steps(&program, STEPS_PER_PROGRAM);
    delete_all_entries(&program);
    listing_finish();
}

int main(int argc, char **argv) {
    if (argc < 3) {
        FAIL("usage: %s FIRST_SEED COUNT [MODEL]", argv[0]);
    }
    int first_seed = atoi(argv[1]);
    int count = atoi(argv[2]);
    const struct model *stock_model = argc > 3 ? model_named(argv[3]) : NULL;
    for (int seed = first_seed; seed < first_seed + count; seed++) {
        run_program(seed, stock_model);
    }
    /* One seed is for reproducing a failure; a sweep must have drawn every operation. */
    int expected_operations = stock_model ? ENTER_MEMBER : OPERATION_COUNT;
    for (int operation = 0; count > 1 && operation < expected_operations; operation++) {
        CHECK(times_run[operation] > 0);
    }
    printf("%d programs agree with the reference\n", count);
    return EXIT_SUCCESS;
}
