/* Host calls from each kind of kernel, and how they fail. */
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"
#include "support.h"

typedef int32_t host_function(copresent_host_call *call, void *user);

static copresent_host_function registered(host_function *call, void *user) {
    copresent_host_function function;
    CHECK_OK(copresent_host_function_register(call, user, &function));
    return function;
}

static void call_from_hand_written(copresent_host_function function, struct request *requests,
                                   int count, unsigned char *data, size_t bytes) {
    CHECK_OK(LAUNCH(KERNEL(call_each), "gv", count, COPRESENT_SYNC, COPRESENT_ADDRESS(function),
                    COPRESENT_WRITES(requests, count * sizeof *requests),
                    COPRESENT_WRITES(data, bytes)));
}

static void make_calls(caller *from, copresent_host_function function, struct request *requests,
                       int count, unsigned char *data, size_t bytes) {
    enter(requests, count * sizeof *requests);
    enter(data, bytes);
    from(function, requests, count, data, bytes);
    bring_back(data, bytes);
    bring_back(requests, count * sizeof *requests);
}

#define TEST_EACH_CALLER(name)                                                                     \
    static void name(caller *from);                                                                \
    TEST(name##_openacc) { name(call_from_openacc); }                                              \
    TEST(name##_gcc_openmp) { name(call_from_gcc_openmp); }                                        \
    TEST(name##_llvm_openmp) { name(call_from_llvm_openmp); }                                      \
    TEST(name##_hand_written) { name(call_from_hand_written); }                                    \
    static void name(caller *from)

/* The result is the input's sum. */
static int32_t reverse(copresent_host_call *call, void *calls) {
    const unsigned char *input = call->input;
    for (size_t i = 0; i < call->input_bytes; i++) {
        ((unsigned char *)call->output)[call->input_bytes - 1 - i] = input[i];
        call->result += input[i];
    }
    ++*(int *)calls;
    return 0;
}

/* Each output follows its input, and a byte that must stay lies between two requests. */
static void check_reversals(caller *from, const size_t *sizes, size_t kinds, int count) {
    struct request *requests = calloc((size_t)count, sizeof *requests);
    size_t bytes = 0;
    for (int i = 0; i < count; i++) {
        size_t size = sizes[i % kinds];
        requests[i] = (struct request){bytes, size, bytes + size, size, -1, -1};
        bytes += 2 * size + 1;
    }
    unsigned char *data = malloc(bytes);
    for (size_t i = 0; i < bytes; i++) {
        data[i] = (unsigned char)(i % 251);
    }
    int calls = 0;
    make_calls(from, registered(reverse, &calls), requests, count, data, bytes);
    CHECK_EQUAL(calls, count);
    for (struct request *it = requests; it < requests + count; it++) {
        size_t end = it->output + it->output_bytes;
        for (size_t i = 0; i < it->input_bytes; i++) {
            CHECK_EQUAL(data[end - 1 - i], (it->input + i) % 251);
            it->result -= data[it->input + i];
        }
        CHECK(it->status == COPRESENT_OK && it->result == 0 && data[end] == end % 251);
    }
}

TEST_EACH_CALLER(buffers_of_any_size_and_alignment_go_both_ways) {
    const size_t sizes[] = {8192, 0, 1, 7, 8, 9, 4095, 4096, 4097, 100000};
    check_reversals(from, sizes, COUNT_OF(sizes), 8 * COUNT_OF(sizes));
}

TEST_EACH_CALLER(many_threads_call_at_once) {
    size_t sizes[100] = {5000};
    for (size_t i = 1; i < COUNT_OF(sizes); i++) {
        sizes[i] = i % 20;
    }
    check_reversals(from, sizes, COUNT_OF(sizes), 20000);
}

/* With room for `bytes` of output, of which the first 15 are given back in `text`. */
static struct request call_once(copresent_host_function function, size_t bytes, char text[16]) {
    struct request request = {.output_bytes = bytes, .result = -1};
    strcpy(text, "...............");
    make_calls(call_from_hand_written, function, &request, 1, (unsigned char *)text, 16);
    return request;
}

static int32_t fail(copresent_host_call *call, void *status) {
    memset(call->output, 'x', call->output_bytes);
    return (int32_t)(intptr_t)status;
}

TEST(a_failure_is_the_kernels_status) {
    char text[16];
    copresent_host_function function = registered(fail, (void *)-42);
    struct request request = call_once(function, 4, text);
    CHECK(request.status == -42 && request.result == -1 && text[0] == '.');
    CHECK_EQUAL(call_once(function, SIZE_MAX / 4, text).status, COPRESENT_NO_MEMORY);
    CHECK_OK(copresent_host_function_unregister(function));
    CHECK_EQUAL(call_once(function, 4, text).status, COPRESENT_BAD_HANDLE);
    CHECK_EQUAL(call_once(0, 4, text).status, COPRESENT_BAD_HANDLE);
    CHECK_ERROR(copresent_host_function_unregister(function), COPRESENT_BAD_HANDLE,
                "not a registered");
    CHECK_EQUAL(call_once(registered(fail, NULL), 4, text).status, COPRESENT_OK);
    CHECK_CONTAINS(text, "xxxx...........");
}

static int32_t give(copresent_host_call *call, void *text) {
    call->output = text;
    call->output_bytes = strlen(text);
    return 0;
}

TEST(a_host_function_may_give_its_own_buffer) {
    char text[16];
    copresent_host_function function = registered(give, "abcdef");
    call_once(function, 3, text);
    CHECK_CONTAINS(text, "abc............");
    call_once(function, 15, text);
    CHECK_CONTAINS(text, "abcdef.........");
}

static int32_t update(copresent_host_call *call, void *text) {
    call->output_bytes = 0;
    CHECK_ERROR(copresent_update(text, 16, COPRESENT_TO_HOST), COPRESENT_BUSY, "a host function");
    return 7;
}

TEST(a_host_function_cannot_use_the_device) {
    char text[16];
    CHECK_EQUAL(call_once(registered(update, text), 0, text).status, 7);
}

static int32_t use_directive(copresent_host_call *call, void *values) {
    openacc.add(TOFROM, values, BYTES, 1);
    return (int32_t)call->result;
}

static int32_t give_up(copresent_host_call *call, void *message) {
    puts(message);
    exit(3 + (int)call->result);
}

/* Exit handlers wait for the queue, and so for the kernel. */
static void call_and_sleep(copresent_host_function function) {
    static struct request requests[1000];
    enter(requests, sizeof requests);
    copresent_queue queue;
    CHECK_OK(copresent_queue_from_acc(1, &queue));
    CHECK_OK(LAUNCH(KERNEL(call_each), "gv", 1000, queue, COPRESENT_ADDRESS(function),
                    COPRESENT_WRITES(requests, sizeof requests), COPRESENT_ADDRESS(0)));
    pause();
}

TEST(a_host_function_has_a_directive) {
    ARRAY(values);
    call_and_sleep(registered(use_directive, values));
}

TEST(a_host_function_exits) {
    call_and_sleep(registered(give_up, "the host function gives up"));
}

TEST(a_forked_childs_call_is_cancelled) {
    char text[16];
    int status;
    copresent_host_function function = registered(fail, NULL);
    if (fork() == 0) {
        _exit(call_once(function, 0, text).status);
    }
    wait(&status);
    CHECK_EQUAL(WEXITSTATUS(status), COPRESENT_CANCELLED);
    CHECK_EQUAL(call_once(function, 0, text).status, COPRESENT_OK);
}

#ifdef COPRESENT_TEST_GPU
TEST(a_kernel_dies_in_the_middle_of_calls) {
    copresent_host_function function = registered(fail, NULL);
    CHECK_ERROR(LAUNCH(KERNEL(die_among_calls), "gv", 50000, COPRESENT_SYNC,
                       COPRESENT_ADDRESS(function), COPRESENT_ADDRESS(0)),
                COPRESENT_DEVICE_ERROR, "ILLEGAL_ADDRESS");
    CHECK_OK(copresent_host_function_unregister(function));
}
#endif
