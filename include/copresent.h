/* copresent: one device present table for OpenACC and OpenMP code from different compilers.
 *
 * Conventions
 *   - A call acts on the calling thread's current device, and may come from any thread.
 *   - No call ends the process. A call that fails leaves the table and every runtime as they
 *     were, leaves its outputs unwritten, and keeps a message for copresent_last_error.
 *   - A null pointer, a range that overflows, and an unknown flag are COPRESENT_INVALID.
 *   - Mapping or copying zero bytes succeeds and changes nothing, whatever the address.
 *   - Handles are never reused. Zero, a destroyed handle and a handle of another kind are
 *     COPRESENT_BAD_HANDLE.
 *   - The caller sets `struct_size` to the size of the struct. Later releases only append fields.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef COPRESENT_H
#define COPRESENT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Statuses and messages ---- */

typedef int32_t copresent_status;

#define COPRESENT_OK 0
#define COPRESENT_ABSENT 1         /* Nothing is mapped or allocated there. */
#define COPRESENT_PARTIAL 2        /* The range overlaps an entry without lying inside it. */
#define COPRESENT_BUSY 3           /* Still in use, so it cannot be removed. */
#define COPRESENT_INVALID 4        /* An argument or a COPRESENT_* variable makes no sense. */
#define COPRESENT_CONFLICT 5       /* Already mapped, in another way. */
#define COPRESENT_NO_MEMORY 6      /* Device or pinned memory is exhausted. */
#define COPRESENT_NO_DEVICE 7      /* No driver, no such device, or a runtime cannot use it. */
#define COPRESENT_BAD_HANDLE 8     /* A null, stale or wrong-kind handle. */
#define COPRESENT_NOT_CONTIGUOUS 9 /* A strided or assumed-size Fortran array. */
#define COPRESENT_RUNTIME_ERROR 10 /* An offload runtime refused. */
#define COPRESENT_DEVICE_ERROR 11  /* The driver, or work on the device, failed. */
#define COPRESENT_PENDING 12       /* The event has not completed yet. */
#define COPRESENT_CANCELLED 13     /* A user event was destroyed, or outlived the program. */
#define COPRESENT_FAULT 14         /* An assertion or a verification found a fault. */
#define COPRESENT_INTERNAL 15      /* A bug in copresent. */

/* "COPRESENT_ABSENT" and so on; "unknown" for other numbers. The text is static. */
const char *copresent_status_name(copresent_status status);

/* This thread's last failure. Like snprintf: writes at most `size` bytes, the last one NUL, and
 * returns the length of the whole text. `buffer` may be null. A success does not clear it. */
size_t copresent_last_error(char *buffer, size_t size);

/* ---- Library and devices ---- */

/* "MAJOR.MINOR.PATCH". The text is static. */
const char *copresent_version(void);

/* Opens the current device and starts every loaded runtime on it, now rather than at first
 * use. Call it after dlopen to lend the table to a runtime that came with it, and on a GPU
 * without `copresent run` before the first OpenACC construct. */
copresent_status copresent_init(void);

/* Withdraws every entry from every runtime, on all devices, without copying, and frees the memory
 * of entries that the table owns. Repeatable, and the library stays usable. Memory from
 * copresent_alloc stays the caller's. BUSY while an entry is held or in an open region. */
copresent_status copresent_shutdown(void);

#define COPRESENT_DEVICE_CPU 1
#define COPRESENT_DEVICE_CUDA 2

/* Stands for host memory where a call takes a device number. */
#define COPRESENT_HOST (-1)

typedef struct copresent_device_info {
    size_t struct_size;
    int32_t number;
    int32_t kind; /* COPRESENT_DEVICE_CPU or COPRESENT_DEVICE_CUDA. */
    size_t memory_bytes;
    char name[128];
} copresent_device_info;

copresent_status copresent_device_count(int *count);

/* Chooses the device for this thread, in copresent and in every runtime, and for threads that
 * have not used one yet. NO_DEVICE for a number out of range. A thread also follows changes of its
 * OpenACC or OpenMP device; outside the automatic mode, lookups follow after any other call. */
copresent_status copresent_set_device(int device);
copresent_status copresent_get_device(int *device);
copresent_status copresent_describe_device(int device, copresent_device_info *info);

/* ---- Device memory ---- */

/* Zero bytes gives a null pointer. NO_MEMORY when the device is full. */
copresent_status copresent_alloc(size_t bytes, void **device);

/* Memory that host and device both address. Associate it with itself to make it present. */
copresent_status copresent_alloc_managed(size_t bytes, void **pointer);

