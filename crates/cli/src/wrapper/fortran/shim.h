/* What the generated shims of a moved Fortran file call.
 *
 * Array elements are never copied, so a kernel finds what OpenACC has mapped. Descriptors differ,
 * and with them every type that holds one. Such data has a mirror in the other compiler's layout.
 * A third copy holds what was last seen. It tells which side has changed, so that a write through
 * another name is never undone. */
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum side { GFORTRAN, FLANG, SEEN };
enum { MAX_RANK = 15 };

struct member {
    size_t offset[3], count;
    const struct data *data;
};

struct data {
    enum { PLAIN, RECORD, ALLOCATABLE } kind;
    size_t size[3];
    signed char type[2];
    bool is_derived;
    const void *flang_type_info;
    size_t members;
    const struct member *member;
    int rank;
    const struct data *element;
};

struct gfortran_descriptor {
    char *base;
    ptrdiff_t offset;
    size_t length;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct { ptrdiff_t stride, lower, upper; } dim[MAX_RANK];
};

/* For a derived type, two words follow the last dimension in use. */
struct flang_descriptor {
    char *base;
    size_t length;
    int version;
    signed char rank, type, attribute, has_addendum;
    struct { ptrdiff_t lower, extent, step; } dim[MAX_RANK + 1];
};

struct seen_allocation {
    char *base[3];
    struct { ptrdiff_t lower, extent; } dim[];
};

/* An array in neither layout. Steps are in bytes. */
struct view {
    char *base;
    size_t length;
    int rank;
    struct { ptrdiff_t lower, extent, step; } dim[MAX_RANK];
};

static inline void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) {
        fputs("copresent: out of memory in a call between gfortran and flang\n", stderr);
        abort();
    }
    return memory;
}

static inline size_t count_of(const struct view *view) {
    size_t count = 1;
    for (int d = 0; d < view->rank; d++) count *= view->dim[d].extent;
    return count;
}

static inline char *element_of(const struct view *view, size_t index) {
    char *element = view->base;
    for (int d = 0; d < view->rank; d++) {
        element += (ptrdiff_t)(index % view->dim[d].extent) * view->dim[d].step;
        index /= view->dim[d].extent;
    }
    return element;
}

static inline void make_contiguous(struct view *view, char *base, size_t length) {
    view->base = base;
    view->length = length;
    for (int d = 0; d < view->rank; d++) {
        view->dim[d].step = length;
        length *= view->dim[d].extent;
    }
}

static inline void read_view(struct view *view, enum side side, const void *descriptor, int rank,
                             size_t length) {
    const struct gfortran_descriptor *g = descriptor;
    const struct flang_descriptor *f = descriptor;
    view->base = *(char *const *)descriptor;
    view->length = length;
    view->rank = rank;
    for (int d = 0; d < rank; d++) {
        ptrdiff_t extent =
            side == FLANG ? f->dim[d].extent : g->dim[d].upper - g->dim[d].lower + 1;
        /* gfortran takes a first stride of 0 for 1. */
        ptrdiff_t stride = side == FLANG ? 0 : d == 0 && !g->dim[0].stride ? 1 : g->dim[d].stride;
        view->dim[d].lower = side == FLANG ? f->dim[d].lower : g->dim[d].lower;
        view->dim[d].extent = extent > 0 ? extent : 0;
        view->dim[d].step = side == FLANG ? f->dim[d].step : stride * (ptrdiff_t)length;
    }
}

static inline void write_view(const struct view *view, enum side side, void *descriptor,
                              const struct data *element, bool is_allocatable) {
    struct gfortran_descriptor *g = descriptor;
    struct flang_descriptor *f = descriptor;
    *(char **)descriptor = view->base;
    if (side == FLANG) {
        f->length = view->length;
        f->version = FLANG_DESCRIPTOR_VERSION;
        f->rank = view->rank;
        f->type = element->type[FLANG];
        f->attribute = is_allocatable ? 2 : 0;
        f->has_addendum = element->is_derived;
        for (int d = 0; d < view->rank; d++) {
            f->dim[d].lower = is_allocatable ? view->dim[d].lower : 1;
            f->dim[d].extent = view->dim[d].extent;
            f->dim[d].step = view->dim[d].step;
        }
        const void *addendum[2] = {element->flang_type_info, NULL};
        if (element->is_derived) memcpy(&f->dim[view->rank], addendum, sizeof addendum);
    } else if (view->rank > 0) {
        g->offset = g->version = g->attribute = 0;
        g->span = g->length = view->length;
        g->rank = view->rank;
        g->type = element->type[GFORTRAN];
        for (int d = 0; d < view->rank; d++) {
            g->dim[d].stride = view->length ? view->dim[d].step / (ptrdiff_t)view->length : 1;
            g->dim[d].lower = is_allocatable ? view->dim[d].lower : 1;
            g->dim[d].upper = g->dim[d].lower + view->dim[d].extent - 1;
            g->offset -= g->dim[d].lower * g->dim[d].stride;
        }
    }
}

