! Runs the OpenMP case that the first argument names. Only this half can read the arguments.
program openmp_main
  use, intrinsic :: iso_c_binding, only: c_char, c_int
  implicit none
  character(40) :: name

  interface
    subroutine run_openmp_case(letters, length) bind(c)
      import :: c_char, c_int
      integer(c_int), value :: length
      character(kind=c_char), intent(in) :: letters(length)
    end subroutine
  end interface

  call get_command_argument(1, name)
  call run_openmp_case(name, len_trim(name))
end program
