#include "models/cases.h"

void register_vendor(void);
const void *vendor_entry(void);

TEST_EACH_MODEL(callbacks_reach_their_own_runtime) {
    ARRAY(values);
    register_vendor();
    model->enter(TO, values, BYTES);
    CHECK(vendor_entry() == values);
    model->add(TOFROM, values, BYTES, 1);
    CHECK_STALE(values);
    model->exit(FROM, values, BYTES);
    CHECK(!vendor_entry());
    CHECK_ADDED(values, 1);
}
