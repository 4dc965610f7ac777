/* math.h, to fewer digits than the two libraries agree in. */
#include <math.h>
#include <stdio.h>

int main(int argc, char **argv) {
    double (*functions[])(double) = {sin,   cos,  tan,  asin, atan, exp,    log,
                                     log10, sqrt, cbrt, tanh, erf,  tgamma, floor};
    double x = argc / 20.0, whole;
    int exponent;
    (void)argv;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        printf("%.11g ", functions[i](x));
    }
    double fraction = frexp(x, &exponent), part = modf(x * 9, &whole);
    printf("\n%.11g %.11g %.17g %g %d %g %g\n", pow(x, 2.5), atan2(x, -1), fmod(100, x), fraction,
           exponent, part, whole);
    printf("%.9g %.4g %ld %d %d\n", sqrtf(x), expf(x), lround(-x * 10), !isnan(log(-x)),
           !isinf(1 / (x - x)));
}
