/* Every conversion of the printf family. */
#include <limits.h>
#include <stdio.h>

int main(void) {
    char text[16], unended[3] = {'a', 'b', 'c'};
    int so_far = 0;
    volatile size_t room = 6;
    printf("%d %5i %-5u| %05x %#o %+ld %lld %zu %hhd %c %%\n", -1, 2, 3u, 255, 8, 9L, LLONG_MIN,
           sizeof(int), 300, 'q');
    printf("%f %.10e %g %G %a %8.3f %Lf\n", 1.0 / 3, 1e-300, 1e10, 1e-10, 0.75, -2.5f, 1.25L);
    printf("[%*d] [%-*.*s] [%.3s]%n\n", 6, 7, 5, 2, "hello", unended, &so_far);
    printf("%g %d %g %d %g %d %g %d %g %d %g %d %g %d %g %d %g %d %g %d\n", 1., 1, 2., 2, 3., 3, 4.,
           4, 5., 5, 6., 6, 7., 7, 8., 8, 9., 9, 10., so_far);
    int length = snprintf(text, room, "%s", "truncated");
    fprintf(stderr, "%s %d %d\n", text, length, snprintf(NULL, 0, "%.50f", 1e20));
    length = sprintf(text, "a%cb", 0);
    return length + text[2];
}
