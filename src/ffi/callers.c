/* Calls that record where they came from. Stable Rust cannot read a return address, so each is
 * defined here, and hands it to its copresent_at_* twin. */
#include "copresent.h"

#define SPREAD(...) __VA_ARGS__
#define LOCATED(name, parameters, arguments)                                                       \
    copresent_status copresent_at_##name(const void *caller, SPREAD parameters);                   \
    copresent_status copresent_##name parameters {                                                 \
        return copresent_at_##name(__builtin_return_address(0), SPREAD arguments);                 \
    }

typedef const size_t *list;

LOCATED(share, (const void *host, size_t bytes), (host, bytes))
LOCATED(associate, (const void *host, void *device, size_t bytes), (host, device, bytes))
LOCATED(enter, (const void *host, size_t bytes, uint32_t flags), (host, bytes, flags))
LOCATED(exit, (void *host, size_t bytes, uint32_t flags), (host, bytes, flags))
LOCATED(update, (void *host, size_t bytes, uint32_t flags), (host, bytes, flags))
LOCATED(region_map, (void *host, size_t bytes, uint32_t flags), (host, bytes, flags))
LOCATED(region_end, (copresent_region region), (region))
LOCATED(attach, (const void *pointer), (pointer))
LOCATED(detach, (const void *pointer, uint32_t flags), (pointer, flags))
LOCATED(assert_present, (const void *host, size_t bytes), (host, bytes))
LOCATED(enter_async, (const void *host, size_t bytes, uint32_t flags, copresent_queue queue),
        (host, bytes, flags, queue))
LOCATED(exit_async, (void *host, size_t bytes, uint32_t flags, copresent_queue queue),
        (host, bytes, flags, queue))
LOCATED(update_async, (void *host, size_t bytes, uint32_t flags, copresent_queue queue),
        (host, bytes, flags, queue))
LOCATED(copy,
        (void *to, const void *from, size_t bytes, int to_device, int from_device,
         copresent_queue queue),
        (to, from, bytes, to_device, from_device, queue))
LOCATED(copy_rect,
        (void *to, const void *from, size_t element_bytes, int rank, list volume, list to_offsets,
         list from_offsets, list to_dimensions, list from_dimensions, int to_device,
         int from_device, copresent_queue queue),
        (to, from, element_bytes, rank, volume, to_offsets, from_offsets, to_dimensions,
         from_dimensions, to_device, from_device, queue))
LOCATED(update_rect,
        (void *host, size_t element_bytes, int rank, list volume, list offsets, list dimensions,
         uint32_t flags, copresent_queue queue),
        (host, element_bytes, rank, volume, offsets, dimensions, flags, queue))
LOCATED(launch,
        (copresent_kernel kernel, const char *schedule, int loop_count, const copresent_loop *loops,
         int argument_count, const copresent_argument *arguments, copresent_queue queue),
        (kernel, schedule, loop_count, loops, argument_count, arguments, queue))

LOCATED(array_launch,
        (copresent_kernel kernel, const void *schedule, const void *loops, const void *arguments,
         copresent_queue queue),
        (kernel, schedule, loops, arguments, queue))
LOCATED(array_share, (const void *array), (array))
LOCATED(array_associate, (const void *array, void *device), (array, device))
LOCATED(array_enter, (const void *array, uint32_t flags), (array, flags))
LOCATED(array_exit, (const void *array, uint32_t flags), (array, flags))
LOCATED(array_update, (const void *array, uint32_t flags), (array, flags))
LOCATED(array_region_map, (const void *array, uint32_t flags), (array, flags))
LOCATED(array_assert_present, (const void *array), (array))
LOCATED(array_enter_async, (const void *array, uint32_t flags, copresent_queue queue),
        (array, flags, queue))
LOCATED(array_exit_async, (const void *array, uint32_t flags, copresent_queue queue),
        (array, flags, queue))
LOCATED(array_update_async, (const void *array, uint32_t flags, copresent_queue queue),
        (array, flags, queue))

/* The same as LOCATED(assert_no_transfers_end, ...), which cannot have no parameters. */
copresent_status copresent_at_assert_no_transfers_end(const void *caller);
copresent_status copresent_assert_no_transfers_end(void) {
    return copresent_at_assert_no_transfers_end(__builtin_return_address(0));
}