/* One object in the three layouts. */
struct places { char *at[3]; };

static inline struct places part_of(char *const at[3], const size_t offset[3],
                                    const struct data *data, size_t index) {
    struct places part;
    for (int side = GFORTRAN; side <= SEEN; side++)
        part.at[side] = at[side] + (offset ? offset[side] : 0) + index * data->size[side];
    return part;
}

/* The elements that have mirrors of their own. */
static inline size_t mirrored_count(const struct data *data, const struct seen_allocation *seen) {
    size_t count = seen->base[SEEN] != NULL;
    for (int d = 0; d < data->rank; d++) count *= seen->dim[d].extent;
    return count;
}

/* Runs a statement for each `part` inside an object, of the type `inner`, that is not plain. */
#define FOR_EACH_PART(data, object, ...)                                                          \
    for (const struct member *m = (data)->member; m != (data)->member + (data)->members; m++)     \
        for (size_t i = 0; m->data->kind != PLAIN && i < m->count; i++) {                         \
            const struct data *inner = m->data;                                                   \
            struct places part = part_of((object).at, m->offset, inner, i);                       \
            __VA_ARGS__;                                                                          \
        }                                                                                         \
    if ((data)->kind == ALLOCATABLE) {                                                            \
        const struct seen_allocation *all = (void *)(object).at[SEEN];                            \
        for (size_t i = 0, count = mirrored_count(data, all); i < count; i++) {                   \
            const struct data *inner = (data)->element;                                           \
            struct places part = part_of(all->base, NULL, inner, i);                              \
            __VA_ARGS__;                                                                          \
        }                                                                                         \
    }

/* Frees one side's arrays of mirrored elements. It reads only what was seen. */
static inline void release(const struct data *data, struct places object, enum side side) {
    FOR_EACH_PART(data, object, release(inner, part, side))
    struct seen_allocation *seen = (void *)object.at[SEEN];
    if (data->kind == ALLOCATABLE && seen->base[SEEN]) {
        free(seen->base[side]);
        free(seen->base[SEEN]);
        seen->base[SEEN] = NULL;
    }
}

static inline void merge_bytes(struct places object, size_t size) {
    for (int from = FLANG; from >= GFORTRAN; from--) {
        if (memcmp(object.at[from], object.at[SEEN], size) == 0) continue;
        for (size_t i = 0; i < size; i++) {
            char byte = object.at[from][i];
            if (byte != object.at[SEEN][i]) object.at[!from][i] = object.at[SEEN][i] = byte;
        }
    }
}

/* Both runtimes allocate with malloc, so either may free what the other has allocated. */
static inline void merge_allocation(const struct data *data, struct places object) {
    struct seen_allocation *seen = (void *)object.at[SEEN];
    const struct data *element = data->element;
    struct view view;
    if (!((struct flang_descriptor *)object.at[FLANG])->version) {
        view = (struct view){.length = element->size[FLANG], .rank = data->rank};
        write_view(&view, FLANG, object.at[FLANG], element, true);
    }
    for (int from = FLANG; from >= GFORTRAN; from--) {
        read_view(&view, from, object.at[from], data->rank, element->size[from]);
        bool is_changed = view.base != seen->base[from];
        for (int d = 0; d < view.rank; d++) {
            if (!view.base) view.dim[d].lower = view.dim[d].extent = 0;
            is_changed |= view.dim[d].lower != seen->dim[d].lower ||
                          view.dim[d].extent != seen->dim[d].extent;
        }
        if (!is_changed) continue;
        release(data, object, !from);
        seen->base[GFORTRAN] = seen->base[FLANG] = view.base;
        if (view.base && element->kind != PLAIN) {
            seen->base[!from] = zeroed(count_of(&view), element->size[!from]);
            seen->base[SEEN] = zeroed(count_of(&view), element->size[SEEN]);
        }
        for (int d = 0; d < view.rank; d++) {
            seen->dim[d].lower = view.dim[d].lower;
            seen->dim[d].extent = view.dim[d].extent;
        }
        make_contiguous(&view, seen->base[!from], element->size[!from]);
        write_view(&view, !from, object.at[!from], element, true);
        return;
    }
}

