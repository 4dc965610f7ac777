#include "reference.h"

#include "front_end.h"

enum fault planted_fault;

/* A kernel leaves absent data of this size to its own runtime. */
enum { SCALAR_CELLS = 2 };

/* One step, while the reference takes it. */
struct turn {
    const struct step *step;
    const struct model *model;
    struct memory *host;
    struct table *table;
    struct effects *effects;
    bool is_undefined;
};

void reference_start(struct reference *reference) {
    *reference = (struct reference){.host.defined = ~pointer_cells()};
    for (int cell = 0; cell < CELL_COUNT; cell++) {
        reference->host.values[cell] = initial_value(cell);
    }
}

const struct entry *reference_entry(const struct table *table, int cell) {
    for (int index = 0; index < table->entry_count; index++) {
        if (table->entries[index].cells & cell_bit(cell)) {
            return &table->entries[index];
        }
    }
    return NULL;
}

static bool require(struct turn *turn, bool condition) {
    turn->is_undefined |= !condition;
    return condition;
}

/* Null if the range is absent. It must not be present in part. */
static struct entry *find(struct turn *turn, struct range range) {
    struct entry *entry = (struct entry *)reference_entry(turn->table, range.first);
    cell_set cells = cells_of(range);
    require(turn, entry ? !(cells & ~entry->cells) : !(cells & turn->table->present));
    turn->effects->table.reads |= entry ? entry->cells : cells;
    turn->effects->named |= cells;
    return entry;
}

/* No copy changes where a pointer leads, on either side, so pointer cells stay undefined here. */
static void copy(struct turn *turn, enum clause direction, struct range range) {
    struct effects *effects = turn->effects;
    struct memory *to = direction == TO ? &turn->table->memory : turn->host;
    const struct memory *from = direction == TO ? turn->host : &turn->table->memory;
    cell_set cells = cells_of(range), pointers = cells & pointer_cells();
    memcpy(&to->values[range.first], &from->values[range.first], range.count * sizeof(uint64_t));
    to->defined = (to->defined & ~cells) | (from->defined & cells);

    *(direction == TO ? &effects->memory.writes : &effects->memory.reads) |= cells;
    *(direction == TO ? &effects->host.reads : &effects->host.writes) |= cells & ~pointers;
    effects->moved[direction] += range.count;
    effects->pieces += pointers ? 2 : 1;
}

static void write_pointer(struct turn *turn, int node) {
    turn->effects->memory.writes |= cell_bit(pointer_cell(node));
    turn->effects->pieces++;
}

static void restore_pointer(struct turn *turn, int node) {
    turn->table->attachments[node] = (struct attachment){0};
    write_pointer(turn, node);
}

static struct entry *create(struct turn *turn, struct range range) {
    struct table *table = turn->table;
    struct entry *entry = &table->entries[table->entry_count++];
    *entry = (struct entry){.cells = cells_of(range)};
    table->present |= entry->cells;
    table->memory.defined &= ~entry->cells;
    turn->effects->table.writes |= entry->cells;
    return entry;
}

static void destroy(struct turn *turn, struct entry *entry) {
    struct table *table = turn->table;
    for (int node = 0; node < NODE_COUNT; node++) {
        if (entry->cells & cell_bit(pointer_cell(node))) {
            table->attachments[node] = (struct attachment){0};
        } else if ((entry->cells & cell_bit(target_cell(node))) &&
                   table->attachments[node].is_attached) {
            restore_pointer(turn, node);
            turn->effects->table.writes |= cell_bit(pointer_cell(node));
        }
    }
    turn->effects->table.writes |= entry->cells;
    turn->effects->removed |= entry->cells;
    table->present &= ~entry->cells;
    *entry = table->entries[--table->entry_count];
}

static void enter(struct turn *turn, enum count count, enum clause clause, struct range range) {
    struct entry *entry = find(turn, range);
    bool is_new = !entry;
    if (is_new) {
        require(turn, clause != PRESENT || planted_fault == ABSENT_IS_PRESENT);
        /* A node that is not copied in would bring an undefined pointer back to the host. */
        require(turn, range.first < ARRAY_CELLS || (clause & TO));
    }
    if (turn->is_undefined) {
        return;
    }
    entry = is_new ? create(turn, range) : entry;
    bool is_forgotten = planted_fault == ENTERS_COUNT_ONCE && count == DYNAMIC && !is_new;
    entry->counts[count] += !is_forgotten;
    if ((clause & TO) && (is_new || (clause & ALWAYS))) {
        copy(turn, TO, range);
    }
}

