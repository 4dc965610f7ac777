enum { SIDE = 48 };

/* Returns the largest change. */
double relax(double next[SIDE][SIDE], double now[SIDE][SIDE]);
