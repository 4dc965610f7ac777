int library_global[8];
#pragma acc declare create(library_global)
