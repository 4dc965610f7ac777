/* A plan as text. */
#include "front_end.h"
#include "plan.h"

static const char *const operation_names[OPERATION_COUNT] = {
    [ENTER] = "enter",
    [EXIT] = "exit",
    [UPDATE] = "update",
    [REGION] = "region",
    [REGION_END] = "end of region",
    [KERNEL] = "kernel",
    [COMBINE] = "kernel",
    [UNNAMED_KERNEL] = "kernel with no clause on",
    [ADDRESS_KERNEL] = "kernel on the device address of",
    [READ_DEVICE] = "copy from the device address of",
    [HOST_WRITE] = "host write",
    [WAIT] = "wait",
    [FOLLOW] = "wait for the other queue",
    [CHOOSE_DEVICE] = "choose device",
    [MEET] = "all threads meet",
    [ENTER_MEMBER] = "enter",
    [EXIT_MEMBER] = "exit",
    [ATTACH] = "attach",
    [DETACH] = "detach",
    [MEMBER_KERNEL] = "kernel",
    [MEMBER_COMBINE] = "kernel",
    [POINTER_KERNEL] = "kernel that names the node alone, on",
};

static void print_range(FILE *out, const struct step *step, struct range range, bool is_member) {
    if (step->operation == ATTACH || step->operation == DETACH) {
        fprintf(out, " node%d.values", step->node);
    } else if (is_member) {
        fprintf(out, " node%d.values[0:%d] = a[%d:%d]", step->node, range.count, range.first,
                range.count);
    } else if (range.first >= ARRAY_CELLS) {
        fprintf(out, " node%d", (range.first - ARRAY_CELLS) / NODE_CELLS);
    } else if (range.count) {
        fprintf(out, " a[%d:%d]", range.first, range.count);
    }
}

static void print_step(FILE *out, const struct step *step) {
    static const char *const clause_bits[] = {"to", "from", "always", "present", "delete"};
    enum operation operation = step->operation;
    if (operation != HOST_WRITE && operation != MEET) {
        fprintf(out, "%s ", front_ends[step->front_end]->model->name);
    }
    fputs(operation_names[operation], out);
    for (size_t bit = 0; bit < COUNT_OF(clause_bits); bit++) {
        if (step->clause & (1 << bit)) {
            fprintf(out, " %s", clause_bits[bit]);
        }
    }
    print_range(out, step, step->range, operation >= ENTER_MEMBER && operation != MEMBER_COMBINE);
    if (step->source.count) {
        fputs(", to", out);
        print_range(out, step, step->source, operation == MEMBER_COMBINE);
    }
    if (operation == CHOOSE_DEVICE) {
        fprintf(out, " %d", step->device);
    }
    if (step->queue) {
        fprintf(out, ", %s %d%s", is_task(step) ? "nowait in chain" : "queue", step->queue,
                step->is_held ? ", held" : "");
    }
    if (step->repeats > 1) {
        fprintf(out, ", %d times", step->repeats);
    }
}

/* The other threads' steps that this one waits for, and that no step before it has implied. */
static void print_awaited(FILE *out, const struct plan *plan, int index) {
    const struct planned_step *planned = &plan->steps[index];
    step_set implied = 0;
    for (int each = index - 1; each >= 0; each--) {
        if (planned->after & ~implied & step_bit(each)) {
            implied |= plan->steps[each].after;
            if (plan->steps[each].step.thread != planned->step.thread) {
                fprintf(out, " (after %d)", each);
            }
        }
    }
}

void print_plan(FILE *out, const struct plan *plan) {
    if (plan->has_teams) {
        fputs("     each thread is in a parallel region of GCC's\n", out);
    }
    if (plan->is_pinned) {
        fputs("     on a GPU, the data is pinned\n", out);
    }
    for (int index = 0; index < plan->count; index++) {
        fprintf(out, "%3d  thread %d: ", index, plan->steps[index].step.thread);
        print_step(out, &plan->steps[index].step);
        print_awaited(out, plan, index);
        fputc('\n', out);
    }
}
