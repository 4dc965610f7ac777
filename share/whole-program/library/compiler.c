/* What ../program.h and the linker have the program's code call. */

const int __copresent_on_gpu = ON_GPU;

void *__copresent_next_argument(void *list, size_t bytes, size_t alignment) {
    char *place;
    __builtin_memcpy(&place, list, sizeof place);
    place += -(uintptr_t)place % alignment;
    *(word *)list = (uintptr_t)(place + bytes);
    return place;
}

#if !ON_GPU
void *__copresent_small_struct(void) {
    __builtin_trap();
}
#endif

/* Without OpenMP, a thread's variable is an ordinary one. */
void *__copresent_only_thread(void *variable) {
    return variable;
}
