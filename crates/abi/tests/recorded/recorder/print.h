/* Prints addresses so that they are the same in every run. */
#include <stddef.h>
#include <stdint.h>

/* Every address of a record is first shown to `notice`, so that the stack's have an origin. */
void begin_record(const char *title);
void notice(uintptr_t value);

/* A blank, then a number or `OBJECT+OFFSET`. */
void print_value(uintptr_t value);

/* A `word` line for each word in the range that is not zero, once a record. Prints nothing for
 * large data, or for a value that is no address. */
void print_memory(uintptr_t start, size_t bytes);
