/* One thread ends the program while the others wait. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    printf("before");
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4; i++) {
        if (i == 2) {
            exit(9);
        }
    }
}
