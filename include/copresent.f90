! The Fortran interface of copresent. copresent.h says what each call does.
!
! Compile this file with each compiler that uses it, since module files are not portable.
!
! Conventions
!   - Calls are functions with their C names, and return the status.
!   - An array or scalar of any type stands for `host, bytes`. These forms bind straight to the
!     library: a Fortran wrapper could make the compiler pass a temporary copy.
!   - NAME_ptr is the C form, with a type(c_ptr). Where that takes `bytes`, NAME accepts it too.
!     Elsewhere the suffix is needed, since a type(c_ptr) is itself a scalar of some type.
!   - Arrays have no intent: the library keeps their address, and a later call may write to them.
!   - Outputs are intent(inout), because a call that fails leaves them as they were.
!   - Only the procedures after `contains` need this file's object at link time.
!
! SPDX-License-Identifier: MIT OR Apache-2.0
module copresent
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_float, c_funloc, &
      c_funptr, c_int, c_int32_t, c_int64_t, c_intptr_t, c_null_char, c_null_funptr, c_null_ptr, &
      c_ptr, c_size_t, c_sizeof
  implicit none

  ! gfortran 12 can crash on an intrinsic procedure that reaches a program through a module.
  private :: c_f_pointer, c_funloc, c_sizeof
  private :: c_double, c_float

  ! ---- Kinds ----

  integer, parameter :: copresent_status = c_int32_t
  integer, parameter :: copresent_region = c_int64_t
  integer, parameter :: copresent_mapping = c_int64_t
  integer, parameter :: copresent_runtime = c_int64_t
  integer, parameter :: copresent_queue = c_int64_t
  integer, parameter :: copresent_event = c_int64_t
  integer, parameter :: copresent_kernel = c_int64_t
  integer, parameter :: copresent_host_function = c_int64_t

  ! ---- Constants ----

  integer(copresent_status), parameter :: COPRESENT_OK = 0
  integer(copresent_status), parameter :: COPRESENT_ABSENT = 1
  integer(copresent_status), parameter :: COPRESENT_PARTIAL = 2
  integer(copresent_status), parameter :: COPRESENT_BUSY = 3
  integer(copresent_status), parameter :: COPRESENT_INVALID = 4
  integer(copresent_status), parameter :: COPRESENT_CONFLICT = 5
  integer(copresent_status), parameter :: COPRESENT_NO_MEMORY = 6
  integer(copresent_status), parameter :: COPRESENT_NO_DEVICE = 7
  integer(copresent_status), parameter :: COPRESENT_BAD_HANDLE = 8
  integer(copresent_status), parameter :: COPRESENT_NOT_CONTIGUOUS = 9
  integer(copresent_status), parameter :: COPRESENT_RUNTIME_ERROR = 10
  integer(copresent_status), parameter :: COPRESENT_DEVICE_ERROR = 11
  integer(copresent_status), parameter :: COPRESENT_PENDING = 12
  integer(copresent_status), parameter :: COPRESENT_CANCELLED = 13
  integer(copresent_status), parameter :: COPRESENT_FAULT = 14
  integer(copresent_status), parameter :: COPRESENT_INTERNAL = 15

  integer(c_int32_t), parameter :: COPRESENT_DEVICE_CPU = 1
  integer(c_int32_t), parameter :: COPRESENT_DEVICE_CUDA = 2
  integer(c_int), parameter :: COPRESENT_HOST = -1

  ! Combine flags with ior.
  integer(c_int32_t), parameter :: COPRESENT_TO_DEVICE = 1
  integer(c_int32_t), parameter :: COPRESENT_TO_HOST = 2
  integer(c_int32_t), parameter :: COPRESENT_ALWAYS = 4
  integer(c_int32_t), parameter :: COPRESENT_PRESENT = 8
  integer(c_int32_t), parameter :: COPRESENT_FINALIZE = 16
  integer(c_int32_t), parameter :: COPRESENT_IF_PRESENT = 32

  integer(c_int32_t), parameter :: COPRESENT_OWNER_TABLE = 1
  integer(c_int32_t), parameter :: COPRESENT_OWNER_CALLER = 2
  integer(c_int32_t), parameter :: COPRESENT_OWNER_RUNTIME = 3
  integer(c_int32_t), parameter :: COPRESENT_OWNER_IMAGE = 4

  integer(copresent_queue), parameter :: COPRESENT_SYNC = 0

  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_READS = 1
  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_WRITES = 2
  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_INT32 = 3
  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_INT64 = 4
  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_FLOAT = 5
  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_DOUBLE = 6
  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_ADDRESS = 7
  integer(c_int32_t), parameter :: COPRESENT_ARGUMENT_STRUCT = 8

  ! ---- Types, each with its struct_size already set ----

  integer(c_size_t), parameter, private :: word_bytes = c_sizeof(0_c_intptr_t)

  type, bind(C) :: copresent_device_info
    integer(c_size_t) :: struct_size = 2*word_bytes + 2*4 + 128
    integer(c_int32_t) :: number = 0
    integer(c_int32_t) :: kind = 0
    integer(c_size_t) :: memory_bytes = 0
    character(kind=c_char) :: name(128) = c_null_char
  end type

  type, bind(C) :: copresent_entry_info
    integer(c_size_t) :: struct_size = 4*word_bytes + 5*8 + 2*4 + 2*64
    type(c_ptr) :: host = c_null_ptr
    type(c_ptr) :: device = c_null_ptr
    integer(c_size_t) :: bytes = 0
    integer(c_int64_t) :: structured_count = 0
    integer(c_int64_t) :: dynamic_count = 0
    integer(c_int64_t) :: share_count = 0
    integer(c_int64_t) :: hold_count = 0
    integer(c_int64_t) :: attach_count = 0
    integer(c_int32_t) :: owner = 0
    integer(c_int32_t) :: device_number = 0
    character(kind=c_char) :: name(64) = c_null_char
    character(kind=c_char) :: origin(64) = c_null_char
  end type

  type, bind(C) :: copresent_statistics
    integer(c_size_t) :: struct_size = word_bytes + 6*8
    integer(c_int64_t) :: live_mappings = 0
    integer(c_int64_t) :: bytes_to_device = 0
    integer(c_int64_t) :: bytes_to_host = 0
    integer(c_int64_t) :: bytes_in_use = 0
    integer(c_int64_t) :: bytes_pooled = 0
    integer(c_int64_t) :: driver_allocations = 0
  end type

  type, bind(C) :: copresent_runtime_info
    integer(c_size_t) :: struct_size = 7*word_bytes
    type(c_ptr) :: name = c_null_ptr
    type(c_ptr) :: user = c_null_ptr
    type(c_funptr) :: associate = c_null_funptr
    type(c_funptr) :: disassociate = c_null_funptr
    type(c_funptr) :: device_address = c_null_funptr
    type(c_funptr) :: set_device = c_null_funptr
  end type

  ! `do i = a, b` is copresent_loop(a, b + 1).
  type, bind(C) :: copresent_loop
    integer(c_int64_t) :: begin
    integer(c_int64_t) :: end
  end type

  ! Made by copresent_reads, copresent_writes, copresent_value and copresent_address.
  type, bind(C) :: copresent_argument
    integer(c_int32_t) :: kind = 0
    type(c_ptr) :: host = c_null_ptr
    integer(c_size_t) :: bytes = 0
    integer(c_int64_t) :: integer = 0
    real(c_double) :: real = 0
  end type

  type, bind(C) :: copresent_host_call
    integer(c_size_t) :: struct_size = 5*word_bytes + 8
    type(c_ptr) :: input = c_null_ptr
    integer(c_size_t) :: input_bytes = 0
    type(c_ptr) :: output = c_null_ptr
    integer(c_size_t) :: output_bytes = 0
    integer(c_int64_t) :: result = 0
  end type

  ! ---- Messages, library and devices ----

  interface
    integer(c_size_t) function copresent_last_error(buffer, size) bind(C)
      import
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_size_t), value :: size
    end function

    integer(copresent_status) function copresent_init() bind(C)
      import
    end function

    integer(copresent_status) function copresent_shutdown() bind(C)
      import
    end function

    integer(copresent_status) function copresent_device_count(count) bind(C)
      import
      integer(c_int), intent(inout) :: count
    end function

    integer(copresent_status) function copresent_set_device(device) bind(C)
      import
      integer(c_int), value :: device
    end function

    integer(copresent_status) function copresent_get_device(device) bind(C)
      import
      integer(c_int), intent(inout) :: device
    end function

    integer(copresent_status) function copresent_describe_device(device, info) bind(C)
      import
      integer(c_int), value :: device
      type(copresent_device_info), intent(inout) :: info
    end function
  end interface

  interface
    type(c_ptr) function copresent_status_name_ptr(status) bind(C, name="copresent_status_name")
      import
      integer(copresent_status), value :: status
    end function

    type(c_ptr) function copresent_version_ptr() bind(C, name="copresent_version")
      import
    end function
  end interface

  ! ---- Device memory ----

  interface
    integer(copresent_status) function copresent_alloc(bytes, device) bind(C)
      import
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: device
    end function

    integer(copresent_status) function copresent_alloc_managed(bytes, pointer) bind(C)
      import
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: pointer
    end function

    integer(copresent_status) function copresent_free(device) bind(C)
      import
      type(c_ptr), value :: device
    end function

    integer(copresent_status) function copresent_pool_trim(keep_bytes) bind(C)
      import
      integer(c_size_t), value :: keep_bytes
    end function

    integer(copresent_status) function copresent_pool_set_limit(bytes) bind(C)
      import
      integer(c_size_t), value :: bytes
    end function
  end interface

  ! ---- Sharing and association ----

  interface copresent_share
    integer(copresent_status) function copresent_array_share(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function

    integer(copresent_status) function copresent_share_ptr(host, bytes) &
        bind(C, name="copresent_share")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
    end function
  end interface

  interface copresent_unshare
    integer(copresent_status) function copresent_array_unshare(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function
  end interface

  interface
    integer(copresent_status) function copresent_unshare_ptr(host) bind(C, name="copresent_unshare")
      import
      type(c_ptr), value :: host
    end function
  end interface

  interface copresent_associate
    integer(copresent_status) function copresent_array_associate(array, device) bind(C)
      import
      type(*), dimension(..), target :: array
      type(c_ptr), value :: device
    end function

    integer(copresent_status) function copresent_associate_ptr(host, device, bytes) &
        bind(C, name="copresent_associate")
      import
      type(c_ptr), value :: host, device
      integer(c_size_t), value :: bytes
    end function
  end interface

  interface copresent_disassociate
    integer(copresent_status) function copresent_array_disassociate(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function
  end interface

  interface
    integer(copresent_status) function copresent_disassociate_ptr(host) &
        bind(C, name="copresent_disassociate")
      import
      type(c_ptr), value :: host
    end function
  end interface

  ! ---- Lookup ----

  interface copresent_lookup
    integer(copresent_status) function copresent_array_lookup(array, device) bind(C)
      import
      type(*), dimension(..), target :: array
      type(c_ptr), intent(inout) :: device
    end function

    integer(copresent_status) function copresent_lookup_ptr(host, bytes, device) &
        bind(C, name="copresent_lookup")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: device
    end function
  end interface

  interface copresent_hold
    integer(copresent_status) function copresent_array_hold(array, device) bind(C)
      import
      type(*), dimension(..), target :: array
      type(c_ptr), intent(inout) :: device
    end function

    integer(copresent_status) function copresent_hold_ptr(host, bytes, device) &
        bind(C, name="copresent_hold")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: device
    end function
  end interface

  interface copresent_unhold
    integer(copresent_status) function copresent_array_unhold(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function
  end interface

  interface
    integer(copresent_status) function copresent_unhold_ptr(host) bind(C, name="copresent_unhold")
      import
      type(c_ptr), value :: host
    end function
  end interface

  interface
    integer(copresent_status) function copresent_host_address(device, host) bind(C)
      import
      type(c_ptr), value :: device
      type(c_ptr), intent(inout) :: host
    end function
  end interface

  ! ---- Present-or-copy mapping ----

  interface copresent_enter
    integer(copresent_status) function copresent_array_enter(array, flags) bind(C)
      import
      type(*), dimension(..), target :: array
      integer(c_int32_t), value :: flags
    end function

    integer(copresent_status) function copresent_enter_ptr(host, bytes, flags) &
        bind(C, name="copresent_enter")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: flags
    end function
  end interface

  interface copresent_exit
    integer(copresent_status) function copresent_array_exit(array, flags) bind(C)
      import
      type(*), dimension(..), target :: array
      integer(c_int32_t), value :: flags
    end function

    integer(copresent_status) function copresent_exit_ptr(host, bytes, flags) &
        bind(C, name="copresent_exit")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: flags
    end function
  end interface

  interface copresent_update
    integer(copresent_status) function copresent_array_update(array, flags) bind(C)
      import
      type(*), dimension(..), target :: array
      integer(c_int32_t), value :: flags
    end function

    integer(copresent_status) function copresent_update_ptr(host, bytes, flags) &
        bind(C, name="copresent_update")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: flags
    end function
  end interface

  interface copresent_region_map
    integer(copresent_status) function copresent_array_region_map(array, flags) bind(C)
      import
      type(*), dimension(..), target :: array
      integer(c_int32_t), value :: flags
    end function

    integer(copresent_status) function copresent_region_map_ptr(host, bytes, flags) &
        bind(C, name="copresent_region_map")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: flags
    end function
  end interface

  interface copresent_mapping_of
    integer(copresent_status) function copresent_array_mapping_of(array, mapping) bind(C)
      import
      type(*), dimension(..), target :: array
      integer(copresent_mapping), intent(inout) :: mapping
    end function
  end interface

  interface
    integer(copresent_status) function copresent_mapping_of_ptr(host, mapping) &
        bind(C, name="copresent_mapping_of")
      import
      type(c_ptr), value :: host
      integer(copresent_mapping), intent(inout) :: mapping
    end function
  end interface

  interface
    integer(copresent_status) function copresent_region_begin(region) bind(C)
      import
      integer(copresent_region), intent(inout) :: region
    end function

    integer(copresent_status) function copresent_region_end(region) bind(C)
      import
      integer(copresent_region), value :: region
    end function

    integer(copresent_status) function copresent_attach(pointer) bind(C)
      import
      type(c_ptr), value :: pointer
    end function

    integer(copresent_status) function copresent_detach(pointer, flags) bind(C)
      import
      type(c_ptr), value :: pointer
      integer(c_int32_t), value :: flags
    end function

    integer(copresent_status) function copresent_release(mapping, device) bind(C)
      import
      integer(copresent_mapping), value :: mapping
      type(c_ptr), intent(inout) :: device
    end function
  end interface

  ! ---- Looking at the table ----

  interface copresent_set_name
    integer(copresent_status) function copresent_array_set_name(array, name) bind(C)
      import
      type(*), dimension(..), target :: array
      character(kind=c_char, len=*), intent(in) :: name
    end function
  end interface

  interface
    integer(copresent_status) function copresent_set_name_ptr(host, name) &
        bind(C, name="copresent_set_name")
      import
      type(c_ptr), value :: host
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

  interface copresent_describe
    integer(copresent_status) function copresent_array_describe(array, info) bind(C)
      import
      type(*), dimension(..), target :: array
      type(copresent_entry_info), intent(inout) :: info
    end function
  end interface

  interface
    integer(copresent_status) function copresent_describe_ptr(host, info) &
        bind(C, name="copresent_describe")
      import
      type(c_ptr), value :: host
      type(copresent_entry_info), intent(inout) :: info
    end function
  end interface

  interface
    integer(copresent_status) function copresent_for_each(visit, user) bind(C)
      import
      type(c_funptr), value :: visit
      type(c_ptr), value :: user
    end function

    integer(c_size_t) function copresent_dump(buffer, size) bind(C)
      import
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_size_t), value :: size
    end function

    integer(copresent_status) function copresent_get_statistics(statistics) bind(C)
      import
      type(copresent_statistics), intent(inout) :: statistics
    end function
  end interface

  ! ---- Assertions ----

  interface copresent_assert_present
    integer(copresent_status) function copresent_array_assert_present(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function

    integer(copresent_status) function copresent_assert_present_ptr(host, bytes) &
        bind(C, name="copresent_assert_present")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
    end function
  end interface

  interface
    integer(copresent_status) function copresent_assert_no_transfers_begin() bind(C)
      import
    end function

    integer(copresent_status) function copresent_assert_no_transfers_end() bind(C)
      import
    end function

    integer(copresent_status) function copresent_verify() bind(C)
      import
    end function
  end interface

  ! ---- Other vendors' runtimes ----

  interface
    integer(copresent_status) function copresent_register_runtime(info, runtime) bind(C)
      import
      type(copresent_runtime_info), intent(in) :: info
      integer(copresent_runtime), intent(inout) :: runtime
    end function

    integer(copresent_status) function copresent_unregister_runtime(runtime) bind(C)
      import
      integer(copresent_runtime), value :: runtime
    end function
  end interface

  ! ---- Queues ----

  interface
    integer(copresent_status) function copresent_queue_create(queue) bind(C)
      import
      integer(copresent_queue), intent(inout) :: queue
    end function

    integer(copresent_status) function copresent_queue_from_acc(acc_queue, queue) bind(C)
      import
      integer(c_int), value :: acc_queue
      integer(copresent_queue), intent(inout) :: queue
    end function

    integer(copresent_status) function copresent_queue_from_interop(interop, queue) bind(C)
      import
      type(c_ptr), value :: interop
      integer(copresent_queue), intent(inout) :: queue
    end function

    integer(copresent_status) function copresent_queue_from_stream(stream, queue) bind(C)
      import
      type(c_ptr), value :: stream
      integer(copresent_queue), intent(inout) :: queue
    end function

    integer(copresent_status) function copresent_queue_stream(queue, stream) bind(C)
      import
      integer(copresent_queue), value :: queue
      type(c_ptr), intent(inout) :: stream
    end function

    integer(copresent_status) function copresent_queue_wait_event(queue, event) bind(C)
      import
      integer(copresent_queue), value :: queue
      integer(copresent_event), value :: event
    end function

    integer(copresent_status) function copresent_queue_call(queue, work, user) bind(C)
      import
      integer(copresent_queue), value :: queue
      type(c_funptr), value :: work
      type(c_ptr), value :: user
    end function

    integer(copresent_status) function copresent_queue_synchronize(queue) bind(C)
      import
      integer(copresent_queue), value :: queue
    end function

    integer(copresent_status) function copresent_queue_destroy(queue) bind(C)
      import
      integer(copresent_queue), value :: queue
    end function
  end interface

  ! gfortran cannot tell these two apart, so the second needs its suffix despite `bytes`.
  interface copresent_mark_pending
    integer(copresent_status) function copresent_array_mark_pending(array, queue) bind(C)
      import
      type(*), dimension(..), target :: array
      integer(copresent_queue), value :: queue
    end function
  end interface

  interface
    integer(copresent_status) function copresent_mark_pending_ptr(host, bytes, queue) &
        bind(C, name="copresent_mark_pending")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(copresent_queue), value :: queue
    end function
  end interface

  ! ---- Events ----

  interface
    integer(copresent_status) function copresent_event_record(queue, event) bind(C)
      import
      integer(copresent_queue), value :: queue
      integer(copresent_event), intent(inout) :: event
    end function

    integer(copresent_status) function copresent_event_record_queue(acc_queue, event) bind(C)
      import
      integer(c_int), value :: acc_queue
      integer(copresent_event), intent(inout) :: event
    end function

    integer(copresent_status) function copresent_event_create(event) bind(C)
      import
      integer(copresent_event), intent(inout) :: event
    end function

    integer(copresent_status) function copresent_event_signal(event, status) bind(C)
      import
      integer(copresent_event), value :: event
      integer(copresent_status), value :: status
    end function

    integer(copresent_status) function copresent_event_query(event) bind(C)
      import
      integer(copresent_event), value :: event
    end function

    integer(copresent_status) function copresent_event_wait(event, timeout_ns) bind(C)
      import
      integer(copresent_event), value :: event
      integer(c_int64_t), value :: timeout_ns
    end function

    integer(copresent_status) function copresent_event_on_complete(event, hook, user) bind(C)
      import
      integer(copresent_event), value :: event
      type(c_funptr), value :: hook
      type(c_ptr), value :: user
    end function

    integer(copresent_status) function copresent_event_destroy(event) bind(C)
      import
      integer(copresent_event), value :: event
    end function
  end interface

  ! Takes c_funloc(omp_fulfill_event), or omp_fulfill_event itself.
  interface copresent_event_fulfill
    integer(copresent_status) function copresent_event_fulfill_ptr(event, fulfill, omp_event) &
        bind(C, name="copresent_event_fulfill")
      import
      integer(copresent_event), value :: event
      type(c_funptr), value :: fulfill
      integer(c_intptr_t), value :: omp_event
    end function

    module procedure fulfill_with_procedure
  end interface

  ! ---- Asynchronous and strided copies ----

  interface copresent_enter_async
    integer(copresent_status) function copresent_array_enter_async(array, flags, queue) bind(C)
      import
      type(*), dimension(..), target, asynchronous :: array
      integer(c_int32_t), value :: flags
      integer(copresent_queue), value :: queue
    end function

    integer(copresent_status) function copresent_enter_async_ptr(host, bytes, flags, queue) &
        bind(C, name="copresent_enter_async")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: flags
      integer(copresent_queue), value :: queue
    end function
  end interface

  interface copresent_exit_async
    integer(copresent_status) function copresent_array_exit_async(array, flags, queue) bind(C)
      import
      type(*), dimension(..), target, asynchronous :: array
      integer(c_int32_t), value :: flags
      integer(copresent_queue), value :: queue
    end function

    integer(copresent_status) function copresent_exit_async_ptr(host, bytes, flags, queue) &
        bind(C, name="copresent_exit_async")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: flags
      integer(copresent_queue), value :: queue
    end function
  end interface

  interface copresent_update_async
    integer(copresent_status) function copresent_array_update_async(array, flags, queue) bind(C)
      import
      type(*), dimension(..), target, asynchronous :: array
      integer(c_int32_t), value :: flags
      integer(copresent_queue), value :: queue
    end function

    integer(copresent_status) function copresent_update_async_ptr(host, bytes, flags, queue) &
        bind(C, name="copresent_update_async")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: flags
      integer(copresent_queue), value :: queue
    end function
  end interface

  interface copresent_prefetch
    integer(copresent_status) function copresent_array_prefetch(array, device, queue) bind(C)
      import
      type(*), dimension(..), target :: array
      integer(c_int), value :: device
      integer(copresent_queue), value :: queue
    end function

    integer(copresent_status) function copresent_prefetch_ptr(pointer, bytes, device, queue) &
        bind(C, name="copresent_prefetch")
      import
      type(c_ptr), value :: pointer
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
      integer(copresent_queue), value :: queue
    end function
  end interface

  ! Dimensions are in C order here: the last varies fastest, and offsets start at zero.
  interface
    integer(copresent_status) function copresent_copy(destination, source, bytes, &
        destination_device, source_device, queue) bind(C)
      import
      type(c_ptr), value :: destination, source
      integer(c_size_t), value :: bytes
      integer(c_int), value :: destination_device, source_device
      integer(copresent_queue), value :: queue
    end function

    integer(copresent_status) function copresent_copy_rect(destination, source, element_bytes, &
        rank, volume, destination_offsets, source_offsets, destination_dimensions, &
        source_dimensions, destination_device, source_device, queue) bind(C)
      import
      type(c_ptr), value :: destination, source
      integer(c_size_t), value :: element_bytes
      integer(c_int), value :: rank, destination_device, source_device
      integer(c_size_t), intent(in) :: volume(*), destination_offsets(*), source_offsets(*), &
          destination_dimensions(*), source_dimensions(*)
      integer(copresent_queue), value :: queue
    end function

    integer(copresent_status) function copresent_update_rect(host, element_bytes, rank, volume, &
        offsets, dimensions, flags, queue) bind(C)
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: element_bytes
      integer(c_int), value :: rank
      integer(c_size_t), intent(in) :: volume(*), offsets(*), dimensions(*)
      integer(c_int32_t), value :: flags
      integer(copresent_queue), value :: queue
    end function
  end interface

  ! ---- Pinned host memory ----

  interface
    integer(copresent_status) function copresent_host_alloc(bytes, host) bind(C)
      import
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: host
    end function

    integer(copresent_status) function copresent_host_free(host) bind(C)
      import
      type(c_ptr), value :: host
    end function
  end interface

  interface copresent_host_register
    integer(copresent_status) function copresent_array_host_register(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function

    integer(copresent_status) function copresent_host_register_ptr(host, bytes) &
        bind(C, name="copresent_host_register")
      import
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
    end function
  end interface

  interface copresent_host_unregister
    integer(copresent_status) function copresent_array_host_unregister(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function
  end interface

  interface
    integer(copresent_status) function copresent_host_unregister_ptr(host) &
        bind(C, name="copresent_host_unregister")
      import
      type(c_ptr), value :: host
    end function
  end interface

  interface copresent_host_device_address
    integer(copresent_status) function copresent_array_host_device_address(array, device) bind(C)
      import
      type(*), dimension(..), target :: array
      type(c_ptr), intent(inout) :: device
    end function
  end interface

  interface
    integer(copresent_status) function copresent_host_device_address_ptr(host, device) &
        bind(C, name="copresent_host_device_address")
      import
      type(c_ptr), value :: host
      type(c_ptr), intent(inout) :: device
    end function
  end interface

  ! ---- Hand-written kernels ----

  interface
    integer(copresent_status) function copresent_kernel_load_ptr(image, bytes, name, kernel) &
        bind(C, name="copresent_kernel_load")
      import
      type(c_ptr), value :: image
      integer(c_size_t), value :: bytes
      character(kind=c_char), intent(in) :: name(*)
      integer(copresent_kernel), intent(inout) :: kernel
    end function

    integer(copresent_status) function copresent_kernel_load_file_ptr(path, name, kernel) &
        bind(C, name="copresent_kernel_load_file")
      import
      character(kind=c_char), intent(in) :: path(*), name(*)
      integer(copresent_kernel), intent(inout) :: kernel
    end function

    integer(copresent_status) function copresent_kernel_from_cuda_ptr(function, name, kernel) &
        bind(C, name="copresent_kernel_from_cuda")
      import
      type(c_ptr), value :: function
      character(kind=c_char), intent(in) :: name(*)
      integer(copresent_kernel), intent(inout) :: kernel
    end function

    integer(copresent_status) function copresent_kernel_from_function_ptr(function, name, kernel) &
        bind(C, name="copresent_kernel_from_function")
      import
      type(c_funptr), value :: function
      character(kind=c_char), intent(in) :: name(*)
      integer(copresent_kernel), intent(inout) :: kernel
    end function

    integer(copresent_status) function copresent_kernel_set_memory(kernel, shared_bytes, &
        stack_bytes) bind(C)
      import
      integer(copresent_kernel), value :: kernel
      integer(c_size_t), value :: shared_bytes, stack_bytes
    end function

    integer(copresent_status) function copresent_kernel_choice(kernel, buffer, size) bind(C)
      import
      integer(copresent_kernel), value :: kernel
      character(kind=c_char), intent(inout) :: buffer(*)
      integer(c_size_t), value :: size
    end function

    integer(copresent_status) function copresent_kernel_destroy(kernel) bind(C)
      import
      integer(copresent_kernel), value :: kernel
    end function

    integer(copresent_status) function copresent_launch_ptr(kernel, schedule, loop_count, &
        loops, argument_count, arguments, queue) bind(C, name="copresent_launch")
      import
      integer(copresent_kernel), value :: kernel
      character(kind=c_char), intent(in) :: schedule(*)
      integer(c_int), value :: loop_count, argument_count
      type(copresent_loop), intent(in) :: loops(*)
      type(copresent_argument), intent(in) :: arguments(*)
      integer(copresent_queue), value :: queue
    end function
  end interface

  interface copresent_launch
    integer(copresent_status) function copresent_array_launch(kernel, schedule, loops, &
        arguments, queue) bind(C)
      import
      integer(copresent_kernel), value :: kernel
      character(kind=c_char, len=*), intent(in) :: schedule
      type(*), dimension(..), intent(in) :: loops, arguments
      integer(copresent_queue), value :: queue
    end function
  end interface

  interface copresent_reads
    type(copresent_argument) function copresent_array_reads(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function
  end interface

  interface copresent_writes
    type(copresent_argument) function copresent_array_writes(array) bind(C)
      import
      type(*), dimension(..), target :: array
    end function
  end interface

  interface copresent_value
    module procedure int32_argument, int64_argument, float_argument, double_argument
  end interface

  interface copresent_address
    module procedure pointer_argument, host_function_argument
  end interface

  ! ---- Host calls ----

  interface
    integer(copresent_status) function copresent_host_function_register(call, user, function) &
        bind(C)
      import
      type(c_funptr), value :: call
      type(c_ptr), value :: user
      integer(copresent_host_function), intent(inout) :: function
    end function

    integer(copresent_status) function copresent_host_function_unregister(function) bind(C)
      import
      integer(copresent_host_function), value :: function
    end function
  end interface

  private :: fulfill_with_procedure, copy_c_string, text_written_by
  private :: int32_argument, int64_argument, float_argument, double_argument
  private :: pointer_argument, host_function_argument

contains

  function copresent_status_name(status) result(text)
    integer(copresent_status), intent(in) :: status
    character(len=:), allocatable :: text

    call copy_c_string(copresent_status_name_ptr(status), text)
  end function

  function copresent_version() result(text)
    character(len=:), allocatable :: text

    call copy_c_string(copresent_version_ptr(), text)
  end function

  ! The whole of what copresent_last_error would write.
  function copresent_last_error_text() result(text)
    character(len=:), allocatable :: text

    call text_written_by(copresent_last_error, text)
  end function

  ! The whole of what copresent_dump would write.
  function copresent_dump_text() result(text)
    character(len=:), allocatable :: text

    call text_written_by(copresent_dump, text)
  end function

  ! A `name` or `origin` component as a string.
  function copresent_text(characters) result(text)
    character(kind=c_char), intent(in) :: characters(:)
    character(len=:), allocatable :: text

    text = transfer(characters, repeat(" ", size(characters)))
    text = text(:index(text//c_null_char, c_null_char) - 1)
  end function

  ! `fulfill` has no interface, because omp_fulfill_event is bind(C) in flang but not in gfortran.
  integer(copresent_status) function fulfill_with_procedure(event, fulfill, omp_event)
    integer(copresent_event), intent(in) :: event
    external :: fulfill
    integer(c_intptr_t), intent(in) :: omp_event

    fulfill_with_procedure = copresent_event_fulfill_ptr(event, c_funloc(fulfill), omp_event)
  end function

  integer(copresent_status) function copresent_kernel_load(image, bytes, name, kernel)
    type(c_ptr), intent(in) :: image
    integer(c_size_t), intent(in) :: bytes
    character(len=*), intent(in) :: name
    integer(copresent_kernel), intent(inout) :: kernel

    copresent_kernel_load = &
        copresent_kernel_load_ptr(image, bytes, trim(name)//c_null_char, kernel)
  end function

  integer(copresent_status) function copresent_kernel_load_file(path, name, kernel)
    character(len=*), intent(in) :: path, name
    integer(copresent_kernel), intent(inout) :: kernel

    copresent_kernel_load_file = &
        copresent_kernel_load_file_ptr(trim(path)//c_null_char, trim(name)//c_null_char, kernel)
  end function

  integer(copresent_status) function copresent_kernel_from_cuda(function, name, kernel)
    type(c_ptr), intent(in) :: function
    character(len=*), intent(in) :: name
    integer(copresent_kernel), intent(inout) :: kernel

    copresent_kernel_from_cuda = &
        copresent_kernel_from_cuda_ptr(function, trim(name)//c_null_char, kernel)
  end function

  integer(copresent_status) function copresent_kernel_from_function(function, name, kernel)
    type(c_funptr), intent(in) :: function
    character(len=*), intent(in) :: name
    integer(copresent_kernel), intent(inout) :: kernel

    copresent_kernel_from_function = &
        copresent_kernel_from_function_ptr(function, trim(name)//c_null_char, kernel)
  end function

  type(copresent_argument) function int32_argument(value) result(argument)
    integer(c_int32_t), intent(in) :: value

    argument = copresent_argument(COPRESENT_ARGUMENT_INT32, integer=value)
  end function

  type(copresent_argument) function int64_argument(value) result(argument)
    integer(c_int64_t), intent(in) :: value

    argument = copresent_argument(COPRESENT_ARGUMENT_INT64, integer=value)
  end function

  type(copresent_argument) function float_argument(value) result(argument)
    real(c_float), intent(in) :: value

    argument = copresent_argument(COPRESENT_ARGUMENT_FLOAT, real=value)
  end function

  type(copresent_argument) function double_argument(value) result(argument)
    real(c_double), intent(in) :: value

    argument = copresent_argument(COPRESENT_ARGUMENT_DOUBLE, real=value)
  end function

  type(copresent_argument) function pointer_argument(value) result(argument)
    type(c_ptr), intent(in) :: value

    argument = copresent_argument(COPRESENT_ARGUMENT_ADDRESS, integer=transfer(value, 0_c_intptr_t))
  end function

  type(copresent_argument) function host_function_argument(value) result(argument)
    integer(copresent_host_function), intent(in) :: value

    argument = copresent_argument(COPRESENT_ARGUMENT_ADDRESS, integer=value)
  end function

  subroutine copy_c_string(string, text)
    type(c_ptr), intent(in) :: string
    character(len=:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: characters(:)
    interface
      integer(c_size_t) function strlen(string) bind(C)
        import
        type(c_ptr), value :: string
      end function
    end interface

    call c_f_pointer(string, characters, [strlen(string)])
    text = copresent_text(characters)
  end subroutine

  ! Repeats until the text fits, since other threads can make the table grow meanwhile.
  subroutine text_written_by(write_text, text)
    procedure(copresent_dump) :: write_text
    character(len=:), allocatable, intent(out) :: text
    integer(c_size_t) :: length

    text = " "
    do
      length = write_text(text, len(text, c_size_t))
      if (length < len(text, c_size_t)) exit
      text = repeat(" ", length + 1)
    end do
    text = text(:length)
  end subroutine

end module
