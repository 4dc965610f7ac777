/* A stack machine, with tables of functions, unions, bit fields and a ring of globals. */
#include <stdio.h>
#include <string.h>

struct cell {
    unsigned is_real : 1, uses : 7;
    union {
        long integer;
        double real;
    };
};

static double value(struct cell cell) { return cell.is_real ? cell.real : cell.integer; }
static struct cell add(struct cell a, struct cell b) {
    return (struct cell){0, a.uses + b.uses, {value(a) + value(b)}};
}
static struct cell divide(struct cell a, struct cell b) {
    return (struct cell){1, 1, .real = value(a) / value(b)};
}

static struct operation {
    char symbol;
    struct cell (*apply)(struct cell, struct cell);
    struct operation *next;
} operations[] = {{'+', add, &operations[1]}, {'/', divide, &operations[0]}};

int main(int argc, char **argv) {
    struct cell stack[8], *top = stack;
    struct operation *operation = &operations[argc % 2];
    (void)argv;
    for (const char *step = "94/7+25+/83/+9/"; *step; step++) {
        if (strchr("+/", *step)) {
            while (operation->symbol != *step) {
                operation = operation->next;
            }
            top--;
            top[-1] = operation->apply(top[-1], *top);
        } else {
            *top++ = (struct cell){0, 1, {*step - '0'}};
        }
        printf("%g(%d) ", value(top[-1]), top[-1].uses);
    }
}