/* OpenMP has one count, so its exits and its regions' ends each take the other's if need be. */
static void lower(struct turn *turn, struct entry *entry, enum count count, enum clause clause) {
    bool is_single = is_openmp(turn->step->front_end) && count != STRUCTURED;
    int *own = &entry->counts[count];
    int *other = is_single ? &entry->counts[count == DYNAMIC ? OPENMP_REGION : DYNAMIC] : own;
    if (*own > 0 && !(clause & DELETE)) {
        --*own;
        return;
    }
    /* What happens now depends on the exact counts. */
    turn->effects->table.writes |= entry->cells;
    *other = (clause & DELETE) || *other == 0 ? 0 : *other - 1;
    *own = 0;
}

static void leave(struct turn *turn, enum count count, enum clause clause, struct range range) {
    struct entry *entry = find(turn, range);
    if (!entry || turn->is_undefined) {
        return;
    }
    lower(turn, entry, count, clause);
    bool is_last = !memcmp(entry->counts, (int[COUNT_KINDS]){0}, sizeof entry->counts);
    if ((clause & FROM) && (is_last || (clause & ALWAYS))) {
        copy(turn, FROM, range);
    }
    if (is_last) {
        destroy(turn, entry);
    }
}

static void update(struct turn *turn, enum clause direction, struct range range) {
    struct effects *effects = turn->effects;
    bool is_node = range.first >= ARRAY_CELLS;
    if (find(turn, range)) {
        copy(turn, direction, range);
        effects->pointer_use = is_node ? COPIES_AROUND_POINTER : 0;
    } else if (direction == TO && !is_node && !turn->step->queue) {
        /* If it meets another thread's visit, it copies the values that are there already. */
        effects->table.reads = 0;
        effects->visited = effects->host.reads = cells_of(range);
        effects->perhaps_moved[TO] += range.count;
    }
}

static void attach(struct turn *turn, int node) {
    struct attachment *attachment = &turn->table->attachments[node];
    require(turn, find(turn, node_range(node)) && find(turn, (struct range){target_cell(node), 1}));
    if (attachment->count++ == 0) {
        write_pointer(turn, node);
    }
    attachment->is_attached = true;
    attachment->restores |= turn->model->restores_pointers;
}

static void detach(struct turn *turn, int node, enum clause clause) {
    struct attachment *attachment = &turn->table->attachments[node];
    attachment->count = clause == DELETE || attachment->count == 0 ? 0 : attachment->count - 1;
    if (attachment->count == 0 && (attachment->restores || turn->model->restores_pointers)) {
        restore_pointer(turn, node);
    }
}

/* The kernel's body. With an empty `source`, it adds `amount` and the index. */
static void stir(struct turn *turn, struct range source, uint64_t amount) {
    struct memory *memory = &turn->table->memory;
    struct effects *effects = turn->effects;
    struct range range = turn->step->range;
    cell_set cells = cells_of(range);
    require(turn, !(cells_of(source) & (cells | ~memory->defined)));
    effects->keeps &= !(cells & ~memory->defined);
    for (int i = 0; i < range.count; i++) {
        STIR(memory->values[range.first + i], effects->keeps,
             source.count ? memory->values[source.first + i % source.count] : amount + i);
    }
    memory->defined |= cells;
    effects->memory.reads |= cells_of(source);
    effects->memory.writes |= cells;
    effects->pieces++;
}

/* Does what a kernel does for one clause, on the way in or out. */
static void map_for_kernel(struct turn *turn, enum clause direction, enum clause clause,
                           struct range range, bool is_scalar) {
    struct effects *effects = turn->effects;
    int before = effects->moved[direction];
    (direction == TO ? enter : leave)(turn, STRUCTURED, clause, range);
    if (is_scalar) {
        effects->perhaps_moved[direction] += effects->moved[direction] - before;
        effects->moved[direction] = before;
    }
}

static void kernel(struct turn *turn, enum clause clause, struct range source, bool attaches) {
    const struct step *step = turn->step;
    struct effects *effects = turn->effects;
    const struct attachment *attachment = &turn->table->attachments[step->node];
    bool is_scalar = step->range.count <= SCALAR_CELLS && !find(turn, step->range);
    bool is_source_absent = source.count && !find(turn, source);
    bool is_source_scalar = is_source_absent && source.count <= SCALAR_CELLS;

    map_for_kernel(turn, TO, clause, step->range, is_scalar);
    if (source.count) {
        map_for_kernel(turn, TO, TO, source, is_source_scalar);
    }
    if (attaches) {
        bool restored = attachment->restores;
        attach(turn, step->node);
        effects->memory.reads |= cell_bit(pointer_cell(step->node));
        effects->pointer_use = attachment->restores ? RESTORES_POINTER : LEAVES_ATTACHED;
        if (attachment->count > 1 && attachment->restores != restored) {
            effects->table.writes |= cell_bit(pointer_cell(step->node));
        }
    }
    stir(turn, source, step->amount);
    if (attaches) {
        detach(turn, step->node, RELEASE);
    }
    if (source.count) {
        map_for_kernel(turn, FROM, TO, source, is_source_scalar);
    }
    map_for_kernel(turn, FROM, clause, step->range, is_scalar);

    if (is_source_absent && !is_source_scalar && !attaches) {
        effects->visited = cells_of(source);
        effects->table.reads &= ~effects->visited;
        effects->table.writes &= ~effects->visited;
    }
}

