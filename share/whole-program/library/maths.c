/* math.h, and the most used of complex.h. None of them sets errno. */
#include "../maths.h"

#define FROM_DEVICE(result, name, parameters, arguments)                                           \
    result __nv_##name parameters;                                                                 \
    result name parameters { return __nv_##name arguments; }
#define FOR_DOUBLE(result, name, parameters, arguments)                                            \
    FROM_DEVICE(result, name, parameters, arguments) ALSO(name, name##l)
#define FOR_FLOAT(result, name, parameters, arguments)                                             \
    FROM_DEVICE(result, name##f, parameters, arguments)

#define REAL double
EACH_FUNCTION(FOR_DOUBLE)
#undef REAL
#define REAL float
EACH_FUNCTION(FOR_FLOAT)

/* `f` is the suffix of the type's functions, and `mode` its name in the compiler's. */
#define THE_REST(real, f, mode)                                                                    \
    /* libdevice's for float is approximate. */                                                    \
    real sqrt##f(real x) { return __builtin_sqrt##f(x); }                                          \
    long lrint##f(real x) { return llrint##f(x); }                                                 \
    long lround##f(real x) { return llround##f(x); }                                               \
    real nan##f(const char *payload) { return (void)payload, __builtin_nan##f(""); }               \
    void sincos##f(real x, real *sine, real *cosine) { *sine = sin##f(x), *cosine = cos##f(x); }   \
    real cabs##f(real _Complex z) { return hypot##f(__real__ z, __imag__ z); }                     \
    real carg##f(real _Complex z) { return atan2##f(__imag__ z, __real__ z); }                     \
    real _Complex cexp##f(real _Complex z) {                                                       \
        return exp##f(__real__ z) * __builtin_complex(cos##f(__imag__ z), sin##f(__imag__ z));     \
    }                                                                                              \
    real _Complex clog##f(real _Complex z) {                                                       \
        return __builtin_complex(log##f(cabs##f(z)), carg##f(z));                                  \
    }                                                                                              \
    real _Complex csqrt##f(real _Complex z) {                                                      \
        real large = sqrt##f((cabs##f(z) + fabs##f(__real__ z)) / 2);                              \
        real small = large ? fabs##f(__imag__ z) / (2 * large) : 0;                                \
        bool is_left = __real__ z < 0;                                                             \
        return __builtin_complex(is_left ? small : large,                                          \
                                 copysign##f(is_left ? large : small, __imag__ z));                \
    }                                                                                              \
    real _Complex __mul##mode##3(real a, real b, real c, real d) {                                 \
        return __builtin_complex(a * c - b * d, a * d + b * c);                                    \
    }
THE_REST(double, , dc)
THE_REST(float, f, sc)
ALSO(sqrt, sqrtl) ALSO(lrint, lrintl) ALSO(lround, lroundl) ALSO(cabs, cabsl)

/* Dividing through by the larger part keeps the products in range. */
double _Complex __divdc3(double a, double b, double c, double d) {
    if (fabs(c) < fabs(d)) {
        double ratio = c / d;
        return __builtin_complex(a * ratio + b, b * ratio - a) / (c * ratio + d);
    }
    double ratio = c ? d / c : 0;
    return __builtin_complex(b * ratio + a, b - a * ratio) / (d * ratio + c);
}

float _Complex __divsc3(float a, float b, float c, float d) {
    return (float _Complex)__divdc3(a, b, c, d);
}
