! Fortran's kinds of array in OpenMP directives, shared with OpenACC. For flang, gfortran and ifx.
module openmp_arrays
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_loc
  use checks
  use other_model
  implicit none

  real(dp), allocatable :: module_array(:)

  type :: field
    real(dp) :: step
    real(dp), allocatable :: values(:)
  end type

  interface
    subroutine use_stack_in_openacc() bind(c)
    end subroutine
  end interface

contains

  subroutine add(values, amount)
    real(dp), intent(inout) :: values(:)
    integer, intent(in) :: amount
    integer :: i

    !$omp target parallel do map(tofrom: values)
    do i = 1, n
      values(i) = values(i) + amount
    end do
  end subroutine

  subroutine enter_dummy(dummy)
    real(dp), intent(in) :: dummy(:)

    !$omp target enter data map(to: dummy)
  end subroutine

  ! Both models add to present data, and OpenACC removes it.
  subroutine use_and_remove(values)
    real(dp), intent(inout), contiguous :: values(:)

    call other_add(values, n, 1)
    call add(values, 2)
    call check_stale(values)
    call other_exit(values, n)
    call check_added(values, 3)
  end subroutine

  subroutine allocatable_in_region()
    real(dp), allocatable :: values(:)

    allocate (values(n))
    call fill(values)
    !$omp target data map(tofrom: values)
    call other_add(values, n, 1)
    call add(values, 2)
    call check_stale(values)
    !$omp end target data
    call check_added(values, 3)
  end subroutine

  subroutine entered_by_openacc()
    real(dp), allocatable :: values(:)
    integer :: i

    allocate (values(n))
    call fill(values)
    call other_enter(values, n)
    !$omp target parallel do
    do i = 1, n
      values(i) = values(i) + 1
    end do
    call check_stale(values)
    !$omp target exit data map(from: values)
    call check_added(values, 1)
  end subroutine

  subroutine assumed_shape_dummy()
    real(dp) :: values(n)

    call fill(values)
    call enter_dummy(values)
    call use_and_remove(values)
  end subroutine

  ! flang 19 maps the dummy's descriptor, which lies in a frame that OpenACC's locals then reuse.
  subroutine descriptor_in_dead_frame()
    real(dp) :: values(n)

    call fill(values)
    call enter_dummy(values)
    call use_stack_in_openacc()
    call use_and_remove(values)
  end subroutine

  ! OpenACC removes the data, and knows nothing of the descriptor that OpenMP mapped with it.
  subroutine reallocation()
    real(dp), allocatable :: values(:)
    integer :: round, i

    do round = 1, 2
      allocate (values(10 * round + 1:10 * round + round * n))
      call fill(values)
      !$omp target enter data map(to: values)
      !$omp target map(tofrom: values)
      do i = lbound(values, 1), ubound(values, 1)
        values(i) = values(i) + size(values)
      end do
      !$omp end target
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
    !$omp target enter data map(to: module_array)
    call other_add(module_array, n, 1)
    !$omp target parallel do map(tofrom: module_array)
    do i = 1, n
      module_array(i) = module_array(i) + 2
    end do
    call check_stale(module_array)
    !$omp target update from(module_array)
    call check_added(module_array, 3)
    !$omp target exit data map(delete: module_array)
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
      !$omp target parallel do map(tofrom: column)
      do i = 1, n
        column(i) = column(i) + j
      end do
    end do
    call check_stale(columns(:, 2))
    call other_exit(columns, size(columns))
    call check_added(columns(:, 1), 1)
    call check_added(columns(:, 2), 2)
  end subroutine

  subroutine section_of_allocatable()
    real(dp), allocatable :: values(:)
    integer :: i

    allocate (values(-n + 1:n))
    call fill(values(1:n))
    call other_enter(values(1:n), n)
    !$omp target parallel do map(tofrom: values(1:n))
    do i = 1, n
      values(i) = values(i) + 1
    end do
    call check_stale(values(1:n))
    call other_exit(values(1:n), n)
    call check_added(values(1:n), 1)
  end subroutine

  subroutine add_if_given(dummy, addend)
    real(dp), intent(inout) :: dummy(n)
    real(dp), intent(in), optional :: addend(n)
    logical :: is_given
    integer :: i

    is_given = present(addend)
    !$omp target parallel do map(tofrom: dummy) map(to: addend)
    do i = 1, n
      dummy(i) = dummy(i) + 1
      if (is_given) dummy(i) = dummy(i) + addend(i)
    end do
  end subroutine

  subroutine optional_arguments()
    real(dp) :: values(n), extra(n)

    call fill(values)
    extra = 10
    call other_enter(values, n)
    call other_enter(extra, n)
    extra = 0
    call add_if_given(values, extra)
    call add_if_given(values)
    call check_stale(values)
    call other_exit(extra, n)
    call other_exit(values, n)
    call check_added(values, 12)
  end subroutine

  subroutine reduction()
