void directive(const char *text);

int a[256], b[256], n, *p = a;
struct pair {
    int x[4], y[4], *p;
} s = {.p = b}, *ps = &s;
struct box {
    int *p;
} box = {b};

int main(void) {
#pragma omp target enter data map(to: a) map(alloc: b[2:4])
#pragma omp target enter data map(always, to: a)
#pragma omp target exit data map(from: a) map(release: b[2:4])
#pragma omp target exit data map(always, from: a) map(delete: b)
#pragma omp target update to(a[2:4]) from(b)
#pragma omp target enter data map(to: p[2:4])
#pragma omp target enter data map(to: p[2:n])
#pragma omp target exit data map(delete: p[:0])
#pragma omp target data map(a) use_device_ptr(p)
    {}
#pragma omp target data use_device_addr(b)
    {}

#pragma omp target enter data map(to: s.x, s.y)
#pragma omp target enter data map(to: s.p[2:4])
#pragma omp target exit data map(from: s.p[2:4])
#pragma omp target enter data map(to: ps->x, ps->p[0:4])
#pragma omp target update from(s.x, s.p[2:4])

#pragma omp target
    a[n] = p[0];
#pragma omp target map(n) map(from: b[2:4])
    b[2] = n;
#pragma omp target is_device_ptr(p) firstprivate(b)
    p[0] = b[0];
#pragma omp target map(s.x, s.p[0:2])
    s.p[0] = s.x[0];
#pragma omp target map(box, box.p[0:2])
    box.p[0] = 1;
}
