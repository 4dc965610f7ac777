/* The device's C library and OpenMP runtime, as one unit. A program gets only what it uses, and
 * its own definition of a name wins.
 *
 * It is compiled as for the host, so its structs are the host's. It includes neither stdio.h nor
 * stdlib.h, which rename functions by the language's release; here each has all its names. */
#include "library.h"

#include "strings.c"
#include "compiler.c"
#include "characters.c"
#include "host.c"
#include "heap.c"
#include "streams.c"
#include "formats.c"
#include "system.c"
#include "numbers.c"
#include "random.c"
#include "sorting.c"
#include "maths.c"
#include "environment.c"
#include "options.c"
#include "teams.c"
#include "loops.c"
#include "exclusion.c"
#include "tasks.c"
#include "start.c"
#if ON_GPU
#include "gpu.c"
#endif
