void directive(const char *text);

int a[256], b[256], n, *p = a;
struct pair {
    int x[4], y[4], *p;
} s = {.p = b}, *ps = &s;
struct box {
    int *p;
} box = {b};
int *rows[2], m;
struct pair pairs[2];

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

#if __GNUC__ >= 14
#pragma omp target map(always, present, to: a) map(present, from: b)
    b[0] = a[0];
#pragma omp target update to(present: a)
#pragma omp target exit data map(present, from: a) map(present, release: b)
#pragma omp target map(pairs[n].x, pairs[m].y)
    pairs[n].x[0] = pairs[m].y[0];
#endif
#if __GNUC__ >= 16
    rows[0] = a, rows[1] = b;
#pragma omp target enter data map(iterator(r = 0:2), to: rows[r][1:2])
#pragma omp target update from(iterator(r = 0:2): rows[r][1:2])
#pragma omp target map(iterator(r = 0:2), tofrom: rows[r][1:2])
    rows[0][1] = 1;
#endif
}