/* Frees what either call above gave; null is ignored. BUSY while any of it is associated, ABSENT
 * for an unknown address, INVALID for an interior one. */
copresent_status copresent_free(void *device);

/* Freed device memory is kept for reuse, up to a limit. Trimming gives all but `keep_bytes` back
 * to the driver. A limit of zero switches the pool off. */
copresent_status copresent_pool_trim(size_t keep_bytes);
copresent_status copresent_pool_set_limit(size_t bytes);

/* ---- Sharing and association ---- */

/* Makes data that one runtime has mapped present in all. Counted. Unshare before that runtime
 * unmaps it. ABSENT if none has it, PARTIAL if one has only part of it, CONFLICT if two have
 * different copies. */
copresent_status copresent_share(const void *host, size_t bytes);

/* Undoes one share of the entry that contains `host`. ABSENT if there is none; BUSY if it is the
 * last and the entry is in use. */
copresent_status copresent_unshare(const void *host);

/* Makes the caller's device memory, or a slice of it, present in all runtimes at once. Nothing is
 * copied, the memory is never freed, and `host`, which may equal `device`, is never read. An
 * identical repeat changes nothing. PARTIAL on an overlap; CONFLICT if the host range or the
 * device range is mapped already; INVALID if the memory is not this device's. */
copresent_status copresent_associate(const void *host, void *device, size_t bytes);

/* ABSENT for an unknown address; INVALID for an interior one, or an entry that was not
 * associated; BUSY while it is held, shared, entered or in an open region. */
copresent_status copresent_disassociate(const void *host);

/* ---- Lookup ---- */

/* The device address of any range inside an entry. Zero bytes asks about the one address.
 * ABSENT or PARTIAL otherwise. The answer is a snapshot; a hold keeps it true. */
copresent_status copresent_lookup(const void *host, size_t bytes, void **device);

/* The reverse, for interior addresses too. */
copresent_status copresent_host_address(const void *device, void **host);

/* A lookup that makes the entry's removal BUSY until copresent_unhold. Counted. */
copresent_status copresent_hold(const void *host, size_t bytes, void **device);
copresent_status copresent_unhold(const void *host);

/* ---- Present-or-copy mapping ---- */

#define COPRESENT_TO_DEVICE 1u  /* Copy in, if the entry is new. */
#define COPRESENT_TO_HOST 2u    /* Copy out, if this is the last reference. */
#define COPRESENT_ALWAYS 4u     /* Copy whatever the counts are. */
#define COPRESENT_PRESENT 8u    /* Enter, region: ABSENT rather than allocate. */
#define COPRESENT_FINALIZE 16u  /* Exit, detach: set the count to zero. */
#define COPRESENT_IF_PRESENT 32u /* Exit, update: succeed on absent data. */

/* Raises the dynamic count, allocating and lending to every runtime if the data is absent. Data
 * that a runtime has mapped is shared, not copied. Takes TO_DEVICE, ALWAYS and PRESENT. */
copresent_status copresent_enter(const void *host, size_t bytes, uint32_t flags);

/* Lowers the dynamic count; the entry goes when both counts are zero. Takes TO_HOST, ALWAYS,
 * FINALIZE and IF_PRESENT. ABSENT if that count is zero; BUSY if the entry would go but is held. */
copresent_status copresent_exit(void *host, size_t bytes, uint32_t flags);

/* Copies a range inside an entry, leaving attached pointers alone on both sides. Takes one of
 * TO_DEVICE and TO_HOST, and IF_PRESENT. */
copresent_status copresent_update(void *host, size_t bytes, uint32_t flags);

/* Regions nest on a stack per thread. copresent_region_map raises the structured count for the
 * innermost one and takes TO_DEVICE, TO_HOST, ALWAYS and PRESENT. Ending a region releases what
 * it mapped. INVALID with no open region, or for one that is not the innermost. */
typedef uint64_t copresent_region;
copresent_status copresent_region_begin(copresent_region *region);
copresent_status copresent_region_map(void *host, size_t bytes, uint32_t flags);
copresent_status copresent_region_end(copresent_region region);

/* `pointer` is the address of a pointer member. Attaching points its device copy at the device
 * copy of its target; the last detach restores the host value. Counted. ABSENT unless both are
 * present, or when detaching what is not attached. Detach takes FINALIZE. */
copresent_status copresent_attach(const void *pointer);
copresent_status copresent_detach(const void *pointer, uint32_t flags);

