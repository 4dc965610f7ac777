! A launch and a host call from Fortran, for gfortran and for flang.
module launches
  use, intrinsic :: iso_c_binding
  use copresent
  use copresent_host_calls
  implicit none
  private
  public :: fortran_cases, twice

contains

  subroutine expect(status, expected)
    integer(copresent_status), intent(in) :: status, expected

    if (status /= expected) then
      print *, copresent_status_name(status), " ", copresent_last_error_text()
      error stop 2
    end if
  end subroutine

  integer(c_int32_t) function twice(call, user) bind(C)
    type(copresent_host_call), intent(inout) :: call
    type(c_ptr), value :: user
    real(c_double), pointer :: input, output

    call c_f_pointer(call%input, input)
    call c_f_pointer(call%output, output)
    output = 2*input
    call%result = 1
    twice = merge(1, 0, c_associated(user))
  end function

  subroutine double_on_host(function, values, results)
    integer(copresent_host_function), value :: function
    real(c_double), target, intent(inout) :: values(10)
    integer(c_int64_t), intent(inout) :: results(10)
    integer(c_size_t) :: bytes
    integer :: i

    bytes = 8
    !$acc parallel loop present(values) copy(results)
    !$omp target parallel do map(values, results)
    do i = 1, 10
      if (copresent_call_host(function, c_loc(values(i)), bytes, c_loc(values(i)), &
          bytes, results(i)) /= 0) results(i) = -1
    end do
  end subroutine

  subroutine fortran_cases(image, bytes, function) bind(C)
    type(c_ptr), value :: image
    integer(c_size_t), value :: bytes
    type(c_funptr), value :: function
    real(c_double), allocatable, target :: field(:, :)
    integer(copresent_kernel) :: kernel
    integer(copresent_host_function) :: host_function
    integer(c_int64_t) :: results(10)
    character(len=20), parameter :: name = "add_amount", schedule = "GV"

    kernel = 0
    if (bytes > 0) then
      call expect(copresent_kernel_load(image, bytes, name, kernel), COPRESENT_OK)
    else
      call expect(copresent_kernel_from_function(function, name, kernel), COPRESENT_OK)
    end if
    allocate (field(10, 3), source=1d0)
    call expect(copresent_launch(kernel, schedule, [copresent_loop(0, 10)], &
        [copresent_reads(field), copresent_value(2d0)], COPRESENT_SYNC), COPRESENT_ABSENT)
    call expect(copresent_enter(field, COPRESENT_TO_DEVICE), COPRESENT_OK)
    call expect(copresent_launch(kernel, schedule, [copresent_loop(0, 10)], &
        [copresent_writes(field(:, 2)), copresent_value(2d0)], COPRESENT_SYNC), COPRESENT_OK)
    call expect(copresent_launch(kernel, "auto", [copresent_loop(0, 3)], &
        [copresent_writes(field(2, :)), copresent_value(2d0)], COPRESENT_SYNC), &
        COPRESENT_NOT_CONTIGUOUS)

    host_function = 0
    results = 0
    call expect(copresent_host_function_register(c_funloc(twice), c_null_ptr, host_function), &
        COPRESENT_OK)
    call double_on_host(host_function, field(:, 2), results)
    if (any(results /= 1) .or. any(nint(field) /= 1)) error stop 3

    call expect(copresent_exit(field, COPRESENT_TO_HOST), COPRESENT_OK)
    if (any(nint(sum(field, 1)) /= [10, 60, 10])) error stop 4
    call expect(copresent_kernel_destroy(kernel), COPRESENT_OK)
  end subroutine
end module
