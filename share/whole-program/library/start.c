/* The program's start and end. The linker says which form main has, and how many constructors. */

/* The linker writes it. It sets the globals whose values lead back to themselves. */
void __copresent_close_rings(void);

struct routine {
    int32_t priority;
    void (*run)(void);
    void *unused;
};

extern const struct routine __copresent_constructors[], __copresent_destructors[];

/* Goes through the priorities upwards, or downwards. */
static void run_routines(const struct routine *routines, int count, int direction) {
    for (int64_t done = INT32_MIN, next; count; done = next) {
        next = INT32_MAX;
        for (int i = 0; i < count; i++) {
            const struct routine *routine = &routines[direction > 0 ? i : count - 1 - i];
            int64_t rank = direction * routine->priority;
            next = rank > done && rank < next ? rank : next;
            if (rank == done) {
                routine->run();
            }
        }
        count = next == INT32_MAX ? 0 : count;
    }
}

static struct handler {
    void (*run)(void);
    struct handler *earlier;
} *last_handler;

int atexit(void (*run)(void)) {
    struct handler *handler = malloc(sizeof *handler);
    if (handler) {
        *handler = (struct handler){run, last_handler};
        last_handler = handler;
    }
    return !handler;
}

FORWARD_LAST(abort, (void), NOTHING)
FORWARD_LAST(_exit, (int status), NUMBER(status))
FORWARD_LAST(__assert_fail,
             (const char *claim, const char *file, unsigned line, const char *function),
             STRING(claim), STRING(file), NUMBER(line), STRING(function))
ALSO(_exit, _Exit)

void exit(int status) {
    for (struct handler *handler; (handler = last_handler);) {
        last_handler = handler->earlier;
        handler->run();
    }
    run_routines(__copresent_destructors, DESTRUCTORS, -1);
    /* Nothing can stop the other threads, so the kernel would not end. */
    if (is_parallel) {
        fflush(NULL);
        _exit(status);
    }
    flush_characters();
    startup->status = status;
    LOAD(team.call) = DISMISSED;
    copresent_platform_leave();
}

#if MAIN_PARAMETERS == 0
#define FIRST(a, b, c)
#elif MAIN_PARAMETERS == 1
#define FIRST(a, b, c) a
#elif MAIN_PARAMETERS == 2
#define FIRST(a, b, c) a, b
#else
#define FIRST(a, b, c) a, b, c
#endif

__typeof__(__builtin_choose_expr(MAIN_RETURNS, 0, (void)0))
programs_main(FIRST(int, char **, char **)) __asm__("main");

__attribute__((noinline)) void copresent_run_main(struct startup *given) {
    static struct thread first = {.in.size = 1};
    *copresent_platform_self() = &first;
    startup = given;
    __copresent_close_rings();
    stdin = host_stream(given, 0);
    stdout = host_stream(given, 1);
    stderr = host_stream(given, 2);
    environ = given->environment;
    take_character_tables();
    run_routines(__copresent_constructors, CONSTRUCTORS, 1);
#if MAIN_RETURNS
    exit(programs_main(FIRST(given->argc, given->argv, environ)));
#else
    programs_main(FIRST(given->argc, given->argv, environ));
    exit(0);
#endif
}