static void follow_pointer(struct turn *turn) {
    const struct memory *memory = &turn->table->memory;
    int node = turn->step->node, before = node_range(node).first;
    require(turn, find(turn, node_range(node)) && find(turn, turn->step->range) &&
                      turn->table->attachments[node].is_attached &&
                      (memory->defined & cell_bit(before)));
    turn->effects->memory.reads |= cell_bit(before) | cell_bit(pointer_cell(node));
    stir(turn, (struct range){0}, memory->values[before]);
}

static void write_host(struct turn *turn, struct range range) {
    for (int i = 0; i < range.count; i++) {
        turn->host->values[range.first + i] = turn->step->amount + i;
    }
    turn->effects->host.writes = cells_of(range) & ~pointer_cells();
    turn->host->defined |= turn->effects->host.writes;
}

static enum count count_of(const struct step *step) {
    /* LLVM compiles `target data` to the calls of `enter data` and `exit data`. */
    if ((step->operation != REGION && step->operation != REGION_END) ||
        step->front_end == LLVM_OPENMP) {
        return DYNAMIC;
    }
    return step->front_end == GCC_OPENMP ? OPENMP_REGION : STRUCTURED;
}

static void change_attachment(struct turn *turn) {
    const struct step *step = turn->step;
    const struct attachment *attachment = &turn->table->attachments[step->node];
    if (step->operation == ENTER_MEMBER || step->operation == ATTACH) {
        attach(turn, step->node);
    } else if (require(turn, find(turn, node_range(step->node)) && attachment->is_attached) &&
               (step->operation == DETACH || turn->model->detaches_on_exit)) {
        detach(turn, step->node, step->clause);
    }
    turn->effects->table.writes |= cell_bit(pointer_cell(step->node));
}

static void take(struct turn *turn) {
    const struct step *step = turn->step;
    struct effects *effects = turn->effects;
    switch (step->operation) {
    case ENTER:
    case REGION:
    case ENTER_MEMBER:
        enter(turn, count_of(step), step->clause, step->range);
        effects->raised = effects->table.reads;
        if (step->operation == ENTER_MEMBER) {
            change_attachment(turn);
        }
        break;
    case EXIT:
    case REGION_END:
    case EXIT_MEMBER:
        if (step->operation == EXIT_MEMBER) {
            change_attachment(turn);
        }
        leave(turn, count_of(step), step->clause, step->range);
        effects->lowered = effects->table.reads;
        break;
    case ATTACH:
    case DETACH:
        change_attachment(turn);
        break;
    case UPDATE:
        update(turn, step->clause, step->range);
        break;
    case KERNEL:
    case COMBINE:
    case MEMBER_KERNEL:
    case MEMBER_COMBINE:
        kernel(turn, step->clause, step->source, step->operation >= ENTER_MEMBER);
        break;
    case UNNAMED_KERNEL:
    case ADDRESS_KERNEL:
        require(turn, find(turn, step->range) || (planted_fault == ABSENT_HAS_ADDRESS &&
                                                  step->operation == ADDRESS_KERNEL));
        stir(turn, (struct range){0}, step->amount);
        break;
    case POINTER_KERNEL:
        follow_pointer(turn);
        break;
    case READ_DEVICE:
        require(turn, find(turn, step->range));
        effects->memory.reads = cells_of(step->range);
        effects->moved[FROM] = step->range.count;
        effects->pieces = 1;
        break;
    case HOST_WRITE:
        write_host(turn, step->range);
        break;
    default:
        break;
    }
}

bool reference_take(struct reference *reference, const struct step *step, int device,
                    struct effects *effects) {
    *effects = (struct effects){.device = device, .keeps = true};
    struct turn turn = {
        .step = step,
        .model = front_ends[step->front_end]->model,
        .host = &reference->host,
        .table = &reference->tables[device],
        .effects = effects,
    };
    struct table before = *turn.table;
    for (int round = 0; round < step->repeats && !turn.is_undefined; round++) {
        take(&turn);
    }
    /* A pointer stays attached only while its target stays. */
    for (int node = 0; node < NODE_COUNT; node++) {
        bool is_named = effects->named & cell_bit(pointer_cell(node));
        if (is_named && before.attachments[node].is_attached) {
            effects->table.reads |= cell_bit(target_cell(node));
        }
    }
    return !turn.is_undefined;
}
