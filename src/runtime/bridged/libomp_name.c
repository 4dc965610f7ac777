/* libomptarget has OMPT's device callbacks only if it can open "libomp.so", which Debian keeps off
 * the search path. This library has that soname, and passes the one call on to the real libomp. */

void (*real_ompt_libomp_connect)(void *tool);

void ompt_libomp_connect(void *tool) {
    real_ompt_libomp_connect(tool);
}
