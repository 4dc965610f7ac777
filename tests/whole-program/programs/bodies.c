/* A chaotic orbit, which shows any difference in rounding. */
#include <math.h>
#include <stdio.h>

int main(void) {
    double place[3][2] = {{1, 3}, {-2, -1}, {1, -1}}, speed[3][2] = {{0}}, mass[3] = {3, 4, 5};
    for (int step = 0; step < 20000; step++) {
        for (int i = 0; i < 3; i++) {
            for (int j = 0; j < 3; j++) {
                volatile double x = place[j][0] - place[i][0], y = place[j][1] - place[i][1];
                double square = x * x + y * y + 0.01,
                       pull = 1e-3 * mass[j] / (square * sqrt(square));
                speed[i][0] += pull * x;
                speed[i][1] += pull * y;
            }
        }
        for (int i = 0; i < 6; i++) {
            place[i / 2][i % 2] += 1e-3 * speed[i / 2][i % 2];
        }
    }
    printf("%a %a\n", place[0][0], place[2][1]);
}
