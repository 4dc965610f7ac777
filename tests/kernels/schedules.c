/* The header's loops under each schedule, and the schedule `auto`. */
#include "support.h"

enum { SIDE = 40 };

static void check_visits(copresent_kernel kernel, const char *schedule, int depth) {
    static int visits[SIDE][SIDE][SIDE];
    copresent_loop loops[3] = {{0, 1}, {0, 1}, {0, 1}};
    for (int level = 0; level < depth; level++) {
        loops[level] = (copresent_loop){-(rand() % (SIDE / 2)), rand() % (SIDE / 2)};
    }
    copresent_argument arguments[] = {COPRESENT_WRITES(visits, sizeof visits),
                                      COPRESENT_INT32(SIDE)};
    memset(visits, 0, sizeof visits);
    enter(visits, sizeof visits);
    CHECK_OK(copresent_launch(kernel, schedule, depth, loops, 2, arguments, COPRESENT_SYNC));
    bring_back(visits, sizeof visits);
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++) {
        int at[] = {cell / SIDE / SIDE, cell / SIDE % SIDE, cell % SIDE}, expected = 1;
        for (int level = 0; level < 3; level++) {
            int index = at[level] - SIDE / 2;
            expected &= loops[level].begin <= index && index < loops[level].end;
        }
        if (visits[at[0]][at[1]][at[2]] != expected) {
            FAIL("%s visits cell %d %d times", schedule, cell, visits[at[0]][at[1]][at[2]]);
        }
    }
}

/* Each letter gets a size, or is left open. */
static void with_random_sizes(const char *form, char *schedule) {
    for (; *form; form++) {
        *schedule++ = *form;
        if (strchr("gwv", *form) && rand() % 3) {
            schedule += sprintf(schedule, "(%d)", 1 + rand() % 9);
        }
    }
    *schedule = '\0';
}

TEST(each_schedule_visits_each_iteration_once) {
    const char *forms[] = {"g",      "v",       "gv",       "gwv",     "s",       "g/wv",
                           "gw/v",   "g/v",     "gv/v",     "g/gv",    "gv/gv",   "g/w/v",
                           "g/gv/v", "v/gv/g",  "gv/gv/v",  "gv/gv/gv", "s/gv/gv", "gw/gv/s"};
    copresent_kernel kernel = KERNEL(count_visits);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        int depth = 1;
        for (const char *letter = forms[i]; *letter; letter++) {
            depth += *letter == '/';
        }
        check_visits(kernel, forms[i], depth);
        for (int round = 0; round < 12; round++) {
            char schedule[64];
            with_random_sizes(forms[i], schedule);
            check_visits(kernel, schedule, depth);
        }
        check_visits(kernel, "auto", depth);
    }
}

TEST(auto_leaves_the_data_as_one_launch_would) {
    ARRAY(values);
    char chosen[64];
    copresent_kernel kernel = KERNEL(add_amount);
    CHECK_STATUS(copresent_kernel_choice(kernel, chosen, sizeof chosen), COPRESENT_ABSENT);
    enter(values, BYTES);
    copresent_queue queue = new_queue();
    CHECK_OK(ADD_AMOUNT(kernel, "gv", values + 8, 40, 1, queue));
    CHECK_OK(ADD_AMOUNT(kernel, "auto", values + 8, 40, 10, queue));
    CHECK_OK(ADD_AMOUNT(kernel, "auto", values + 8, 40, 100, queue));
    CHECK_OK(copresent_kernel_choice(kernel, chosen, sizeof chosen));
    CHECK_OK(ADD_AMOUNT(kernel, chosen, values + 8, 40, 1000, queue));
    bring_back(values, BYTES);
    CHECK_ADDED_TO(values, 8, 40, 1111);
}

TEST(auto_times_only_what_it_can_undo) {
    ARRAY(values);
    void *device;
    enter(values, BYTES);
    CHECK_OK(copresent_lookup(values, BYTES, &device));
    CHECK_OK(LAUNCH(KERNEL(add_amount), "auto", COUNT, COPRESENT_SYNC, COPRESENT_ADDRESS(device),
                    COPRESENT_DOUBLE(1)));
    bring_back(values, BYTES);
    CHECK_ADDED(values, 1);
}
