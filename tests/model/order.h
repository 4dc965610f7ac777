/* What is certain to happen before what. This decides whether a step has a defined outcome in
 * spite of queues, tasks and other threads, and so states copresent's promises about waiting.
 *
 * A thread starts a step when the other threads have returned from the earlier steps that do not
 * commute with it. All else runs side by side. No wait for queued work is ever added: a step that
 * would need one which copresent does not promise is refused.
 */
#ifndef COPRESENT_TESTS_ORDER_H
#define COPRESENT_TESTS_ORDER_H

#include "reference.h"

struct event {
    struct step step;
    struct effects effects;
    step_set issued; /* The steps that have returned when this one starts. */
    step_set known;  /* Those whose work is over when this one returns. */
    step_set behind; /* Those whose work is over when this one's is. */
    /* Its device cells that have not been removed since. A new entry has other memory. */
    cell_set live;
    bool needs_added_wait;
};

struct order {
    /* On a GPU a task may be a stream's work, for which a queued step waits only on the device. */
    bool has_chains;
    int count;
    struct event events[MAX_STEPS];
};

/* False, with no change, if the step could race with earlier work. */
bool order_add(struct order *order, const struct step *step, const struct effects *effects);

#endif