/* Gives each side what the other has changed. */
static inline void merge(const struct data *data, struct places object) {
    if (data->kind == ALLOCATABLE) merge_allocation(data, object);
    for (const struct member *m = data->member; m != data->member + data->members; m++)
        if (m->data->kind == PLAIN)
            merge_bytes(part_of(object.at, m->offset, m->data, 0), m->count * m->data->size[SEEN]);
    FOR_EACH_PART(data, object, merge(inner, part))
}

/* The other side's address for `address`, if that is this object or a part of it. */
static inline char *counterpart(const struct data *data, struct places object, enum side side,
                                const struct data *wanted, const char *address) {
    if (data == wanted) return object.at[side] == address ? object.at[!side] : NULL;
    FOR_EACH_PART(data, object, char *found = counterpart(inner, part, side, wanted, address);
                  if (found) return found)
    return NULL;
}

/* A module variable, or an argument of a call in progress. */
struct mirror {
    const struct data *data;
    enum side side; /* of the original */
    struct view original;
    char *copy, *seen;
    struct mirror *next;
};

static struct mirror *variables;
static pthread_mutex_t variables_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread struct mirror *arguments;

static inline struct places places_of(const struct mirror *mirror, size_t index) {
    struct places object;
    object.at[mirror->side] = element_of(&mirror->original, index);
    object.at[!mirror->side] = mirror->copy + index * mirror->data->size[!mirror->side];
    object.at[SEEN] = mirror->seen + index * mirror->data->size[SEEN];
    return object;
}

static inline void merge_all(const struct mirror *mirror, const struct mirror *end) {
    for (; mirror != end; mirror = mirror->next)
        for (size_t i = 0, count = count_of(&mirror->original); i < count; i++)
            merge(mirror->data, places_of(mirror, i));
}

/* Called whenever control passes between the two compilers' code. */
static inline void synchronise(void) {
    merge_all(arguments, NULL);
    if (!variables) return;
    pthread_mutex_lock(&variables_lock);
    merge_all(variables, NULL);
    pthread_mutex_unlock(&variables_lock);
}

static inline char *find_in(const struct mirror *mirror, enum side side, const struct data *wanted,
                            const char *address) {
    char *found = NULL;
    for (; mirror && !found; mirror = mirror->next)
        for (size_t i = 0, count = count_of(&mirror->original); i < count && !found; i++)
            found = counterpart(mirror->data, places_of(mirror, i), side, wanted, address);
    return found;
}

/* gfortran's code gets its own objects back, which are the ones that OpenACC knows. */
static inline char *find_original(const struct data *wanted, const char *address) {
    char *found = find_in(arguments, FLANG, wanted, address);
    if (found || !variables) return found;
    pthread_mutex_lock(&variables_lock);
    found = find_in(variables, FLANG, wanted, address);
    pthread_mutex_unlock(&variables_lock);
    return found;
}

static inline void view_row(struct view *view, void *base, size_t length, size_t count) {
    view->rank = 1;
    view->dim[0].lower = 1;
    view->dim[0].extent = count;
    make_contiguous(view, base, length);
}

static inline void add_variable(struct mirror *mirror, const struct data *data, size_t count,
                                void *gfortran, void *flang) {
    *mirror = (struct mirror){data, GFORTRAN, .copy = flang, .next = variables};
    view_row(&mirror->original, gfortran, data->size[GFORTRAN], count);
    mirror->seen = zeroed(count, data->size[SEEN]);
    variables = mirror;
}

