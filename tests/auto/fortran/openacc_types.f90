! Derived types with allocatable components in OpenACC directives, shared with OpenMP.
module openacc_types
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc
  use checks
  use other_model
  implicit none

  type :: field
    integer :: step = 2
    real(dp), allocatable :: values(:)
  end type

  type :: mesh
    type(field), allocatable :: fields(:)
  end type

contains

  subroutine create(item)
    type(field), intent(out) :: item

    allocate (item%values(n))
    call fill(item%values)
  end subroutine

  ! Adds 1 in OpenMP, and 2 through the device's descriptor.
  subroutine add_in_both(item)
    type(field), intent(inout) :: item
    integer :: i

    call other_add(item%values, n, 1)
    !$acc parallel loop present(item)
    do i = 1, n
      item%values(i) = item%values(i) + item%step
    end do
    call check_stale(item%values)
  end subroutine

  subroutine deep_copy()
    type(field) :: item

    call create(item)
    !$acc enter data copyin(item)
    !$acc enter data copyin(item%values)
    call add_in_both(item)
    !$acc exit data copyout(item%values)
    !$acc exit data copyout(item)
    call check_added(item%values, 3)
  end subroutine

  subroutine component_from_openmp()
    type(field) :: item

    call create(item)
    call other_enter(item%values, n)
    !$acc data copy(item)
    !$acc data copy(item%values)
    call add_in_both(item)
    !$acc end data
    !$acc end data
    call check_stale(item%values)
    call other_exit(item%values, n)
    call check_added(item%values, 3)
  end subroutine

  ! Another compiler cannot read gfortran's descriptors, so OpenMP maps the parent as plain words.
  subroutine parent_from_openmp()
    type(field), target :: item
    real(dp), pointer, contiguous :: words(:)

    call create(item)
    call c_f_pointer(c_loc(item), words, [storage_size(item) / storage_size(1.0_dp)])
    call other_enter(words, size(words))
    !$acc enter data copyin(item%values)
    call other_update(words, size(words))
    call add_in_both(item)
    !$acc exit data copyout(item%values)
    call other_exit(words, size(words))
    call check_added(item%values, 3)
  end subroutine

  subroutine reallocated_component()
    type(field) :: item
    integer :: round, i

    !$acc enter data copyin(item)
    do round = 1, 2
      allocate (item%values(round * n))
      call fill(item%values)
      !$acc enter data copyin(item%values)
      call other_add(item%values, round * n, 1)
      !$acc parallel loop present(item)
      do i = 1, round * n
        item%values(i) = item%values(i) + size(item%values)
      end do
      call check_stale(item%values)
      !$acc exit data copyout(item%values)
      call check_added(item%values, 1 + round * n)
      deallocate (item%values)
    end do
    !$acc exit data delete(item)
  end subroutine

  subroutine nested_types()
    type(mesh) :: grid
    integer :: i

    allocate (grid%fields(2))
    call create(grid%fields(1))
    call create(grid%fields(2))
    !$acc enter data copyin(grid)
    !$acc enter data copyin(grid%fields)
    !$acc enter data copyin(grid%fields(2)%values)
    call add_in_both(grid%fields(2))
    !$acc parallel loop present(grid)
    do i = 1, n
      grid%fields(2)%values(i) = grid%fields(2)%values(i) + 4
    end do
    !$acc exit data copyout(grid%fields(2)%values)
    !$acc exit data delete(grid%fields)
    !$acc exit data delete(grid)
    call check_stale(grid%fields(1)%values)
    call check_added(grid%fields(2)%values, 7)
  end subroutine
end module
