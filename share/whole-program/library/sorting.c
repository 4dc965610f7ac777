/* qsort and bsearch. Equal elements keep their order, as in the host's. */

typedef int comparison(const void *, const void *);

struct sort {
    size_t size;
    comparison *plain;
    int (*with_context)(const void *, const void *, void *);
    void *context;
};

static bool is_in_order(const struct sort *sort, const char *left, const char *right) {
    return (sort->plain ? sort->plain(left, right)
                        : sort->with_context(left, right, sort->context)) <= 0;
}

/* Merges runs of doubling length, with no recursion, since a GPU's call stack is small. */
static void merge_sort(char *elements, size_t count, const struct sort *sort) {
    const size_t size = sort->size, bytes = count * size;
    char *spare = malloc(bytes);
    if (!spare) {
        refuse("qsort has no memory left", "free some before it");
    }
    for (size_t run = size; run < bytes; run *= 2) {
        for (size_t start = 0; start + run < bytes; start += 2 * run) {
            char *left = elements + start, *middle = left + run, *right = middle, *merged = spare;
            char *end = start + 2 * run < bytes ? middle + run : elements + bytes;
            for (; left < middle; merged += size) {
                char **next = right == end || is_in_order(sort, left, right) ? &left : &right;
                memcpy(merged, *next, size);
                *next += size;
            }
            memcpy(elements + start, spare, (size_t)(merged - spare));
        }
    }
    free(spare);
}

void qsort(void *elements, size_t count, size_t size, comparison *compare) {
    merge_sort(elements, count, &(struct sort){.size = size, .plain = compare});
}

void qsort_r(void *elements, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context) {
    merge_sort(elements, count, &(struct sort){size, NULL, compare, context});
}

void *bsearch(const void *key, const void *elements, size_t count, size_t size,
              comparison *compare) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        char *element = (char *)elements + middle * size;
        int order = compare(key, element);
        if (order == 0) {
            return element;
        }
        *(order < 0 ? &high : &low) = middle + (order > 0);
    }
    return NULL;
}
