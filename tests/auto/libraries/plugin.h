/* What plugin.c and plugin.F90 export, whichever compiler builds them. */
#ifndef COPRESENT_TESTS_PLUGIN_H
#define COPRESENT_TESTS_PLUGIN_H

/* The declared global `factors` starts as this, plus the library's VARIANT. */
enum { FIRST_FACTOR = 10 };

/* The host's address of factors[0]. */
int *plugin_factor(void);
/* Sets it on the host, and updates the device. */
void plugin_set_factor(int factor);
/* Multiplies by it, in a kernel. */
int plugin_scale(int value);

/* The rest is plugin.c's alone. Maps a `link` variable with this value, for a kernel to read. */
int plugin_read_linked(int value);
/* Enters a static array with this value, for a kernel to read, and leaves it mapped. */
int plugin_read_entered(int value);
/* Updates data that is absent, which is an error. */
void plugin_fail(void);

#endif
