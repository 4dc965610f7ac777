/* What GCC 12 lacks: mappers, strided updates, modifiers, and lambdas that capture by reference. */
extern "C" void directive(const char *text);

int a[256], b[256], g[8][8], *p = a;
struct vec {
    int n, unmapped, *data;
} v = {4, 0, a}, vs[2] = {{4, 0, a}, {8, 0, b}};
struct outer {
    int x[4];
    vec inner;
} o = {{}, {4, 0, b}};
#pragma omp declare mapper(vec v) map(v.n, v.data[0:v.n])

int main() {
#pragma omp target enter data map(present, to: a)
#pragma omp target enter data map(close, to: a)
#pragma omp target data map(ompx_hold, tofrom: a)
    {}
#pragma omp target update to(present: a)

#pragma omp target update to(a[2:4:3])
#pragma omp target update to(p[2:4:3])
#pragma omp target update from(g[1:2][2:2:2])
#pragma omp target update from(g[0:2:3][2:4])
#pragma omp target update to(o.x[1:2:2])

#pragma omp target enter data map(always, to: v)
#pragma omp target update from(v)
#pragma omp target exit data map(delete: v)
#pragma omp target enter data map(to: vs)
#pragma omp target enter data map(to: o.x, o.inner)
#pragma omp target map(v)
    v.data[0] = 1;

    int local[4] = {};
    auto lambda = [&local] { local[0] = 1; };
#pragma omp target map(local)
    lambda();
}
