#include "solver.h"

#include <math.h>

double relax(double next[SIDE][SIDE], double now[SIDE][SIDE]) {
    double change = 0;
#pragma omp parallel for collapse(2) reduction(max : change)
    for (int i = 1; i < SIDE - 1; i++) {
        for (int j = 1; j < SIDE - 1; j++) {
            next[i][j] = (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]) / 4;
            change = fmax(change, fabs(next[i][j] - now[i][j]));
        }
    }
    return change;
}
