/* Comes before each source of a whole program.
 *
 * The sources are compiled as for the host, whose va_arg looks in saved registers. A GPU's code
 * generator packs the arguments into a buffer instead, and leaves its address in the va_list. */
#pragma clang system_header

/* As in GCC, for the messages of `assert`. */
#define __PRETTY_FUNCTION__ __func__

extern const int __copresent_on_gpu;
void *__copresent_next_argument(void *__list, __SIZE_TYPE__ __bytes, __SIZE_TYPE__ __alignment);

/* A GPU's library lacks it. The host's convention takes such a value apart. */
void *__copresent_small_struct(void) __asm__("va_arg of a small struct or a complex number");

#ifdef __x86_64__
#define __COPRESENT_ADDRESS(list) (list)
#define __COPRESENT_SMALL 16
#else
#define __COPRESENT_ADDRESS(list) &(list)
#define __COPRESENT_SMALL __SIZE_MAX__
#endif

/* Integers, pointers and real numbers come first among the classes of types. */
#define __COPRESENT_PACKED(list, type)                                                             \
    *(type *)__builtin_choose_expr(                                                                \
        __builtin_classify_type(*(type *)0) > 8 && sizeof(type) <= __COPRESENT_SMALL,              \
        __copresent_small_struct(),                                                                \
        __copresent_next_argument(__COPRESENT_ADDRESS(list), sizeof(type), __alignof__(type)))

#define __builtin_va_arg(list, ...)                                                                \
    (__copresent_on_gpu ? __COPRESENT_PACKED(list, __typeof__(__VA_ARGS__))                        \
                        : __builtin_va_arg(list, __VA_ARGS__))
