void directive(const char *text);

int a[256], b[256], n, *p = a;
struct pair {
    int x[4], y[4], *p;
} s = {.p = b};
struct box {
    int *p;
} box = {b};

int main(void) {
#pragma acc enter data copyin(a) create(b[2:4])
#pragma acc exit data copyout(a) delete(b[2:4])
#pragma acc exit data copyout(a) delete(b) finalize
#pragma acc update device(a[2:4]) self(b)
#pragma acc update self(a) if_present
#pragma acc data copy(a) present(b) no_create(n)
    {}
#pragma acc enter data copyin(p[2:4])
#pragma acc enter data copyin(p[2:n])
#pragma acc host_data use_device(a)
    {}
#pragma acc host_data use_device(p) if_present
    {}

#pragma acc enter data copyin(s.x, s.y)
#pragma acc enter data copyin(s.p[2:4])
#pragma acc exit data copyout(s.p[2:4])
#pragma acc exit data delete(s.p[2:4]) finalize
#pragma acc enter data copyin(box.p[0:4])
#pragma acc exit data copyout(box.p[0:4])
#pragma acc exit data copyout(box)
#pragma acc enter data attach(s.p)
#pragma acc exit data detach(s.p)

#pragma acc serial
    a[n] = p[0];
#pragma acc serial copy(n) copyout(b[2:4])
    b[2] = n;
#pragma acc serial present(n) deviceptr(p)
    p[0] = n;
#pragma acc serial copy(s.p[0:2])
    s.p[0] = 1;
#pragma acc serial copy(s.p[0:2], box.p[0:n])
    s.p[0] = box.p[0];
#if __GNUC__ < 13
#pragma acc serial copy(box) attach(box.p)
    box.p[0] = 1;
#endif
}
