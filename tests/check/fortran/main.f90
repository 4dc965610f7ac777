! check_fortran [--faulty] CASE, where a case of cases.F90 ends in its model's name.
program check_fortran
  use, intrinsic :: iso_c_binding, only: c_bool, c_char
  use copresent
  use openacc
  implicit none

  interface
    subroutine run_openacc(name, faulty) bind(C)
      import :: c_bool, c_char
      character(kind=c_char), intent(in) :: name(16)
      logical(c_bool), value :: faulty
    end subroutine
  end interface
  procedure(run_openacc), bind(C, name="run_llvm_openmp") :: run_llvm_openmp

  type grid
    integer :: steps = 0
    real(8), allocatable :: cells(:)
  end type

  character(32) :: name
  character(16) :: shared_case
  logical(c_bool) :: is_faulty
  real(8), allocatable :: field(:, :)
  integer :: small(4)

  is_faulty = command_argument_count() == 2
  call get_command_argument(command_argument_count(), name)
  allocate (field(8, 8), source=0d0)

  select case (name)
  case ("assert_present")
    call assert_present()
  case ("moved")
    call moved()
  case ("verify")
    call verify_tables()
  case ("host_pointer")
    call use_a_grid(64)
  case ("empty_member")
    call use_a_grid(0)
  case ("main_variable")
    !$acc enter data copyin(small) if(is_faulty) ! @main_variable
    !$acc update self(field) if_present
  case ("routine")
    call acc_copyin(field) ! @routine
    if (.not. is_faulty) call acc_delete(field)
  case default
    shared_case = name(:index(name, "_") - 1)
    if (index(name, "_openacc") > 0) then
      call run_openacc(shared_case, is_faulty)
    else
      call run_llvm_openmp(shared_case, is_faulty)
    end if
  end select

contains

  subroutine expect(status, if_faulty)
    integer(copresent_status), intent(in) :: status, if_faulty

    if (status /= merge(if_faulty, copresent_ok, logical(is_faulty))) error stop 2
  end subroutine

  subroutine assert_present()
    !$acc data copy(field) if(.not. is_faulty)
    call expect(copresent_assert_present(field(:, 2)), copresent_absent) ! @assert_present
    !$acc end data
  end subroutine

  subroutine moved()
    !$acc data copy(field) if(.not. is_faulty)
    call expect(copresent_assert_no_transfers_begin(), copresent_ok)
    !$acc kernels
    field = field + 1
    !$acc end kernels
    call expect(copresent_assert_no_transfers_end(), copresent_fault) ! @moved
    !$acc end data
  end subroutine

  subroutine verify_tables()
    !$acc enter data copyin(field)
    call expect(copresent_share(field), copresent_ok) ! @verify
    !$acc exit data delete(field) if(is_faulty)
    call expect(copresent_verify(), copresent_fault)
    call expect(copresent_unshare(field), copresent_ok)
  end subroutine

  subroutine use_a_grid(cells)
    integer, intent(in) :: cells
    type(grid) :: mesh

    allocate (mesh%cells(cells), source=0d0)
    !$acc enter data copyin(mesh)
    !$acc enter data copyin(mesh%cells) if(.not. is_faulty)
    !$acc parallel present(mesh) ! @host_pointer
    mesh%steps = 1
    !$acc end parallel
    !$acc exit data delete(mesh%cells) if(.not. is_faulty)
    !$acc exit data copyout(mesh)
  end subroutine

end program
