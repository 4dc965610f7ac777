! Array components and private arrays, whose lists differ between gfortran's releases. It is built
! once with OpenACC and once with OpenMP.
module cases
  use, intrinsic :: iso_c_binding, only: c_int, c_loc, c_ptr
  use checks
  implicit none

  type field
    integer :: tag = 7
    real(dp), allocatable :: a(:), b(:, :)
  end type

  type wrapper
    real(dp), allocatable :: a(:)
  end type

  type view
    integer :: tag = 7
    real(dp), pointer :: a(:) => null(), one => null()
  end type

  interface
    integer(c_int) function omp_target_is_present(host, device) bind(c)
      import :: c_int, c_ptr
      type(c_ptr), value :: host
      integer(c_int), value :: device
    end function
  end interface

contains

  logical function is_present(host)
    type(*), target :: host
    is_present = omp_target_is_present(c_loc(host), 0) /= 0
  end function

  subroutine run(name)
    character(*), intent(in) :: name

    select case (name)
#ifdef _OPENACC
    case ('component_alone'); call component_alone
    case ('component_leaves_first'); call component_leaves_first
    case ('only_component'); call only_component
    case ('unallocated_component'); call unallocated_component
#else
    case ('pointer_components'); call pointer_components
    case ('component_as_dummy'); call component_as_dummy
    case ('null_component'); call null_component
    case ('private_array'); call private_array
    case ('entered_before_allocation'); call entered_before_allocation(.false.)
    case ('exited_before_allocation'); call entered_before_allocation(.true.)
    case ('deep_mapping'); call deep_mapping
#endif
    case default; call check(.false., 'there is a case ' // name)
    end select
  end subroutine

#ifdef _OPENACC
  subroutine component_alone
    type(field) :: x

    allocate (x%a(n), x%b(1, 2))
    call fill(x%a)
    x%b = 1
    !$acc parallel num_gangs(1) copy(x%a) copyin(x%b)
    x%b(1, 2) = size(x%b)
    x%a(:) = x%a(:) + x%b(1, 2)
    !$acc end parallel
    call check_added(x%a, 2)
    call check(all(nint(x%b) == 1), 'copyin leaves the host alone')
  end subroutine

  subroutine component_leaves_first
    type(field) :: x

    allocate (x%a(n), x%b(2, 3))
    call fill(x%a)
    !$acc enter data copyin(x)
    !$acc enter data copyin(x%a) create(x%b)
    !$acc parallel num_gangs(1) present(x)
    x%a(:) = x%a(:) + x%tag
    !$acc end parallel
    call check_stale(x%a)
    !$acc exit data copyout(x%a)
    !$acc exit data delete(x%b) finalize
    call check(is_present(x), 'the variable stays')
    !$acc exit data delete(x)
    call check_added(x%a, 7)
  end subroutine

  subroutine only_component
    type(wrapper) :: x

    allocate (x%a(n))
    !$acc enter data copyin(x)
    !$acc enter data create(x%a)
    !$acc exit data delete(x%a)
    call check(is_present(x), 'the variable stays')
    !$acc exit data delete(x)
    call check(.not. is_present(x), 'the variable goes')
  end subroutine

  subroutine unallocated_component
    type(field) :: x
    logical :: seen(2)

    allocate (x%a(n), x%b(0, 5))
    !$acc enter data copyin(x)
    deallocate (x%a)
    !$acc parallel num_gangs(1) copyin(x%a, x%b) copyout(seen)
    seen = [.not. allocated(x%a), size(x%b, 2) == 5]
    !$acc end parallel
    !$acc exit data delete(x)
    call check(all(seen), 'the device has the descriptors as they are now')
  end subroutine
#else
  subroutine pointer_components
    type(view) :: x
    real(dp), target :: values(n), one

    call fill(values)
    one = 1
    x%a => values
    x%one => one
    !$omp target map(tofrom: x%a) map(to: x%one, x%tag)
    x%one = x%one + x%tag
    x%a(:) = x%a(:) + x%one
    !$omp end target
    call check_added(values, 8)
    call check(nint(one) == 1, 'to leaves the host alone')
  end subroutine

  subroutine null_component
    type(view) :: x
    real(dp), target :: one
    logical :: is_associated

    x%one => one
    !$omp target enter data map(to: x)
    nullify (x%one)
    !$omp target map(x%one) map(from: is_associated)
    is_associated = associated(x%one)
    !$omp end target
    !$omp target exit data map(release: x)
    call check(.not. is_associated, 'the device has the null')
  end subroutine

  subroutine component_as_dummy
    type(view) :: x
    real(dp), target :: values(n)

    x%a => values
    !$omp target enter data map(to: x)
    call enter_and_exit(x%a)
    call check(is_present(x), 'the variable stays')
    !$omp target exit data map(release: x)
    call check(.not. is_present(x), 'the variable goes')
  end subroutine

  subroutine enter_and_exit(dummy)
    real(dp), pointer :: dummy(:)

    !$omp target enter data map(alloc: dummy)
    !$omp target exit data map(release: dummy)
  end subroutine

  subroutine private_array
#if __GNUC__ >= 13
    real(dp), allocatable :: values(:)
    real(dp) :: last
    integer :: launch

    allocate (values(n))
    call fill(values)
    do launch = 1, 3
      !$omp target firstprivate(values) map(from: last)
      values(n) = values(n) + 1
      last = values(n)
      !$omp end target
      call check(nint(last) == n + 1, 'each launch starts from the values on the host')
    end do
    !$omp parallel num_threads(1)
    !$omp target firstprivate(values) map(from: last) nowait depend(out: last)
    last = values(1)
    !$omp end target
    values(1) = -1
    !$omp end parallel
    call check(nint(last) == 1, 'a deferred kernel has the values from before')
    values(1) = 1
    call check_stale(values)
#else
    call skip('it needs GCC 13')
#endif
  end subroutine

  subroutine entered_before_allocation(exits)
    logical, intent(in) :: exits
#if __GNUC__ >= 14
    real(dp), allocatable :: values(:)

    !$omp target enter data map(to: values)
    !$omp target exit data map(release: values) if(exits)
    allocate (values(n))
    call fill(values)
    !$omp target map(always, present, tofrom: values)
    values(:) = values(:) + 1
    !$omp end target
    call check_added(values, 1)
#else
    if (exits .or. .not. exits) call skip('it needs GCC 14')
#endif
  end subroutine

  subroutine deep_mapping
#if __GNUC__ >= 15
    type(wrapper) :: x

    allocate (x%a(n))
    call fill(x%a)
    !$omp target enter data map(to: x)
    !$omp target
    x%a(:) = x%a(:) + 1
    !$omp end target
    call check_stale(x%a)
    !$omp target update from(x)
    call check_added(x%a, 1)
    !$omp target exit data map(from: x)
    call check(.not. is_present(x), 'the variable goes')
    call check(.not. is_present(x%a(1)), 'its component goes')
#else
    call skip('it needs GCC 15')
#endif
  end subroutine
#endif
end module

program components
  use cases
  implicit none
  character(40) :: name

  call get_command_argument(1, name)
  call run(trim(name))
end program
