#pragma omp requires unified_shared_memory

void directive(const char *text);

/* Asks the recorder for the image. */
unsigned long entries[64];

int a[4] = {1};
#pragma omp declare target to(a)

int main(void) {
#pragma omp target
    a[0] = 1;
}
