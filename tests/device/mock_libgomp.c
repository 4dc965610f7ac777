/* The symbols by which the plugins know GCC 14's libgomp. */

void GOMP_add_alloc(void) {}
void GOMP_offload_register_ver(void) {}
void GOMP_offload_unregister_ver(void) {}
void GOMP_target_ext(void) {}
void GOMP_PLUGIN_fatal(void) {}