struct argument {
    struct mirror mirror;
    union {
        struct gfortran_descriptor gfortran;
        struct flang_descriptor flang;
    } descriptor;
};

/* Turns the view of the caller's objects into one of the callee's. */
static inline void mirror_view(struct mirror *mirror, struct view *view) {
    const struct data *data = mirror->data;
    size_t count = count_of(view);
    if (mirror->side == FLANG && count > 0) {
        struct view found = *view;
        make_contiguous(&found, find_original(data, view->base), data->size[GFORTRAN]);
        size_t same = found.base != NULL;
        while (same && same < count &&
               find_original(data, element_of(view, same)) == element_of(&found, same))
            same++;
        if (same == count) {
            *view = found;
            return;
        }
    }
    mirror->original = *view;
    mirror->copy = zeroed(count, data->size[!mirror->side]);
    mirror->seen = zeroed(count, data->size[SEEN]);
    mirror->next = arguments;
    arguments = mirror;
    merge_all(mirror, mirror->next);
    make_contiguous(view, mirror->copy, data->size[!mirror->side]);
}

static inline struct mirror *begin(struct argument *argument, enum side caller,
                                   const struct data *data) {
    struct mirror *mirror = &argument->mirror;
    mirror->data = data;
    mirror->side = caller;
    mirror->copy = mirror->seen = NULL;
    return mirror;
}

static inline void *pass_mirror(struct argument *argument, enum side caller, void *address,
                                const struct data *data, size_t count) {
    struct mirror *mirror = begin(argument, caller, data);
    if (!address) return NULL;
    struct view view;
    view_row(&view, address, data->size[caller], count);
    mirror_view(mirror, &view);
    return view.base;
}

static inline void deallocate(void **gfortran_descriptor) {
    if (!gfortran_descriptor) return;
    free(*gfortran_descriptor);
    *gfortran_descriptor = NULL;
}

static inline size_t flang_length(const struct flang_descriptor *descriptor) {
    return descriptor ? descriptor->length : 0;
}

/* gfortran's strides count whole elements, so it needs a section such as `a(:)%x` packed. */
static inline void pack_if_needed(struct mirror *mirror, struct view *view) {
    bool is_needed = false;
    for (int d = 0; d < view->rank && view->length; d++)
        is_needed |= view->dim[d].step % (ptrdiff_t)view->length != 0;
    if (!is_needed) return;
    size_t count = count_of(view), length = view->length;
    mirror->original = *view;
    mirror->copy = zeroed(count, length);
    for (size_t i = 0; i < count; i++)
        memcpy(mirror->copy + i * length, element_of(view, i), length);
    make_contiguous(view, mirror->copy, length);
}

static inline void *pass_array(struct argument *argument, enum side caller, void *descriptor,
                               const struct data *element, int rank, size_t length,
                               bool is_optional) {
    struct mirror *mirror = begin(argument, caller, element);
    /* gfortran passes an unallocated array to an optional dummy as a descriptor of nothing. */
    if (!descriptor || (is_optional && caller == GFORTRAN && !*(void **)descriptor)) return NULL;
    struct view view;
    read_view(&view, caller, descriptor, rank, length);
    if (!view.base) {
        for (int d = 0; d < rank; d++) view.dim[d].extent = 0;
        make_contiguous(&view, (char *)argument, length);
    }
    if (element->kind != PLAIN) mirror_view(mirror, &view);
    else pack_if_needed(mirror, &view);
    write_view(&view, !caller, &argument->descriptor, element, false);
    return &argument->descriptor;
}

/* Called in the reverse order of passing, after `synchronise`. */
static inline void finish(struct argument *argument) {
    struct mirror *mirror = &argument->mirror;
    if (!mirror->copy) return;
    size_t length = mirror->original.length;
    for (size_t i = 0, count = count_of(&mirror->original); i < count; i++) {
        char *original = element_of(&mirror->original, i);
        if (mirror->seen) release(mirror->data, places_of(mirror, i), !mirror->side);
        /* An unchanged element may be a constant. */
        else if (memcmp(original, mirror->copy + i * length, length) != 0)
            memcpy(original, mirror->copy + i * length, length);
    }
    if (mirror->seen) arguments = mirror->next;
    free(mirror->copy);
    free(mirror->seen);
}