/* A handle names an entry after its host memory has gone. It goes stale with the entry. */
typedef uint64_t copresent_mapping;
copresent_status copresent_mapping_of(const void *host, copresent_mapping *mapping);

/* Removes the entry, whatever its shares and dynamic count, without touching host memory.
 * `device`, which may be null, receives the entry's device address, or null if the table owned
 * the memory and freed it. BUSY while it is held or in an open region. */
copresent_status copresent_release(copresent_mapping mapping, void **device);

/* ---- Looking at the table ---- */

#define COPRESENT_OWNER_TABLE 1   /* Allocated by an enter, a region or a directive. */
#define COPRESENT_OWNER_CALLER 2  /* Associated. */
#define COPRESENT_OWNER_RUNTIME 3 /* Shared from a runtime's own table. */
#define COPRESENT_OWNER_IMAGE 4   /* A declared global. */

typedef struct copresent_entry_info {
    size_t struct_size;
    void *host;
    void *device;
    size_t bytes;
    uint64_t structured_count;
    uint64_t dynamic_count;
    uint64_t share_count;
    uint64_t hold_count;
    uint64_t attach_count; /* Summed over the pointers in this entry. */
    int32_t owner;         /* COPRESENT_OWNER_*. */
    int32_t device_number;
    char name[64];   /* Empty if it has none; cut to fit. */
    char origin[64]; /* The call or construct that made it. */
} copresent_entry_info;

/* Names the entry that contains `host`, for messages, reports and traces. */
copresent_status copresent_set_name(const void *host, const char *name);
copresent_status copresent_describe(const void *host, copresent_entry_info *info);

/* Visits a snapshot of the entries in address order, until `visit` returns non-zero. No lock is
 * held meanwhile, so `visit` may call copresent. */
copresent_status copresent_for_each(int (*visit)(const copresent_entry_info *info, void *user),
                                    void *user);

/* The table as text, an entry a line. Fills `buffer` as copresent_last_error does. */
size_t copresent_dump(char *buffer, size_t size);

/* Totals for the current device. Bytes are those that copresent moved. */
typedef struct copresent_statistics {
    size_t struct_size;
    uint64_t live_mappings;
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
    uint64_t bytes_in_use; /* Device memory that copresent has handed out. */
    uint64_t bytes_pooled; /* Device memory kept for reuse. */
    uint64_t driver_allocations;
} copresent_statistics;

copresent_status copresent_get_statistics(copresent_statistics *statistics);

/* ---- Assertions ---- */

/* Like copresent_lookup, but a failure is also a finding of `copresent run --check`. */
copresent_status copresent_assert_present(const void *host, size_t bytes);

/* copresent_assert_no_transfers_end is FAULT, naming the arrays, if the process moved any between
 * host and device since the matching begin on this thread. Pairs nest. */
copresent_status copresent_assert_no_transfers_begin(void);
copresent_status copresent_assert_no_transfers_end(void);

/* FAULT if a runtime's table disagrees with ours about an entry. */
copresent_status copresent_verify(void);

/* ---- Other vendors' runtimes ---- */

/* libgomp and libomptarget are found without help. Any other runtime joins with these callbacks,
 * which receive `user` and copresent's device number. They run on whichever thread maps or unmaps,
 * while other threads wait for that entry: they may call their own runtime, but not copresent. */
typedef struct copresent_runtime_info {
    size_t struct_size;
    const char *name; /* Copied. */
    void *user;
    /* Both return zero on success. */
    int (*associate)(void *user, const void *host, void *device, size_t bytes, int device_number);
    int (*disassociate)(void *user, const void *host, int device_number);
    /* Optional: the device address of one host byte, or null. Needed to share this runtime's data. */
    void *(*device_address)(void *user, const void *host, int device_number);
    /* Optional: makes the device current for the calling thread. Returns zero on success. */
    int (*set_device)(void *user, int device_number);
} copresent_runtime_info;

/* Registering lends every existing entry to the runtime, and unregistering withdraws them; each
 * is all or nothing. */
typedef uint64_t copresent_runtime;
copresent_status copresent_register_runtime(const copresent_runtime_info *info,
                                            copresent_runtime *runtime);
copresent_status copresent_unregister_runtime(copresent_runtime runtime);

/* ---- Queues ---- */

typedef uint64_t copresent_queue;
typedef uint64_t copresent_event;

/* Where a call takes a queue to copy on: do the work now, and return when it is done. */
#define COPRESENT_SYNC 0

copresent_status copresent_queue_create(copresent_queue *queue);

