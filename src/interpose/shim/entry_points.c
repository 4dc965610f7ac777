/* The symbols that the automatic mode takes over. Each hands its arguments and its caller's address
 * to libcopresent. They are unversioned: a version name of our own would be bypassed when preloaded. */
#include "forward.h"

typedef void *ptr;

/* ---- OpenACC constructs; the variadic ones are in variadic.c ---- */

FORWARD(GOACC_data_start, (int flags, MAP_PARAMETERS), (flags, MAP_ARGUMENTS))
FORWARD(GOACC_declare, (int flags, MAP_PARAMETERS), (flags, MAP_ARGUMENTS))
FORWARD_WITHOUT_ARGUMENTS(GOACC_data_end)

/* ---- OpenACC routines. libgomp's Fortran versions call these. ---- */

void *copresent_auto_acc_data(ptr caller, int routine, ptr host, size_t bytes,
                              int async);

/* As in acc_routines.rs. */
enum { CREATE, COPYIN, DELETE, COPYOUT, DELETE_FINALIZE, COPYOUT_FINALIZE, UPDATE_DEVICE, UPDATE_SELF };
enum { ACC_ASYNC_SYNC = -2 };

#define DATA_ROUTINE(name, routine)                                                                \
    void *name(ptr host, size_t bytes) {                                                           \
        PASS_THROUGH(name, (host, bytes))                                                          \
        return copresent_auto_acc_data(CALLER, routine, host, bytes, ACC_ASYNC_SYNC);              \
    }
#define DATA_ROUTINES(name, routine)                                                               \
    DATA_ROUTINE(name, routine)                                                                    \
    void name##_async(ptr host, size_t bytes, int async) {                                         \
        PASS_THROUGH(name##_async, (host, bytes, async))                                           \
        copresent_auto_acc_data(CALLER, routine, host, bytes, async);                              \
    }

DATA_ROUTINES(acc_create, CREATE)
DATA_ROUTINE(acc_pcreate, CREATE)
DATA_ROUTINE(acc_present_or_create, CREATE)
DATA_ROUTINES(acc_copyin, COPYIN)
DATA_ROUTINE(acc_pcopyin, COPYIN)
DATA_ROUTINE(acc_present_or_copyin, COPYIN)
DATA_ROUTINES(acc_delete, DELETE)
DATA_ROUTINES(acc_copyout, COPYOUT)
DATA_ROUTINES(acc_delete_finalize, DELETE_FINALIZE)
DATA_ROUTINES(acc_copyout_finalize, COPYOUT_FINALIZE)
DATA_ROUTINES(acc_update_device, UPDATE_DEVICE)
DATA_ROUTINES(acc_update_self, UPDATE_SELF)

