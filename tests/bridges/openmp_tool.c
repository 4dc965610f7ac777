/* A user's OMPT tool. It says at the end what it has seen. TOOL_FORM is "newer" or "older" for the
 * form of its callbacks, or "inactive" to register the older ones and then decline. */
#include <omp-tools.h>

#include "vendor.h"

static int kernels, uploads, launches;
static ompt_id_t open_region;

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_id_t region, const void *code) {
    CHECK(strcmp(getenv("TOOL_FORM"), "inactive") != 0);
    CHECK(region && open_region == (endpoint == ompt_scope_begin ? 0 : region));
    open_region = endpoint == ompt_scope_begin ? region : 0;
    kernels += kind == ompt_target && endpoint == ompt_scope_end;
}

static void on_data(ompt_id_t region, ompt_id_t id, ompt_target_data_op_t operation, void *from,
                    int from_device, void *to, int to_device, size_t bytes, const void *code) {
    uploads += operation == ompt_target_data_transfer_to_device && bytes == BYTES &&
               region == open_region;
}

static void on_launch(ompt_id_t region, ompt_id_t id, unsigned teams) {
    CHECK(strcmp(getenv("TOOL_FORM"), "inactive") != 0);
    launches += region == open_region;
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
                          const void *code) {
    target->value = endpoint == ompt_scope_begin ? 77 : target->value;
    on_target(kind, endpoint, device, task, target->value, code);
}

static void on_data_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task,
                        ompt_data_t *target, ompt_id_t *id, ompt_target_data_op_t operation,
                        void *from, int from_device, void *to, int to_device, size_t bytes,
                        const void *code) {
    if (endpoint == ompt_scope_end) {
        on_data(target->value, 0, operation, from, from_device, to, to_device, bytes, code);
    }
}

static int initialize(ompt_function_lookup_t lookup, int host, ompt_data_t *data) {
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    const bool is_newer = strcmp(getenv("TOOL_FORM"), "newer") == 0;
    const int target = is_newer ? ompt_callback_target_emi : ompt_callback_target;
    const int operation =
        is_newer ? ompt_callback_target_data_op_emi : ompt_callback_target_data_op;
    CHECK(set(target, is_newer ? (void *)on_target_emi : (void *)on_target) == ompt_set_always);
    CHECK(set(operation, is_newer ? (void *)on_data_emi : (void *)on_data) == ompt_set_always);
    CHECK(set(ompt_callback_target_submit, (void *)on_launch) == ompt_set_always);
    CHECK(data->value++ == 5);
    return strcmp(getenv("TOOL_FORM"), "inactive") != 0;
}

static void finalize(ompt_data_t *data) {
    CHECK(data->value == 6 && strcmp(getenv("TOOL_FORM"), "inactive") != 0);
    printf("the tool saw %d kernel, %d launch and %d upload\n", kernels, launches, uploads);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {initialize, finalize, {.value = 5}};
    return &tool;
}