/* An OpenACC async queue, used yet or not. INVALID for acc_async_sync. */
copresent_status copresent_queue_from_acc(int acc_queue, copresent_queue *queue);

/* The stream of an omp_interop_t made with `targetsync`. It must outlive the queue. */
copresent_status copresent_queue_from_interop(void *interop, copresent_queue *queue);

/* A CUDA stream, or on the CPU device what copresent_queue_stream gave. It stays the caller's,
 * and must outlive the queue. CU_STREAM_PER_THREAD is that of whichever thread uses it. */
copresent_status copresent_queue_from_stream(void *stream, copresent_queue *queue);

/* The native stream, for cuFFT or cuBLAS. Opaque on the CPU device. */
copresent_status copresent_queue_stream(copresent_queue queue, void **stream);

/* Later work on the queue starts once the event has completed. The host does not wait. */
copresent_status copresent_queue_wait_event(copresent_queue queue, copresent_event event);

/* Runs `work(user)` on the host, in queue order; it must call neither CUDA nor copresent. A
 * non-zero result fails the events recorded after it, until copresent_queue_synchronize reports
 * it, as DEVICE_ERROR. */
copresent_status copresent_queue_call(copresent_queue queue, int (*work)(void *user), void *user);

copresent_status copresent_queue_synchronize(copresent_queue queue);

/* Does not wait; queued work still runs. */
copresent_status copresent_queue_destroy(copresent_queue queue);

/* Says that the work now on the queue, such as a library call, uses this present range. Calls on
 * other queues, synchronous calls and, in the automatic mode, constructs then wait for it. */
copresent_status copresent_mark_pending(const void *host, size_t bytes, copresent_queue queue);

/* ---- Events ---- */

/* An event that completes when the work now on the queue has. */
copresent_status copresent_event_record(copresent_queue queue, copresent_event *event);

/* The same for an OpenACC async queue. acc_async_sync gives a completed event. */
copresent_status copresent_event_record_queue(int acc_queue, copresent_event *event);

/* A user event completes when it is signalled, with that status. A second signal, a signal of a
 * recorded event, and a status that is PENDING or unknown are INVALID. */
copresent_status copresent_event_create(copresent_event *event);
copresent_status copresent_event_signal(copresent_event event, copresent_status status);

/* OK, PENDING, or the failure of the event's work, whose text copresent_last_error then gives. */
copresent_status copresent_event_query(copresent_event event);

/* The same after waiting at most `timeout_ns`; a negative limit is none. */
copresent_status copresent_event_wait(copresent_event event, int64_t timeout_ns);

/* Hooks fire exactly once, on failure too, also if the event has completed already. They run one
 * at a time on copresent's completion thread, so they should be short. A hook may call copresent
 * and wait for a queue, but not for another hook. */
copresent_status copresent_event_on_complete(copresent_event event,
                                             void (*hook)(copresent_status status, void *user),
                                             void *user);

/* A hook that calls `fulfill(omp_event)`, to complete a detached OpenMP task. Pass the
 * omp_fulfill_event of the runtime that made the task. */
copresent_status copresent_event_fulfill(copresent_event event, void (*fulfill)(uintptr_t),
                                         uintptr_t omp_event);

/* Pending hooks still fire. An unsignalled user event completes as CANCELLED. */
copresent_status copresent_event_destroy(copresent_event event);

/* ---- Asynchronous and strided copies ---- */

/* The table changes at once; the copies follow in queue order. Host memory must stay as it is
 * until then. On CUDA, only pinned host memory overlaps with the host's own work. */
copresent_status copresent_enter_async(const void *host, size_t bytes, uint32_t flags,
                                       copresent_queue queue);
copresent_status copresent_exit_async(void *host, size_t bytes, uint32_t flags,
                                      copresent_queue queue);
copresent_status copresent_update_async(void *host, size_t bytes, uint32_t flags,
                                        copresent_queue queue);

/* Copies between any two of the host (COPRESENT_HOST) and the devices. With COPRESENT_SYNC, it
 * first waits for queued work on either side. */
copresent_status copresent_copy(void *destination, const void *source, size_t bytes,
                                int destination_device, int source_device, copresent_queue queue);

/* omp_target_memcpy_rect, for any rank: all counts are in elements, the last dimension varies
 * fastest. INVALID for a block that leaves either array. */
copresent_status copresent_copy_rect(void *destination, const void *source, size_t element_bytes,
                                     int rank, const size_t *volume,
                                     const size_t *destination_offsets, const size_t *source_offsets,
                                     const size_t *destination_dimensions,
                                     const size_t *source_dimensions, int destination_device,
                                     int source_device, copresent_queue queue);

