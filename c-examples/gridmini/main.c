/* GridMini's SU(3) x SU(3) benchmark: one model maps the views, and the other may multiply. */
#include <complex.h>
#include <stdio.h>
#include <string.h>

#include "example.h"
#include "lattice.h"

static const struct variant {
    const char *name;
    bool managed;
    void (*map)(struct view *view);
    void (*unmap)(struct view *view);
} variants[] = {
    {"mapped", false, map_deep, unmap_deep},
    {"managed", true, map_shallow, unmap_shallow},
    {"managed+mapped", true, map_deep, unmap_deep},
};

static const struct variant *find_variant(const char *name) {
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        if (strcmp(name, variants[i].name) == 0) {
            return &variants[i];
        }
    }
    errx(EXIT_FAILURE, "usage: su3 mapped|managed|managed+mapped [SITES]");
}

static struct view create_lattice(const struct variant *variant, long sites, uint64_t seed) {
    void *memory;
    if (variant->managed) {
        REQUIRE(copresent_alloc_managed(sites * sizeof(struct su3), &memory));
    } else {
        memory = allocate(sites, sizeof(struct su3));
    }
    struct view view = {memory, sites};
    for (long site = 0; site < sites; site++) {
        for (int i = 0; i < 9; i++) {
            view.data[site].element[i / 3][i % 3].re = uniform(&seed, -1, 1);
            view.data[site].element[i / 3][i % 3].im = uniform(&seed, -1, 1);
        }
    }
    return view;
}

static void destroy_lattice(const struct variant *variant, struct view *view) {
    if (variant->managed) {
        REQUIRE(copresent_free(view->data));
    } else {
        free(view->data);
    }
}

static double complex at(const struct su3 *matrix, int row, int column) {
    return CMPLX(matrix->element[row][column].re, matrix->element[row][column].im);
}

static bool is_product(const struct su3 *z, const struct su3 *x, const struct su3 *y) {
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            double complex error = at(z, row, column);
            for (int k = 0; k < 3; k++) {
                error -= at(x, row, k) * at(y, k, column);
            }
            if (!agrees(creal(error), 0) || !agrees(cimag(error), 0)) {
                return false;
            }
        }
    }
    return true;
}

/* In bytes a second, from the median of many calls. */
static double bandwidth(struct view *z, const struct view *x, const struct view *y) {
    enum { REPEATS = 101 };
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        double start = seconds();
        multiply(z, x, y);
        times[i] = seconds() - start;
    }
    return 3 * z->sites * sizeof(struct su3) / median(times, REPEATS);
}

int main(int argc, char **argv) {
    const struct variant *variant = find_variant(argc == 2 || argc == 3 ? argv[1] : "");
    long sites = argc == 3 ? parse_number(argv[2], 1, 1 << 24) : 8 * 8 * 8 * 8;
    struct view x = create_lattice(variant, sites, 1);
    struct view y = create_lattice(variant, sites, 2);
    struct view z = create_lattice(variant, sites, 3);

    variant->map(&x);
    variant->map(&y);
    variant->map(&z);
    double rate = bandwidth(&z, &x, &y);
    if (variant->map == map_deep && is_product(z.data, x.data, y.data)) {
        errx(EXIT_FAILURE, "the kernel wrote to the host's matrices, not to the mapped ones");
    }
    variant->unmap(&z);
    variant->unmap(&y);
    variant->unmap(&x);

    for (long site = 0; site < sites; site++) {
        if (!is_product(&z.data[site], &x.data[site], &y.data[site])) {
            errx(EXIT_FAILURE, "the product at site %ld differs from the serial one", site);
        }
    }
    printf("%.3f GB/s, %s, %ld sites, matches the serial code\n", rate / 1e9, variant->name, sites);

    destroy_lattice(variant, &x);
    destroy_lattice(variant, &y);
    destroy_lattice(variant, &z);
    return EXIT_SUCCESS;
}