/* A routine that is its _async twin on the synchronous queue. */
#define FORWARD_WITH_ASYNC(name, parameters, arguments)                                            \
    ROUTINE(void, name##_async, (SPREAD parameters, int async), (SPREAD arguments, async))         \
    void name parameters {                                                                         \
        PASS_THROUGH(name, arguments)                                                              \
        copresent_auto_##name##_async(CALLER, SPREAD arguments, ACC_ASYNC_SYNC);                   \
    }

FORWARD_WITH_ASYNC(acc_attach, (ptr pointer), (pointer))
FORWARD_WITH_ASYNC(acc_detach, (ptr pointer), (pointer))
FORWARD_WITH_ASYNC(acc_detach_finalize, (ptr pointer), (pointer))
FORWARD_WITH_ASYNC(acc_memcpy_to_device, (ptr device, ptr host, size_t bytes), (device, host, bytes))
FORWARD_WITH_ASYNC(acc_memcpy_from_device, (ptr host, ptr device, size_t bytes), (host, device, bytes))
FORWARD_WITH_ASYNC(acc_memcpy_device, (ptr to, ptr from, size_t bytes), (to, from, bytes))

ROUTINE(int, acc_is_present, (ptr host, size_t bytes), (host, bytes))
ROUTINE(ptr, acc_deviceptr, (ptr host), (host))
ROUTINE(ptr, acc_hostptr, (ptr device), (device))
ROUTINE(ptr, acc_malloc, (size_t bytes), (bytes))
ROUTINE(void, acc_free, (ptr device), (device))
ROUTINE(void, acc_init, (int type), (type))
ROUTINE(void, acc_shutdown, (int type), (type))
ROUTINE(void, acc_set_device_type, (int type), (type))
ROUTINE(void, acc_set_device_num, (int number, int type), (number, type))
ROUTINE(int, acc_get_device_num, (int type), (type))

ASSOCIATING_ROUTINE(void, acc_map_data, (ptr host, ptr device, size_t bytes), (host, device, bytes),
                    device, OPENACCS_DEVICE)
ASSOCIATING_ROUTINE(void, acc_unmap_data, (ptr host), (host), NULL, OPENACCS_DEVICE)

/* ---- GCC's OpenMP constructs and images ---- */

FORWARD(GOMP_target_ext,
        (int device, ptr kernel, MAP_PARAMETERS, unsigned flags, ptr depend, ptr launch),
        (device, kernel, MAP_ARGUMENTS, flags, depend, launch))
FORWARD(GOMP_target_data_ext, (int device, MAP_PARAMETERS), (device, MAP_ARGUMENTS))
FORWARD_WITHOUT_ARGUMENTS(GOMP_target_end_data)
FORWARD(GOMP_target_update_ext, (int device, MAP_PARAMETERS, unsigned flags, ptr depend),
        (device, MAP_ARGUMENTS, flags, depend))
FORWARD(GOMP_target_enter_exit_data, (int device, MAP_PARAMETERS, unsigned flags, ptr depend),
        (device, MAP_ARGUMENTS, flags, depend))
FORWARD(GOMP_offload_register_ver, (unsigned version, ptr table, int type, ptr image),
        (version, table, type, image))
FORWARD(GOMP_offload_unregister_ver, (unsigned version, ptr table, int type, ptr image),
        (version, table, type, image))

/* ---- LLVM's OpenMP constructs and images ---- */

#define DATA_PARAMETERS                                                                            \
    ptr location, int64_t device, int32_t count, ptr bases, ptr begins, ptr sizes, ptr types,      \
        ptr names, ptr mappers
#define DATA_ARGUMENTS location, device, count, bases, begins, sizes, types, names, mappers

#define DEPENDENCES int32_t waits, ptr list_of_waits, int32_t unaliased, ptr list_of_unaliased
#define WAITS waits, list_of_waits, unaliased, list_of_unaliased
void copresent_auto_await(ptr location, DEPENDENCES);

/* A nowait form may simply finish, once its dependences are met. */
#define DATA_CONSTRUCT(verb)                                                                       \
    FORWARD(__tgt_target_data_##verb##_mapper, (DATA_PARAMETERS), (DATA_ARGUMENTS))          \
    void __tgt_target_data_##verb##_nowait_mapper(DATA_PARAMETERS, DEPENDENCES) {                  \
        LEAVE_TO_VENDOR(__tgt_target_data_##verb##_nowait_mapper, (DATA_ARGUMENTS, WAITS))         \
        copresent_auto_await(location, WAITS);                                                     \
        copresent_auto___tgt_target_data_##verb##_mapper(CALLER, DATA_ARGUMENTS);                  \
    }

DATA_CONSTRUCT(begin)
DATA_CONSTRUCT(end)
DATA_CONSTRUCT(update)

#define KERNEL_PARAMETERS                                                                          \
    ptr location, int64_t device, int32_t teams, int32_t threads, ptr kernel, ptr list
#define KERNEL_ARGUMENTS location, device, teams, threads, kernel, list

FORWARD_VALUE(int, __tgt_target_kernel, (KERNEL_PARAMETERS), (KERNEL_ARGUMENTS))

int __tgt_target_kernel_nowait(KERNEL_PARAMETERS, DEPENDENCES) {
    LEAVE_TO_VENDOR(__tgt_target_kernel_nowait, (KERNEL_ARGUMENTS, WAITS))
    copresent_auto_await(location, WAITS);
    return copresent_auto___tgt_target_kernel(CALLER, KERNEL_ARGUMENTS);
}

FORWARD_VALUE(int64_t, __tgt_mapper_num_components, (ptr handle), (handle))
FORWARD(__tgt_push_mapper_component,
        (ptr handle, ptr base, ptr begin, int64_t size, int64_t type, ptr name),
        (handle, base, begin, size, type, name))
FORWARD(__tgt_unregister_lib, (ptr images), (images))
FORWARD_VALUE(ptr, __kmpc_omp_target_task_alloc,
              (ptr location, int32_t thread, int32_t flags, size_t task_bytes, size_t shared_bytes,
               ptr routine, int64_t device),
              (location, thread, flags, task_bytes, shared_bytes, routine, device))

void copresent_auto_note_images(ptr images);
void copresent_auto___tgt_register_lib(ptr caller, ptr images);

void __tgt_register_lib(ptr images) {
    copresent_auto_note_images(images);
    LEAVE_TO_VENDOR(__tgt_register_lib, (images))
    copresent_auto___tgt_register_lib(CALLER, images);
}

/* ---- OpenMP routines, one definition for both runtimes ---- */

ROUTINE(int, omp_target_is_present, (ptr host, int device), (host, device))
ROUTINE(ptr, omp_get_mapped_ptr, (ptr host, int device), (host, device))
ASSOCIATING_ROUTINE(int, omp_target_associate_ptr,
                    (ptr host, ptr memory, size_t bytes, size_t offset, int device),
                    (host, memory, bytes, offset, device), (char *)memory + offset, device)
ASSOCIATING_ROUTINE(int, omp_target_disassociate_ptr, (ptr host, int device), (host, device), NULL,
                    device)
ROUTINE(ptr, omp_target_alloc, (size_t bytes, int device), (bytes, device))
ROUTINE(void, omp_target_free, (ptr memory, int device), (memory, device))
ROUTINE(int, omp_target_memcpy,
        (ptr to, ptr from, size_t bytes, size_t to_offset, size_t from_offset, int to_device,
         int from_device),
        (to, from, bytes, to_offset, from_offset, to_device, from_device))
ROUTINE(int, omp_target_memcpy_rect,
        (ptr to, ptr from, size_t element_bytes, int rank, ptr volume, ptr to_offsets,
         ptr from_offsets, ptr to_dimensions, ptr from_dimensions, int to_device,
         int from_device),
        (to, from, element_bytes, rank, volume, to_offsets, from_offsets, to_dimensions,
         from_dimensions, to_device, from_device))
NEWER_ROUTINE(int, omp_target_memcpy_async,
              (ptr to, ptr from, size_t bytes, size_t to_offset, size_t from_offset, int to_device,
               int from_device, int count, ptr list),
              (to, from, bytes, to_offset, from_offset, to_device, from_device, count, list))
NEWER_ROUTINE(int, omp_target_memcpy_rect_async,
              (ptr to, ptr from, size_t element_bytes, int rank, ptr volume, ptr to_offsets,
               ptr from_offsets, ptr to_dimensions, ptr from_dimensions, int to_device,
               int from_device, int count, ptr list),
              (to, from, element_bytes, rank, volume, to_offsets, from_offsets, to_dimensions,
               from_dimensions, to_device, from_device, count, list))
NEWER_ROUTINE(int, omp_target_is_accessible, (ptr host, size_t bytes, int device),
              (host, bytes, device))
NEWER_ROUTINE(ptr, omp_target_memset, (ptr memory, int value, size_t bytes, int device),
              (memory, value, bytes, device))
NEWER_ROUTINE(ptr, omp_target_memset_async,
              (ptr memory, int value, size_t bytes, int device, int count, ptr list),
              (memory, value, bytes, device, count, list))
ROUTINE(void, omp_set_default_device, (int device), (device))

void omp_set_default_device_(const int32_t *device) {
    PASS_THROUGH(omp_set_default_device_, (device))
    copresent_auto_omp_set_default_device(CALLER, *device);
}

void omp_set_default_device_8_(const int64_t *device) {
    PASS_THROUGH(omp_set_default_device_8_, (device))
    copresent_auto_omp_set_default_device(CALLER, (int)*device);
}

int copresent_auto_omp_get_default_device(ptr caller, find_next next);

int omp_get_default_device(void) {
    PASS_THROUGH(omp_get_default_device, ())
    return copresent_auto_omp_get_default_device(CALLER, next_definition);
}

int omp_get_default_device_(void) {
    PASS_THROUGH(omp_get_default_device_, ())
    return copresent_auto_omp_get_default_device(CALLER, next_definition);
}
