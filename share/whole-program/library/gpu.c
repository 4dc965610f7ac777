/* The kernel, and the GPU's own instructions. Each gang is one warp.
 *
 * A thread's own memory is small, and no other can address it. So LLVM's SafeStack pass moves
 * arrays, and variables whose address is taken, to a second stack in device memory. */

#define BUILT_IN(name) __asm__("llvm.nvvm." name)
uint32_t lane(void) BUILT_IN("read.ptx.sreg.tid.x");
uint32_t gang(void) BUILT_IN("read.ptx.sreg.ctaid.x");
void fence_device(void) BUILT_IN("membar.gl");
void fence_system(void) BUILT_IN("membar.sys");
void sleep_for(uint32_t nanoseconds) BUILT_IN("nanosleep");
_Noreturn void end_thread(void) BUILT_IN("exit");

struct own {
    char *stack, *stack_end;
    void *thread;
};

static struct own *own(void) {
    static struct own
        __attribute__((address_space(3), loader_uninitialized)) in_shared_memory[WARP];
    return (struct own *)&in_shared_memory[lane()];
}

/* Each function with such variables calls it first, so this finds an overflow at the next one. */
__attribute__((used)) char **__safestack_pointer_address(void) {
    if (own()->stack < own()->stack_end) {
        __builtin_trap();
    }
    return &own()->stack;
}

void **copresent_platform_self(void) {
    return &own()->thread;
}

void copresent_platform_fence(int reaches_host) {
    reaches_host ? fence_system() : fence_device();
}

void copresent_platform_pause(unsigned round) {
    sleep_for(round < 64 ? 32 : 1024);
}

void copresent_platform_hire(int) {}

void copresent_platform_leave(void) {
    end_thread();
}

void copresent_program(struct startup *given) {
    char *stack = given->stacks + given->main_stack_bytes;
    if (gang() == 0 && lane() == 0) {
        *own() = (struct own){stack, given->stacks, NULL};
        copresent_run_main(given);
    }
#if HAS_OPENMP
    if (gang() > 0) {
        stack += ((gang() - 1) * WARP + lane()) * given->stack_bytes;
        *own() = (struct own){stack + given->stack_bytes, stack, NULL};
        copresent_run_worker();
    }
#endif
}
