#include <stdio.h>

#include "solver.h"

int main(void) {
    double plates[2][SIDE][SIDE] = {{{0}}};
    int steps = 0;
    for (int j = 0; j < SIDE; j++) {
        plates[0][0][j] = plates[1][0][j] = 100;
    }
    while (relax(plates[!(steps % 2)], plates[steps % 2]) > 0.1) {
        steps++;
    }
    printf("%d steps, %.12f\n", steps, plates[0][5][SIDE / 2]);
}