/* Updates a block of a present array; the arguments are as above, the flags as for update. */
copresent_status copresent_update_rect(void *host, size_t element_bytes, int rank,
                                       const size_t *volume, const size_t *offsets,
                                       const size_t *dimensions, uint32_t flags,
                                       copresent_queue queue);

/* Moves managed memory towards a device, or COPRESENT_HOST. */
copresent_status copresent_prefetch(const void *pointer, size_t bytes, int device,
                                    copresent_queue queue);

/* ---- Pinned host memory ---- */

copresent_status copresent_host_alloc(size_t bytes, void **host);

/* Null is ignored. BUSY while any of it is mapped. */
copresent_status copresent_host_free(void *host);

/* Pins the caller's memory, which must be unregistered before it is freed. CONFLICT if any of it
 * is pinned already. */
copresent_status copresent_host_register(void *host, size_t bytes);
copresent_status copresent_host_unregister(void *host);

/* The address through which kernels reach pinned memory, interior addresses too, with no copy. */
copresent_status copresent_host_device_address(const void *host, void **device);

/* ---- Hand-written kernels ---- */

/* A kernel runs on the device that was current when it was made. `name` appears in messages.
 * copresent_kernel.h is for the kernel's own source. */
typedef uint64_t copresent_kernel;

/* From PTX, a cubin or a fatbin. ABSENT if it has no such kernel; NO_DEVICE on the CPU device. */
copresent_status copresent_kernel_load(const void *image, size_t bytes, const char *name,
                                       copresent_kernel *kernel);
copresent_status copresent_kernel_load_file(const char *path, const char *name,
                                            copresent_kernel *kernel);

/* From a CUfunction of the device's primary context, which stays the caller's. */
copresent_status copresent_kernel_from_cuda(void *function, const char *name,
                                            copresent_kernel *kernel);

/* From a plain function, for the CPU device, which calls it for each thread in turn. */
copresent_status copresent_kernel_from_function(void (*function)(void), const char *name,
                                                copresent_kernel *kernel);

/* A gang's dynamic shared memory, and the least stack for a thread, which then holds for all
 * kernels of the GPU. The CPU device ignores both. */
copresent_status copresent_kernel_set_memory(copresent_kernel kernel, size_t shared_bytes,
                                             size_t stack_bytes);

/* The schedule that `auto` has chosen last; 64 bytes will do. ABSENT if there is none. */
copresent_status copresent_kernel_choice(copresent_kernel kernel, char *buffer, size_t size);

/* Queued launches still run. For a loaded image, it waits for the device. */
copresent_status copresent_kernel_destroy(copresent_kernel kernel);

/* The indices from `begin` up to, but without, `end`. This struct and the next never grow. */
typedef struct copresent_loop {
    int64_t begin;
    int64_t end;
} copresent_loop;

#define COPRESENT_ARGUMENT_READS 1   /* `host` and `bytes`: a present range, or an empty one. */
#define COPRESENT_ARGUMENT_WRITES 2  /* The same; the kernel may read it too. */
#define COPRESENT_ARGUMENT_INT32 3   /* `integer`. */
#define COPRESENT_ARGUMENT_INT64 4   /* `integer`. */
#define COPRESENT_ARGUMENT_FLOAT 5   /* `real`. */
#define COPRESENT_ARGUMENT_DOUBLE 6  /* `real`. */
#define COPRESENT_ARGUMENT_ADDRESS 7 /* `integer`: a device address, or a host function. */
#define COPRESENT_ARGUMENT_STRUCT 8  /* `host` and `bytes`: passed by value, on a GPU only. */

typedef struct copresent_argument {
    int32_t kind; /* COPRESENT_ARGUMENT_*. */
    const void *host;
    size_t bytes;
    int64_t integer;
    double real;
} copresent_argument;

/* Runs a nest of one to three loops, the outermost first, under a schedule such as "g/gv/v" or
 * "auto". Each of at most 64 arguments is a parameter; the kernel gets an array's device address.
 * The launch follows the queued work that conflicts with its reads and writes, and later work
 * follows it. ABSENT or PARTIAL for an array; INVALID for a schedule that does not fit. */
copresent_status copresent_launch(copresent_kernel kernel, const char *schedule, int loop_count,
                                  const copresent_loop *loops, int argument_count,
                                  const copresent_argument *arguments, copresent_queue queue);

