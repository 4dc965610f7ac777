! Each directive is here in both spellings: gfortran compiles this as OpenACC, and flang as OpenMP.
! A comment such as `@freed` names a line that a test expects to see in a message.
#ifdef _OPENACC
#define CASES openacc_cases
#else
#define CASES llvm_openmp_cases
#endif

module CASES
  use, intrinsic :: iso_c_binding, only: c_bool, c_char
  implicit none
  private

  integer, parameter :: n = 64
  logical :: is_faulty

contains

#ifdef _OPENACC
  subroutine run(name, faulty) bind(C, name="run_openacc")
#else
  subroutine run(name, faulty) bind(C, name="run_llvm_openmp")
#endif
    character(kind=c_char), intent(in) :: name(16)
    logical(c_bool), value :: faulty
    character(16) :: text

    is_faulty = faulty
    select case (transfer(name, text))
    case ("partial")
      call partial()
    case ("freed")
      call freed()
    case ("stack")
      call stack()
    case ("stale")
      call stale()
    case default
      error stop "no such case"
    end select
  end subroutine

  subroutine partial()
    real(8) :: field(n)

    field = 0
    call enter(field, merge(1, n, is_faulty))
    call add(field)
    call leave(field)
  end subroutine

  subroutine freed()
    real(8), allocatable :: field(:)

    allocate (field(n), source=0d0)
    call enter(field, n)
    if (.not. is_faulty) call leave(field)
    deallocate (field) ! @freed
    allocate (field(4 * n), source=0d0)
    call enter(field, 0)
  end subroutine

  recursive subroutine stack()
    real(8) :: local(n)

    local = 0
    call enter(local, n)
    if (.not. is_faulty) call leave(local)
  end subroutine

  subroutine stale()
    real(8) :: field(n)

    field = 0
    call enter(field, n)
    if (is_faulty) field(n) = 1
    call add(field)
    call leave(field)
  end subroutine

  subroutine enter(values, count)
    integer, intent(in) :: count
    real(8), intent(inout) :: values(count)

    !$acc enter data copyin(values) ! @enter
    !$omp target enter data map(to: values) ! @enter
  end subroutine

  subroutine add(values)
    real(8), intent(inout) :: values(n)
    integer :: i

    !$acc parallel loop copy(values) ! @add
    !$omp target map(tofrom: values) ! @add
    do i = 1, n
      values(i) = values(i) + 1
    end do
    !$omp end target
  end subroutine

  subroutine leave(values)
    real(8), intent(inout) :: values(n)

    !$acc exit data copyout(values)
    !$omp target exit data map(from: values)
  end subroutine

end module
