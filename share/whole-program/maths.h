/* The functions that CUDA's libdevice has as __nv_NAME, for double and for float. The CPU device
 * takes them from the host. Each is X(result, name, parameters, arguments), in terms of REAL. */
#define ONE(X, name) X(REAL, name, (REAL x), (x))
#define TWO(X, name) X(REAL, name, (REAL x, REAL y), (x, y))

#define EACH_FUNCTION(X)                                                                           \
    ONE(X, acos) ONE(X, acosh) ONE(X, asin) ONE(X, asinh) ONE(X, atan) ONE(X, atanh) ONE(X, cbrt)  \
    ONE(X, ceil) ONE(X, cos) ONE(X, cosh) ONE(X, erf) ONE(X, erfc) ONE(X, exp) ONE(X, exp10)       \
    ONE(X, exp2) ONE(X, expm1) ONE(X, fabs) ONE(X, floor) ONE(X, j0) ONE(X, j1) ONE(X, lgamma)     \
    ONE(X, log) ONE(X, log10) ONE(X, log1p) ONE(X, log2) ONE(X, logb) ONE(X, nearbyint)            \
    ONE(X, rint) ONE(X, round) ONE(X, sin) ONE(X, sinh) ONE(X, tan) ONE(X, tanh) ONE(X, tgamma)    \
    ONE(X, trunc) ONE(X, y0) ONE(X, y1)                                                            \
    TWO(X, atan2) TWO(X, copysign) TWO(X, fdim) TWO(X, fmax) TWO(X, fmin) TWO(X, fmod)             \
    TWO(X, hypot) TWO(X, nextafter) TWO(X, pow) TWO(X, remainder)                                  \
    X(REAL, fma, (REAL x, REAL y, REAL z), (x, y, z))                                              \
    X(REAL, frexp, (REAL x, int *n), (x, n))                                                       \
    X(REAL, jn, (int n, REAL x), (n, x))                                                           \
    X(REAL, ldexp, (REAL x, int n), (x, n))                                                        \
    X(REAL, modf, (REAL x, REAL *whole), (x, whole))                                               \
    X(REAL, remquo, (REAL x, REAL y, int *n), (x, y, n))                                           \
    X(REAL, scalbn, (REAL x, int n), (x, n))                                                       \
    X(REAL, yn, (int n, REAL x), (n, x))                                                           \
    X(int, ilogb, (REAL x), (x))                                                                   \
    X(long long, llrint, (REAL x), (x))                                                            \
    X(long long, llround, (REAL x), (x))
