/* OpenACC's variadic entry points, which stable Rust cannot define. Their `wait` clauses are
 * performed here, before any data moves, so libcopresent never sees them. */
#include <stdarg.h>

#include "forward.h"

enum { ACC_ASYNC_SYNC = -2 };

/* A launch tag is a code, a device type and an operand. */
enum { LAUNCH_DIMENSIONS = 1, LAUNCH_ASYNC, LAUNCH_WAIT };
enum { CODE_SHIFT = 28, DEVICE_TYPE_MASK = 0x0fff0000, OPERAND_MASK = 0xffff, DIMENSIONS = 3 };

/* As in acc_constructs.rs. */
enum { ENTER, EXIT, UPDATE, ENTER_OR_EXIT };

void copresent_auto_acc_wait(int flags, int async, int queue);
void copresent_auto_acc_standalone(void *caller, int directive, int flags, MAP_PARAMETERS, int async);
void copresent_auto_acc_kernel(void *caller, int flags, void *kernel, MAP_PARAMETERS, int async,
                               const unsigned dimensions[DIMENSIONS]);
_Noreturn void copresent_auto_refuse_launch_tag(void *caller, unsigned tag);

static void perform_waits(int flags, int async, unsigned waits, va_list *queues) {
    while (waits-- > 0) {
        copresent_auto_acc_wait(flags, async, va_arg(*queues, int));
    }
}

#define STANDALONE(name, directive)                                                                \
    void name(int flags, MAP_PARAMETERS, int async, int waits, ...) {                              \
        va_list queues;                                                                            \
        va_start(queues, waits);                                                                   \
        perform_waits(flags, async, (unsigned)waits, &queues);                                     \
        va_end(queues);                                                                            \
        copresent_auto_acc_standalone(CALLER, directive, flags, MAP_ARGUMENTS, async);             \
    }

STANDALONE(GOACC_enter_data, ENTER)
STANDALONE(GOACC_exit_data, EXIT)
STANDALONE(GOACC_update, UPDATE)
STANDALONE(GOACC_enter_exit_data, ENTER_OR_EXIT)

void GOACC_parallel_keyed(int flags, void *kernel, MAP_PARAMETERS, ...) {
    unsigned dimensions[DIMENSIONS] = {0};
    int async = ACC_ASYNC_SYNC;
    va_list tags;
    va_start(tags, kinds);
    for (unsigned tag; (tag = va_arg(tags, unsigned)) != 0;) {
        unsigned operand = tag & OPERAND_MASK;
        switch (tag & DEVICE_TYPE_MASK ? 0 : tag >> CODE_SHIFT) {
        case LAUNCH_DIMENSIONS:
            for (int dimension = 0; dimension < DIMENSIONS; dimension++) {
                if (operand & 1u << dimension) {
                    dimensions[dimension] = va_arg(tags, unsigned);
                }
            }
            break;
        case LAUNCH_ASYNC:
            async = operand == OPERAND_MASK ? va_arg(tags, int) : (int)operand;
            break;
        case LAUNCH_WAIT:
            perform_waits(flags, async, operand, &tags);
            break;
        default:
            copresent_auto_refuse_launch_tag(CALLER, tag);
        }
    }
    va_end(tags);
    copresent_auto_acc_kernel(CALLER, flags, kernel, MAP_ARGUMENTS, async, dimensions);
}
