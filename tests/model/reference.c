#include "reference.h"

#include <math.h>

struct range holder_range(int holder) {
    return (struct range){ARRAY_CELLS + holder * HOLDER_CELLS, HOLDER_CELLS};
}

int pointer_cell(int holder) {
    return holder_range(holder).first + offsetof(struct holder, values) / sizeof(double);
}

int target_cell(int holder) {
    return holder * ARRAY_CELLS / HOLDER_COUNT + 4;
}

static int end_of(struct range range) {
    return range.first + range.count;
}

bool range_contains(struct range outer, struct range inner) {
    return outer.first <= inner.first && end_of(inner) <= end_of(outer);
}

bool ranges_overlap(struct range one, struct range other) {
    return one.first < end_of(other) && other.first < end_of(one);
}

enum presence reference_presence(const struct reference *table, struct range range) {
    for (int cell = range.first; cell < end_of(range); cell++) {
        if (table->entry_of[cell] != table->entry_of[range.first]) {
            return PARTIAL;
        }
    }
    return table->entry_of[range.first] ? CONTAINED : ABSENT;
}

int reference_entry_count(const struct reference *table) {
    int count = 0;
    for (int cell = 0; cell < CELL_COUNT; cell++) {
        count += table->entry_of[cell] == &table->entries[cell];
    }
    return count;
}

/* No copy changes where a pointer leads, on either side, so pointer cells stay undefined here. */
static void copy(struct reference *table, enum clause direction, struct range range) {
    for (int cell = range.first; cell < end_of(range); cell++) {
        if (direction == TO) {
            table->device[cell] = table->host[cell];
            table->bytes_to_device += sizeof(double);
        } else {
            table->host[cell] = table->device[cell];
            table->bytes_to_host += sizeof(double);
        }
    }
}

static void create(struct reference *table, struct range range) {
    struct entry *entry = &table->entries[range.first];
    *entry = (struct entry){.range = range};
    for (int cell = range.first; cell < end_of(range); cell++) {
        table->entry_of[cell] = entry;
        table->device[cell] = NAN;
    }
}

static void destroy(struct reference *table, const struct entry *entry) {
    for (int holder = 0; holder < HOLDER_COUNT; holder++) {
        struct attachment *attachment = &table->attachments[holder];
        if (table->entry_of[pointer_cell(holder)] == entry) {
            *attachment = (struct attachment){.pointee = HOST_TARGET};
        } else if (table->entry_of[target_cell(holder)] == entry &&
                   attachment->pointee == DEVICE_TARGET) {
            attachment->pointee = REMOVED_TARGET;
            attachment->count = 0;
        }
    }
    for (int cell = entry->range.first; cell < end_of(entry->range); cell++) {
        table->entry_of[cell] = NULL;
    }
}

void reference_enter(struct reference *table, enum lifetime lifetime, enum clause clause,
                     struct range range) {
    bool is_new = !table->entry_of[range.first];
    if (is_new) {
        create(table, range);
    }
    table->entry_of[range.first]->counts[lifetime]++;
    if ((clause & TO) && (is_new || (clause & ALWAYS))) {
        copy(table, TO, range);
    }
}

void reference_exit(struct reference *table, enum lifetime lifetime, enum clause clause,
                    struct range range) {
    struct entry *entry = table->entry_of[range.first];
    if (!entry) {
        return;
    }
    if (clause & DELETE) {
        entry->counts[DYNAMIC] = 0;
    } else if (entry->counts[lifetime] > 0) {
        entry->counts[lifetime]--;
    }
    bool is_last = entry->counts[DYNAMIC] == 0 && entry->counts[STRUCTURED] == 0;
    if ((clause & FROM) && (is_last || (clause & ALWAYS))) {
        copy(table, FROM, range);
    }
    if (is_last) {
        destroy(table, entry);
    }
}

void reference_update(struct reference *table, enum clause clause, struct range range) {
    if (table->entry_of[range.first]) {
        copy(table, clause, range);
    }
}

void reference_add(struct reference *table, struct range range, double amount) {
    for (int cell = range.first; cell < end_of(range); cell++) {
        table->device[cell] += amount;
    }
}

void reference_attach(struct reference *table, const struct model *model, int holder) {
    struct attachment *attachment = &table->attachments[holder];
    attachment->pointee = DEVICE_TARGET;
    attachment->restores |= model->restores_pointers;
    attachment->count++;
}

void reference_detach(struct reference *table, const struct model *model, int holder) {
    struct attachment *attachment = &table->attachments[holder];
    if (attachment->count > 0) {
        attachment->count--;
    }
    if (attachment->count == 0 && (attachment->restores || model->restores_pointers)) {
        *attachment = (struct attachment){.pointee = HOST_TARGET};
    }
}
