/* Copies that are packed, put off or queued. */
#include "support.h"

enum { ROUNDS = 40 };

TEST(small_updates_of_odd_sizes_keep_to_their_sections) {
    char *a = calloc(5000, 1), *b = calloc(64, 1);
    int *c = present_zeros(3000);
    ENTER(a[:5000], b[:64])
    for (int round = 1; round <= ROUNDS; round++) {
        memset(a, round, 5000);
        memset(b, round, 64);
        fill(c, 3000, round);
        UPLOAD(a[1:4997], b[3:1], c[:3000])
        LOOP(, a[:5000], b[:64], c[:3000])
        for (int i = 0; i < 3000; i++) {
            c[i] += a[i + 1998] + b[i % 64];
        }
        memset(a, -1, 5000);
        DOWNLOAD(a[:4999], c[:3000])
        CHECK(a[0] == 0 && a[1] == round && a[4997] == round && a[4998] == 0 && a[4999] == (char)-1);
        for (int i = 0; i < 3000; i++) {
            CHECK_EQUAL(c[i], round * (2 + (i % 64 == 3)));
        }
    }
}

TEST(a_queued_upload_reads_what_the_download_before_it_brings) {
    int counts[] = {16, 50000, 5 << 20};
    for (size_t k = 0; k < COUNT_OF(counts); k++) {
        int count = counts[k], *data = present_zeros(count), rounds = k < 2 ? ROUNDS : 3;
        for (int round = 0; round < rounds; round++) {
            QUEUE_LOOP(, data[:count])
            for (int i = 0; i < count; i++) {
                data[i]++;
            }
            QUEUE_DOWNLOAD(data[:count])
            QUEUE_UPLOAD(data[:count])
        }
        WAIT
        fill(data, count, -1);
        DOWNLOAD(data[:count])
        check_all(data, count, rounds);
    }
}

struct cell {
    int count;
    int *values;
};

TEST(a_deep_copy_is_whole_before_a_kernel_and_before_a_download) {
    int cells = 3000, *sums = present_zeros(cells);
    struct cell *mesh = calloc((size_t)cells, sizeof *mesh);
    for (int c = 0; c < cells; c++) {
        mesh[c] = (struct cell){1 + c % 40, malloc(40 * sizeof(int))};
    }
    for (int round = 1; round <= 3; round++) {
        ENTER(mesh[:cells])
        for (struct cell *cell = mesh; cell < mesh + cells; cell++) {
            fill(cell->values, cell->count, round);
            ENTER(cell->values[:cell->count])
            fill(cell->values, cell->count, -1);
        }
        if (round == 2) {
            int *last = mesh[cells - 1].values;
            DOWNLOAD(last[:1])
            CHECK_EQUAL(last[0], round);
        }
        LOOP(, mesh[:cells], sums[:cells])
        for (int c = 0; c < cells; c++) {
            sums[c] = mesh[c].values[0] + mesh[c].values[mesh[c].count - 1];
        }
        DOWNLOAD(sums[:cells])
        check_all(sums, cells, 2 * round);
        for (struct cell *cell = mesh; cell < mesh + cells; cell++) {
            LEAVE(cell->values[:cell->count])
        }
        LEAVE(mesh[:cells])
    }
}
