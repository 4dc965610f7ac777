! Fortran's kinds of array in OpenACC directives, shared with OpenMP.
module openacc_arrays
  use, intrinsic :: iso_c_binding, only: c_loc
  use checks
  use openacc
  use other_model
  implicit none

  real(dp), allocatable :: module_array(:)

contains

  subroutine add(values, amount)
    real(dp), intent(inout) :: values(:)
    integer, value :: amount
    integer :: i

    !$acc parallel loop present(values)
    do i = 1, size(values)
      values(i) = values(i) + amount
    end do
  end subroutine

  ! Both models add to present data, and OpenMP removes it.
  subroutine use_and_remove(values)
    real(dp), intent(inout), contiguous :: values(:)

    call other_add(values, size(values), 1)
    call add(values, 2)
    call check_stale(values)
    call other_exit(values, size(values))
    call check_added(values, 3)
    call check(.not. acc_is_present(values), 'the array has gone')
  end subroutine

  subroutine allocatable_in_region()
    real(dp), allocatable :: values(:)

    allocate (values(n))
    call fill(values)
    !$acc data copy(values)
    call other_add(values, n, 1)
    ! GCC 12 gets an array expression in `kernels` wrong on a GPU, whoever maps the array.
    !$acc serial
    values(:) = values(:) + 2
    !$acc end serial
    call check_stale(values)
    !$acc end data
    call check_added(values, 3)
  end subroutine

  subroutine entered_by_openmp()
    real(dp), allocatable :: values(:)

    allocate (values(n))
    call fill(values)
    call other_enter(values, n)
    !$acc enter data copyin(values)
    call add(values, 1)
    !$acc exit data copyout(values)
    call check_stale(values)
    !$acc exit data copyout(values)
    call check_added(values, 1)
  end subroutine

  subroutine explicit_shape_dummy()
    real(dp) :: values(n)

    call fill(values)
    call other_enter(values, n)
    call enter(values, n)
    call other_exit(values, n)
    call use_and_remove(values)
  contains
    subroutine enter(dummy, count)
      integer, intent(in) :: count
      real(dp), intent(in) :: dummy(count)

      !$acc enter data copyin(dummy)
    end subroutine
  end subroutine

  subroutine assumed_shape_dummy()
    real(dp) :: values(n)

    call fill(values)
    call enter(values)
    call use_and_remove(values)
  contains
    subroutine enter(dummy)
      real(dp), intent(in) :: dummy(:)

      !$acc enter data copyin(dummy)
    end subroutine
  end subroutine

  subroutine allocatable_dummy()
    real(dp), allocatable :: values(:)

    call create(values)
    call use_and_remove(values)
  contains
    subroutine create(dummy)
      real(dp), allocatable, intent(out) :: dummy(:)

      allocate (dummy(n))
      call fill(dummy)
      !$acc enter data copyin(dummy)
    end subroutine
  end subroutine

  ! OpenMP removes the data, and knows nothing of the descriptor that OpenACC mapped with it.
  subroutine reallocation()
    real(dp), allocatable :: values(:)
    integer :: round, i

    do round = 1, 2
      allocate (values(10 * round + 1:10 * round + round * n))
      call fill(values)
      !$acc enter data copyin(values)
      !$acc parallel loop present(values)
      do i = lbound(values, 1), ubound(values, 1)
        values(i) = values(i) + size(values)
      end do
      call check_stale(values)
      call other_exit(values, size(values))
      call check_added(values, round * n)
      deallocate (values)
    end do
  end subroutine

  subroutine module_allocatable()
    integer :: i

    allocate (module_array(n))
    call fill(module_array)
    !$acc enter data copyin(module_array)
    call other_add(module_array, n, 1)
    !$acc parallel loop default(present)
    do i = 1, n
      module_array(i) = module_array(i) + 2
    end do
    call check_stale(module_array)
    !$acc exit data copyout(module_array)
    call check_added(module_array, 3)
  end subroutine

  subroutine retargeted_pointer()
    real(dp), target :: columns(n, 2)
    real(dp), pointer :: column(:)
    integer :: j, i

    call fill(columns(:, 1))
    call fill(columns(:, 2))
    call other_enter(columns, size(columns))
    do j = 1, 2
      column => columns(:, j)
      !$acc parallel loop present(column)
      do i = 1, n
        column(i) = column(i) + j
      end do
    end do
    call check_stale(columns(:, 2))
    call other_exit(columns, size(columns))
    call check_added(columns(:, 1), 1)
    call check_added(columns(:, 2), 2)
  end subroutine

  subroutine column_sections()
    real(dp), allocatable :: columns(:, :)

    allocate (columns(n, 3))
    call fill(columns(:, 2))
    call fill(columns(:, 3))
    !$acc data copyin(columns(:, 2:3))
    call other_add(columns(:, 2:3), 2 * n, 1)
    !$acc update self(columns(:, 2))
    call check_added(columns(:, 2), 1)
    call check_stale(columns(:, 3))
    call other_update(columns(:, 3), n)
    call check_added(columns(:, 3), 1)
    !$acc end data
  end subroutine

  subroutine optional_arguments()
    real(dp) :: values(n), extra(n)

    call fill(values)
    extra = 10
    call other_enter(values, n)
    call other_enter(extra, n)
    extra = 0
    call add_extra(values)
    call add_extra(values, extra)
    call check_stale(values)
    call other_exit(extra, n)
    call other_exit(values, n)
    call check_added(values, 12)
  contains
    subroutine add_extra(dummy, addend)
      real(dp), intent(inout) :: dummy(n)
      real(dp), intent(in), optional :: addend(n)
      integer :: i

      !$acc enter data copyin(addend)
      !$acc parallel loop present(dummy) copyin(addend)
      do i = 1, n
        dummy(i) = dummy(i) + 1
        if (present(addend)) dummy(i) = dummy(i) + addend(i)
      end do
      !$acc exit data delete(addend)
    end subroutine
  end subroutine

  subroutine reduction()
    real(dp) :: values(n), total
    integer :: i

    call fill(values)
    total = 0
    !$acc data copyin(values)
    call other_add(values, n, 1)
    !$acc parallel loop reduction(+: total)
    do i = 1, n
      total = total + values(i) - i
    end do
    !$acc end data
    call check(nint(total) == n, 'the sum includes what OpenMP added')
    call check_stale(values)
  end subroutine

  subroutine host_data()
    real(dp), target :: values(n)

    call fill(values)
    call other_enter(values, n)
    !$acc host_data use_device(values)
    call other_add_on_device(c_loc(values), n, 1)
    !$acc end host_data
    call check_stale(values)
    call other_exit(values, n)
    call check_added(values, 1)
  end subroutine

  subroutine runtime_routines()
    real(dp) :: values(n)

    call fill(values)
    call acc_copyin(values)
    call other_add(values, n, 1)
    call check(acc_is_present(values(2:5)), 'a section is present')
    call check_stale(values)
    call acc_copyout(values)
    call check_added(values, 1)
  end subroutine

  subroutine async_queue()
    real(dp), allocatable :: values(:)
    integer :: i

    allocate (values(n))
    call fill(values)
    !$acc enter data copyin(values) async(1)
    !$acc parallel loop present(values) async(2) wait(1)
    do i = 1, n
      values(i) = values(i) + 1
    end do
    !$acc wait
    call other_add(values, n, 2)
    call check_stale(values)
    !$acc exit data copyout(values) async(1)
    !$acc wait(1)
    call check_added(values, 3)
  end subroutine

  subroutine empty_array()
    real(dp), allocatable :: values(:)

    allocate (values(0))
    !$acc enter data copyin(values)
    call other_enter(values, 0)
    call other_add(values, 0, 1)
    call other_exit(values, 0)
    !$acc exit data copyout(values)
    call check(allocated(values) .and. size(values) == 0, 'the descriptor is intact')
  end subroutine
end module
