! What ifx passes in ways of its own, on data that OpenACC has mapped.
module constructs
  use, intrinsic :: iso_c_binding
  use checks
  use omp_lib
  use other_model
  implicit none

  real(dp) :: factor = 1
  real(dp), allocatable :: table(:)
  !$omp declare target(factor, table)

  type :: field
    integer :: step
    real(dp), allocatable :: values(:)
  end type
  type :: model
    type(field) :: inner
    real(dp), pointer :: extra(:)
    real(dp) :: last
  end type

  interface
    subroutine pass_unknown_type_bit() bind(c)
    end subroutine
    subroutine pass_unknown_version() bind(c)
    end subroutine
  end interface

contains

  subroutine start(values)
    real(dp), intent(out) :: values(n)

    call fill(values)
    call other_enter(values, n)
  end subroutine

  subroutine finish(values, amount)
    real(dp), intent(inout) :: values(n)
    integer, intent(in) :: amount

    call check_stale(values)
    call other_exit(values, n)
    call check_added(values, amount)
  end subroutine

  ! The second launch has the first one's list, and other bounds in its loop nest.
  subroutine collapsed_loops(grid)
    real(dp), intent(inout) :: grid(8, n / 8)
    integer :: half, i, j

    do half = 0, 1
      !$omp target teams distribute parallel do collapse(2)
      do j = 1 + 3 * half, 3 + 5 * half
        do i = 1, 8
          grid(i, j) = grid(i, j) + 1
        end do
      end do
    end do
  end subroutine

  subroutine reductions(values)
    real(dp), intent(inout) :: values(n)
    real(dp) :: total, present_total(1), largest(2)
    integer :: i

    call other_add(values, n, 1)
    total = 0
    largest = 0
    !$omp target teams distribute parallel do reduction(+: total) reduction(max: largest)
    do i = 1, n
      total = total + values(i) - i
      largest(1 + mod(i, 2)) = max(largest(1 + mod(i, 2)), values(i))
    end do
    call check(nint(total) == n .and. all(nint(largest) == [n + 1, n]), 'OpenACC''s work counts')

    present_total = 0
    call other_enter(present_total, 1)
    call add_up(values, present_total(1))
    call other_add(present_total, 1, 1)
    call other_exit(present_total, 1)
    call check(nint(present_total(1)) == n + 1, 'a reduction reaches a mapped variable')
  end subroutine

  subroutine add_up(values, total)
    real(dp), intent(inout) :: values(n), total
    integer :: i

    !$omp target teams distribute parallel do reduction(+: total) map(tofrom: total)
    do i = 1, n
      total = total + values(i) - i
    end do
  end subroutine

  ! The tasks are slow, so a construct that did not wait for them would come first.
  subroutine nowait_after_task(values)
    real(dp), intent(inout) :: values(n)

    !$omp parallel num_threads(2)
    !$omp single
    !$omp task depend(out: values) shared(values)
    call sleepqq(100)
    call other_add(values, n, 1)
    !$omp end task
    !$omp target nowait depend(inout: values)
    values = 2 * values - 1
    !$omp end target
    !$omp task depend(inout: values) shared(values)
    call sleepqq(100)
    call other_add(values, n, 1)
    !$omp end task
    !$omp target exit data map(from: values) nowait depend(inout: values)
    !$omp end single
    !$omp end parallel
  end subroutine

  subroutine device_address(values)
    real(dp), intent(inout), target :: values(n)

    !$omp target data use_device_addr(values)
    call other_add_on_device(c_loc(values), n, 1)
    !$omp target has_device_addr(values)
    values = values + 2
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine private_arrays(values)
    real(dp), intent(inout) :: values(:)
    real(dp), allocatable :: amounts(:)
    real(dp) :: scratch(4)

    amounts = [1, 2]
    !$omp target firstprivate(amounts) private(scratch)
    scratch = amounts(2)
    amounts(1) = scratch(4)
    values = values + amounts(1)
    !$omp end target
    call check(nint(amounts(1)) == 1, 'the kernel had a copy of its own')
  end subroutine

  subroutine memory_routines(values)
    real(dp), intent(inout), target :: values(n)
    type(c_ptr) :: device

    call check(omp_target_is_present(c_loc(values), 0) /= 0, 'OpenACC''s data is present')
    device = omp_get_mapped_ptr(c_loc(values), 0)
    call other_add_on_device(device, n, 1)
  end subroutine

  subroutine declared_variables(values)
    real(dp), intent(inout) :: values(n)

    factor = 3
    !$omp target update to(factor)
    factor = 0
    allocate (table(n))
    table = 1
    call other_enter(table, n)
    call other_add(table, n, 1)
    !$omp target enter data map(to: table)
    !$omp target
    call add_table(values)
    !$omp end target
    !$omp target exit data map(delete: table)
  end subroutine

  subroutine add_table(values)
    real(dp), intent(inout) :: values(n)
    !$omp declare target

    values = values + factor * table
  end subroutine

  subroutine nested_components(values)
    real(dp), intent(inout), target :: values(n)
    type(model) :: whole

    whole%inner%step = 2
    whole%last = 3
    allocate (whole%inner%values(n))
    whole%extra => values
    call start(whole%inner%values)
    !$omp target enter data map(to: whole%inner%step, whole%inner%values, whole%extra, whole%last)
    whole%last = 0
    !$omp target
    whole%inner%values = whole%inner%values + whole%inner%step
    whole%extra = whole%extra + whole%last
    !$omp end target
    !$omp target exit data map(release: whole%inner%step, whole%inner%values, whole%extra, whole%last)
    call finish(whole%inner%values, 2)
  end subroutine

  subroutine absent_data()
    real(dp), allocatable :: values(:)

    allocate (values(n))
    !$omp target map(present, tofrom: values)
    values = 1
    !$omp end target
  end subroutine

  subroutine run_openmp_case(letters, length) bind(c)
    integer(c_int), value :: length
    character(kind=c_char), intent(in) :: letters(length)
    character(length) :: name
    real(dp), target :: values(n)
    integer :: i

    name = transfer(letters, name)
    call start(values)
    select case (name)
    case ('collapsed_loops')
      call collapsed_loops(values)
      call finish(values, 1)
    case ('reductions')
      call reductions(values)
      call finish(values, 1)
    case ('nowait_after_task')
      call nowait_after_task(values)
      call check(all(nint(values) == [(2 * i + 2, i = 1, n)]), 'tasks and constructs kept their order')
    case ('device_address')
      call device_address(values)
      call finish(values, 3)
    case ('private_arrays')
      call private_arrays(values)
      call finish(values, 2)
    case ('memory_routines')
      call memory_routines(values)
      call finish(values, 1)
    case ('declared_variables')
      call declared_variables(values)
      call finish(values, 6)
    case ('nested_components')
      call nested_components(values)
      call finish(values, 3)
    case ('absent_data')
      call absent_data()
    case ('unknown_type_bit')
      call pass_unknown_type_bit()
    case ('unknown_version')
      call pass_unknown_version()
    case default
      call check(.false., 'there is a case named '//name)
    end select
  end subroutine
end module