#if defined(__flang_major__) && __flang_major__ < 22 && defined(COPRESENT_TEST_GPU)
    call skip('flang 19 writes invalid PTX for a reduction')
#else
    real(dp) :: values(n), total
    integer :: i

    call fill(values)
    total = 0
    !$omp target data map(to: values)
    call other_add(values, n, 1)
    !$omp target parallel do reduction(+: total) map(tofrom: total)
    do i = 1, n
      total = total + values(i) - i
    end do
    !$omp end target data
    call check(nint(total) == n, 'the sum includes what OpenACC added')
    call check_stale(values)
#endif
  end subroutine

  subroutine use_device_addr()
#if defined(__flang_major__) && __flang_major__ < 22
    call skip('flang 19 cannot compile use_device_addr of an allocatable')
#elif defined(__flang_major__) && defined(COPRESENT_TEST_GPU)
    call skip('flang 22 reads the device copy of the descriptor on the host')
#else
    real(dp), allocatable, target :: values(:)

    allocate (values(n))
    call fill(values)
    call other_enter(values, n)
    !$omp target data use_device_addr(values)
    call other_add_on_device(c_loc(values), n, 1)
    !$omp end target data
    call check_stale(values)
    call other_exit(values, n)
    call check_added(values, 1)
#endif
  end subroutine

  subroutine allocatable_component()
#if defined(__GFORTRAN__) && __GNUC__ < 15
    call skip('gfortran maps types with allocatable components in OpenMP from release 15 on')
#elif defined(__flang_major__) && __flang_major__ < 22
    call skip('flang 19 never passes the data of an allocatable component to its runtime')
#else
    type(field) :: item
    integer :: i

    item%step = 2
    allocate (item%values(n))
    call fill(item%values)
    call other_enter(item%values, n)
    !$omp target parallel do map(tofrom: item, item%values)
    do i = 1, n
      item%values(i) = item%values(i) + item%step
    end do
    call check_stale(item%values)
    call other_exit(item%values, n)
    call check_added(item%values, 2)
#endif
  end subroutine

  subroutine enter_and_exit(dummy)
    real(dp), allocatable, intent(inout) :: dummy(:)

    !$omp target enter data map(to: dummy)
    !$omp target exit data map(from: dummy)
  end subroutine

  ! The dummy's descriptor lies in the item, which its exit must not take along.
  subroutine component_as_dummy()
#if (defined(__GFORTRAN__) && __GNUC__ < 15) || (defined(__flang_major__) && __flang_major__ < 22)
    call skip('this compiler does not map allocatable components in OpenMP')
#else
    type(field) :: item

    item%step = 2
    allocate (item%values(n))
    call fill(item%values)
    !$omp target enter data map(to: item%step, item%values)
    item%step = 5
    call enter_and_exit(item%values)
    !$omp target exit data map(from: item%step, item%values)
    call check(nint(item%step) == 2, 'the item stayed on the device')
#endif
  end subroutine

  subroutine run_openmp_case(letters, length) bind(c)
    integer(c_int), value :: length
    character(kind=c_char), intent(in) :: letters(length)
    character(length) :: name

    name = transfer(letters, name)
    select case (name)
    case ('allocatable_in_region')
      call allocatable_in_region()
    case ('entered_by_openacc')
      call entered_by_openacc()
    case ('assumed_shape_dummy')
      call assumed_shape_dummy()
    case ('descriptor_in_dead_frame')
      call descriptor_in_dead_frame()
    case ('reallocation')
      call reallocation()
    case ('module_allocatable')
      call module_allocatable()
    case ('retargeted_pointer')
      call retargeted_pointer()
    case ('section_of_allocatable')
      call section_of_allocatable()
    case ('optional_arguments')
      call optional_arguments()
    case ('reduction')
      call reduction()
    case ('use_device_addr')
      call use_device_addr()
    case ('allocatable_component')
      call allocatable_component()
    case ('component_as_dummy')
      call component_as_dummy()
    case default
      call check(.false., 'there is a case named '//name)
    end select
  end subroutine
end module
