#include "run.h"

#include <pthread.h>

#include "check_status.h"

/* A directive's base pointer lies up to this far below its section. */
enum { BASE_CELLS = 8 };

struct thread {
    pthread_t handle;
    pthread_cond_t woken;
    int number;
    bool has_work;
    step_set awaited;
    int next; /* Where its search for its next step begins. */
};

static struct run run;
static struct thread threads[MAX_THREADS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static step_set returned;
static bool is_stopping;

/* Unpinned, and pinned. */
static union cells *memories[2];
static int *pulse_word;
static uintptr_t pulse_on_device[MAX_DEVICES];

static void beat(void) {
    __atomic_fetch_add(pulse_word, 1, __ATOMIC_RELAXED);
}

static void await_steps(struct thread *thread, step_set steps) {
    pthread_mutex_lock(&lock);
    thread->awaited = steps;
    while (steps & ~returned) {
        pthread_cond_wait(&thread->woken, &lock);
    }
    thread->awaited = 0;
    pthread_mutex_unlock(&lock);
}

static void finish_step(int index) {
    compare_after_step(&run, index);
    beat();
    pthread_mutex_lock(&lock);
    returned |= step_bit(index);
    for (struct thread *thread = threads; thread < threads + MAX_THREADS; thread++) {
        if (thread->awaited && !(thread->awaited & ~returned)) {
            pthread_cond_signal(&thread->woken);
        }
    }
    pthread_mutex_unlock(&lock);
}

/* A program that chooses in both models must choose in each every time. */
static void choose_device(enum front_end front_end, int device) {
    if (run.setting->is_stock || front_end == CALLS) {
        front_ends[run.setting->is_stock ? run.setting->stock : CALLS]->model->set_device(device);
    } else {
        front_ends[front_end]->model->set_device(device);
        front_ends[front_end == OPENACC ? LLVM_OPENMP : OPENACC]->model->set_device(device);
    }
}

static struct section section_of(struct range range) {
    int first = range.first % BASE_CELLS;
    return (struct section){&run.cells->all[range.first - first], first, range.count};
}

static struct directive directive_of(const struct planned_step *planned) {
    const struct step *step = &planned->step;
    struct directive directive = {
        .operation = step->operation,
        .clause = step->clause,
        .device = planned->device,
        .queue = step->queue,
        .data = section_of(step->range),
        .source = section_of(step->source),
        .node = &run.cells->nodes[step->node],
        .keeps = planned->keeps,
        .amount = step->amount,
    };
    bool is_member = step->operation >= ENTER_MEMBER && step->operation != MEMBER_COMBINE;
    if (is_member || step->operation == UNNAMED_KERNEL) {
        directive.data = (struct section){&run.cells->all[step->range.first], 0, step->range.count};
    } else if (step->operation == ADDRESS_KERNEL) {
        void *address = device_address_of(&run, step->range.first);
        directive.data = (struct section){address, 0, step->range.count};
    }
    return directive;
}

static void perform(const struct planned_step *planned) {
    const struct step *step = &planned->step;
    const struct front_end_routines *routines = front_ends[step->front_end];
    struct directive directive = directive_of(planned);
    if (step->is_held) {
        struct pulse pulse = {(uintptr_t)pulse_word, pulse_on_device[planned->device],
                              run.plan->patience};
        routines->hold(planned->device, step->queue, pulse);
    }
    for (int round = 0; round < step->repeats; round++) {
        routines->perform(&directive);
        beat();
    }
}

static void write_host(const struct step *step) {
    for (int i = 0; i < step->range.count; i++) {
        if (!(pointer_cells() & cell_bit(step->range.first + i))) {
            run.cells->all[step->range.first + i] = step->amount + i;
        }
    }
}

static void take_steps(void *context);

/* Returns inside the region's last step, whose directive is the return itself. */
static void take_region_body(void *context) {
    struct thread *thread = context;
    finish_step(thread->next++);
    take_steps(thread);
}

static void take_steps(void *context) {
    struct thread *thread = context;
    for (; thread->next < run.plan->count; thread->next++) {
        const struct planned_step *planned = &run.plan->steps[thread->next];
        const struct step *step = &planned->step;
        if (step->thread != thread->number) {
            continue;
        }
        await_steps(thread, planned->after);
        switch (step->operation) {
        case REGION:
            front_ends[step->front_end]->model->region(
                step->clause, &run.cells->all[step->range.first],
                step->range.count * sizeof(uint64_t), take_region_body, thread);
            break;
        case REGION_END:
            return;
        case READ_DEVICE:
            compare_device_memory(&run, thread->next);
            break;
        case HOST_WRITE:
            write_host(step);
            break;
        case CHOOSE_DEVICE:
            choose_device(step->front_end, step->device);
            break;
        case MEET:
            break;
        default:
            perform(planned);
        }
        finish_step(thread->next);
    }
}

/* Where a wait was missing, work is left over, and must not get the next program blamed. */
static void drain(const struct thread *thread) {
    bool is_drained[FRONT_END_COUNT][MAX_DEVICES] = {0};
    for (int index = 0; index < run.plan->count; index++) {
        const struct planned_step *planned = &run.plan->steps[index];
        enum front_end front_end = planned->step.front_end;
        if (planned->step.thread == thread->number && is_deferred(&planned->step) &&
            !is_drained[front_end][planned->device]) {
            is_drained[front_end][planned->device] = true;
            choose_device(CALLS, planned->device);
            front_ends[front_end]->perform(
                &(struct directive){.operation = WAIT, .device = planned->device});
        }
    }
}

static void take_all_steps(void *context) {
    struct thread *thread = context;
    thread->next = 0;
    choose_device(CALLS, 0);
    take_steps(thread);
    await_steps(thread, step_bit(run.plan->count - 1));
    drain(thread);
}

static void take_part(struct thread *thread) {
    if (run.plan->has_teams) {
        run_in_gcc_team(take_all_steps, thread);
    } else {
        take_all_steps(thread);
    }
}

static void *serve(void *context) {
    struct thread *thread = context;
    pthread_mutex_lock(&lock);
    while (!is_stopping) {
        if (!thread->has_work) {
            pthread_cond_wait(&thread->woken, &lock);
            continue;
        }
        pthread_mutex_unlock(&lock);
        take_part(thread);
        pthread_mutex_lock(&lock);
        thread->has_work = false;
        pthread_cond_signal(&threads[0].woken);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void allocate_memory(int device_count) {
    static union cells unpinned;
    static int word;
    memories[0] = memories[1] = &unpinned;
    pulse_word = &word;
#ifdef COPRESENT_TEST_GPU
    CHECK_OK(copresent_host_alloc(sizeof unpinned, (void **)&memories[1]));
    CHECK_OK(copresent_host_alloc(sizeof word, (void **)&pulse_word));
#endif
    for (int device = 0; device < device_count; device++) {
        void *address = pulse_word;
#ifdef COPRESENT_TEST_GPU
        choose_device(CALLS, device);
        CHECK_OK(copresent_host_device_address(pulse_word, &address));
#endif
        pulse_on_device[device] = (uintptr_t)address;
    }
}

void run_start(struct setting *setting) {
    run.setting = setting;
    int count = front_ends[setting->is_stock ? setting->stock : CALLS]->model->device_count();
    setting->device_count = count < MAX_DEVICES ? count : MAX_DEVICES;
    CHECK(count > 0);
    if (!setting->is_stock) {
        copresent_device_info info = {.struct_size = sizeof info};
        CHECK_OK(copresent_describe_device(0, &info));
        setting->has_chains = info.kind == COPRESENT_DEVICE_CUDA;
    }
    allocate_memory(setting->device_count);
    for (int number = 0; number < MAX_THREADS; number++) {
        struct thread *thread = &threads[number];
        *thread = (struct thread){.woken = PTHREAD_COND_INITIALIZER, .number = number};
        CHECK(number == 0 || pthread_create(&thread->handle, NULL, serve, thread) == 0);
    }
}

static void reset(const struct plan *plan) {
    run.plan = plan;
    run.cells = memories[plan->is_pinned];
    returned = 0;
    for (int cell = 0; cell < CELL_COUNT; cell++) {
        run.cells->all[cell] = initial_value(cell);
    }
    for (int node = 0; node < NODE_COUNT; node++) {
        run.cells->nodes[node].values = &run.cells->all[target_cell(node)];
    }
    for (int device = 0; !run.setting->is_stock && device < run.setting->device_count; device++) {
        choose_device(CALLS, device);
        /* With the earlier programs' blocks gone, a program fails alone as it did among them. */
        CHECK_OK(copresent_pool_trim(0));
        compare_start(&run, device);
    }
}

void run_plan(const struct plan *plan) {
    if (plan->count == 0) {
        return;
    }
    reset(plan);
    pthread_mutex_lock(&lock);
    for (int index = 0; index < plan->count; index++) {
        struct thread *thread = &threads[plan->steps[index].step.thread];
        if (thread != threads && !thread->has_work) {
            thread->has_work = true;
            pthread_cond_signal(&thread->woken);
        }
    }
    pthread_mutex_unlock(&lock);
    take_part(threads);
    pthread_mutex_lock(&lock);
    for (struct thread *thread = threads + 1; thread < threads + MAX_THREADS; thread++) {
        while (thread->has_work) {
            pthread_cond_wait(&threads[0].woken, &lock);
        }
    }
    pthread_mutex_unlock(&lock);
    choose_device(CALLS, plan->steps[plan->count - 1].device);
    compare_after_step(&run, plan->count - 1);
}

void run_stop(void) {
    pthread_mutex_lock(&lock);
    is_stopping = true;
    pthread_mutex_unlock(&lock);
    for (struct thread *thread = threads + 1; thread < threads + MAX_THREADS; thread++) {
        pthread_cond_signal(&thread->woken);
        CHECK_EQUAL(pthread_join(thread->handle, NULL), 0);
    }
}
