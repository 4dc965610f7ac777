/* OpenMP's tasks. Each runs at once, on the thread that makes it, which meets every dependence. */

/* The start of clang's record of a task. A count of its calls lies before it. */
struct task {
    void *shareds;
    int32_t (*body)(int32_t, struct task *);
};

enum { TASK_ALIGNMENT = 64 };

static int *calls_of(struct task *task) {
    return (int *)((char *)task - TASK_ALIGNMENT);
}

struct task *__kmpc_omp_task_alloc(CALLER, int32_t, size_t bytes, size_t shared_bytes,
                                   int32_t (*body)(int32_t, struct task *)) {
    char *memory = aligned_alloc(TASK_ALIGNMENT, TASK_ALIGNMENT + padded(bytes) + shared_bytes);
    if (!memory) {
        refuse("a task has no memory left", "free some before it");
    }
    struct task *task = memset(memory + TASK_ALIGNMENT, 0, bytes);
    *task = (struct task){(char *)task + padded(bytes), body};
    *calls_of(task) = 0;
    return task;
}

void __kmpc_omp_task_begin_if0(CALLER, struct task *task) {
    ++*calls_of(task);
}

void __kmpc_omp_task_complete_if0(CALLER, struct task *task) {
    if (--*calls_of(task) == 0) {
        free(calls_of(task));
    }
}

/* An untied task calls this again for each of its parts. */
int32_t __kmpc_omp_task(CALLER, struct task *task) {
    __kmpc_omp_task_begin_if0(NULL, 0, task);
    task->body(self()->index, task);
    __kmpc_omp_task_complete_if0(NULL, 0, task);
    return 0;
}

int32_t __kmpc_omp_task_with_deps(CALLER, struct task *task, int32_t, void *, int32_t, void *) {
    return __kmpc_omp_task(NULL, 0, task);
}

void __kmpc_omp_taskwait_deps_51(CALLER, int32_t, void *, int32_t, void *, int32_t) {}
int32_t __kmpc_omp_taskwait(CALLER) { return 0; }
int32_t __kmpc_omp_taskyield(CALLER, int32_t) { return 0; }
void __kmpc_taskgroup(CALLER) {}
void __kmpc_end_taskgroup(CALLER) {}
