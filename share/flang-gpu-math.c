/* flang links no mathematical library into a GPU's kernels, and none of its own runtime. This
 * gives them CUDA's functions under C's names, and the runtime's routines for `**`, `mod` and
 * `modulo`. flang calls all of them if it is given `-mllvm -math-runtime=precise`.
 *
 * Compile this file with the clang of flang's release, the same offload flags and -foffload-lto,
 * and link it with the Fortran kernels.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#include <stdint.h>

#pragma omp begin declare target device_type(nohost)

/* clang declares the __nv_* functions, and only when it compiles for the GPU. */
#ifdef __NVPTX__

#define UNARY(name)                                                                                \
    double name(double x) { return __nv_##name(x); }                                               \
    float name##f(float x) { return __nv_##name##f(x); }
#define BINARY(name)                                                                               \
    double name(double x, double y) { return __nv_##name(x, y); }                                  \
    float name##f(float x, float y) { return __nv_##name##f(x, y); }

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(ceil) UNARY(cos)
UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(fabs) UNARY(floor) UNARY(j0) UNARY(j1)
UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh)
UNARY(tgamma) UNARY(y0) UNARY(y1)
BINARY(atan2) BINARY(copysign) BINARY(fmod) BINARY(hypot) BINARY(pow)

#define POWER(name, real, integer)                                                                 \
    real _FortranAFPow##name(real base, integer exponent)                                          \
    {                                                                                              \
        real result = 1;                                                                           \
        for (integer rest = exponent; rest != 0; rest /= 2, base *= base)                          \
            if (rest % 2 != 0)                                                                     \
                result *= base;                                                                    \
        return exponent < 0 ? 1 / result : result;                                                 \
    }

POWER(4i, float, int32_t)
POWER(4k, float, int64_t)
POWER(8i, double, int32_t)
POWER(8k, double, int64_t)

#define REMAINDERS(kind, real, fmod)                                                               \
    real _FortranAModReal##kind(real a, real p, const char *file, int line) { return fmod(a, p); } \
    real _FortranAModuloReal##kind(real a, real p, const char *file, int line)                     \
    {                                                                                              \
        real rest = fmod(a, p);                                                                    \
        return rest != 0 && (rest < 0) != (p < 0) ? rest + p : rest;                               \
    }

REMAINDERS(4, float, __nv_fmodf)
REMAINDERS(8, double, __nv_fmod)

#endif

#pragma omp end declare target