/* Initialisers of a copresent_argument. */
#define COPRESENT_READS(host, bytes) {COPRESENT_ARGUMENT_READS, (host), (bytes), 0, 0}
#define COPRESENT_WRITES(host, bytes) {COPRESENT_ARGUMENT_WRITES, (host), (bytes), 0, 0}
#define COPRESENT_INT32(value) {COPRESENT_ARGUMENT_INT32, NULL, 0, (int32_t)(value), 0}
#define COPRESENT_INT64(value) {COPRESENT_ARGUMENT_INT64, NULL, 0, (int64_t)(value), 0}
#define COPRESENT_FLOAT(value) {COPRESENT_ARGUMENT_FLOAT, NULL, 0, 0, (double)(value)}
#define COPRESENT_DOUBLE(value) {COPRESENT_ARGUMENT_DOUBLE, NULL, 0, 0, (double)(value)}
#define COPRESENT_ADDRESS(value) {COPRESENT_ARGUMENT_ADDRESS, NULL, 0, (int64_t)(value), 0}
#define COPRESENT_STRUCT(value) {COPRESENT_ARGUMENT_STRUCT, &(value), sizeof(value), 0, 0}

/* ---- Host calls ---- */

/* Kernels get this by value, and give it to copresent_call_host of copresent_host_call.h. */
typedef uint64_t copresent_host_function;

/* Both buffers are host copies, aligned for any type. The output starts as zeros. The function may
 * lower `output_bytes`, or point both fields at memory of its own. */
typedef struct copresent_host_call {
    size_t struct_size;
    const void *input;
    size_t input_bytes;
    void *output;
    size_t output_bytes;
    int64_t result;
} copresent_host_call;

/* For the current device's kernels. Their calls run one at a time, on a thread of copresent's.
 * What `call` returns is the kernel's status; unless that is zero, no output is copied. It must not
 * map, copy, launch or wait: directives and copresent refuse that, and CUDA may wait for ever. */
copresent_status copresent_host_function_register(int32_t (*call)(copresent_host_call *call,
                                                                  void *user),
                                                  void *user, copresent_host_function *function);

/* Waits for a call that is running. Later ones get BAD_HANDLE. */
copresent_status copresent_host_function_unregister(copresent_host_function function);

/* ---- For copresent.f90 ---- */

/* The calls above, with the Fortran descriptor of an array in place of `host, bytes`. */
copresent_status copresent_array_share(const void *array);
copresent_status copresent_array_unshare(const void *array);
copresent_status copresent_array_associate(const void *array, void *device);
copresent_status copresent_array_disassociate(const void *array);
copresent_status copresent_array_lookup(const void *array, void **device);
copresent_status copresent_array_hold(const void *array, void **device);
copresent_status copresent_array_unhold(const void *array);
copresent_status copresent_array_enter(const void *array, uint32_t flags);
copresent_status copresent_array_exit(const void *array, uint32_t flags);
copresent_status copresent_array_enter_async(const void *array, uint32_t flags,
                                             copresent_queue queue);
copresent_status copresent_array_exit_async(const void *array, uint32_t flags,
                                            copresent_queue queue);
copresent_status copresent_array_region_map(const void *array, uint32_t flags);
copresent_status copresent_array_mapping_of(const void *array, copresent_mapping *mapping);
copresent_status copresent_array_describe(const void *array, copresent_entry_info *info);
copresent_status copresent_array_assert_present(const void *array);
copresent_status copresent_array_mark_pending(const void *array, copresent_queue queue);
copresent_status copresent_array_prefetch(const void *array, int device, copresent_queue queue);
copresent_status copresent_array_host_register(const void *array);
copresent_status copresent_array_host_unregister(const void *array);
copresent_status copresent_array_host_device_address(const void *array, void **device);

/* `name` is the descriptor of a character scalar; trailing blanks are dropped. */
copresent_status copresent_array_set_name(const void *array, const void *name);

/* An array that is not contiguous gives an argument that fails the launch. */
copresent_argument copresent_array_reads(const void *array);
copresent_argument copresent_array_writes(const void *array);
copresent_status copresent_array_launch(copresent_kernel kernel, const void *schedule,
                                        const void *loops, const void *arguments,
                                        copresent_queue queue);

/* These two also take strided sections. */
copresent_status copresent_array_update(const void *array, uint32_t flags);
copresent_status copresent_array_update_async(const void *array, uint32_t flags,
                                              copresent_queue queue);

#ifdef __cplusplus
}
#endif

#endif
