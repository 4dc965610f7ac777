#!/usr/bin/env bash
# What would be wrong at run time stops the build, with the file, the name and what to do.
# shellcheck source=tests/crossing/support.sh
source "$(dirname "$0")/support.sh"

# refused FILE PATTERN...: compiles standard input, and expects one error for each pattern.
refused() {
    local file=$1 pattern
    cat >"$file"
    touch "${file%.*}.o"
    ! moving "$file" "${flags[@]}" -c "$file" 2>errors || fail "$file is not refused"
    [[ ! -e ${file%.*}.o ]] || fail "$file has left an object"
    for pattern in "${@:2}"; do
        tr -d '`' <errors | grep -qE "error: $file: .*$pattern" ||
            fail "no '$pattern' in: $(<errors)"
    done
    (($(grep -c 'error: ' errors) == $# - 1)) || fail "$file has other errors too: $(<errors)"
}

flags=(-fopenmp)
cat >data.f90 <<'END'
module threads
  integer :: mine
  !$omp threadprivate(mine)
end module
module data
  type field
    real(8), allocatable :: v(:)
    real(8) :: edge(8)
  end type
  real, pointer :: aimed(:)
  character(:), allocatable :: text
  real, allocatable :: heap(:)
contains
  subroutine any_type(x); class(*) :: x; end subroutine
  subroutine any_rank(x); real :: x(..); end subroutine
  subroutine letter(c); character, value :: c; end subroutine
  subroutine takes(f); external f; end subroutine
  subroutine shaped(a); real(8) :: a(:); end subroutine
  function row(); real :: row(3); row = 0; end function
end module
END
copresent fc "${flags[@]}" -c data.f90

refused imports.f90 \
    'aimed of module data cannot be shared: it is a pointer. Pass' \
    'text of module data .* deferred length' \
    'cannot call any_type: its argument x is polymorphic. Change that, or call' \
    'cannot call any_rank: its argument x is of assumed rank' \
    'cannot call letter: its argument c is a value' \
    'cannot call row: its result is an array' \
    'cannot call other: its argument n is both optional and value' \
    'mine, which is threadprivate' <<'END'
subroutine imports(x)
  use data
  use threads
  abstract interface
    subroutine model(n); integer, optional, value :: n; end subroutine
  end interface
  procedure(model) :: other
  x = aimed(1) + len(text) + sum(row()) + mine
  call any_type(x); call any_rank(x); call letter('a'); call other(1)
end subroutine
END

refused statements.f90 \
    'logs uses input or output other than' \
    'draws uses random_number' \
    'passes passes or calls a procedure argument whose own arguments' \
    'hands_on maps or passes on the component edge of type field' \
    'updates names a variable of type field, .* as arguments' \
    'casts reaches a pointer, or a type with allocatable components' <<'END'
subroutine logs(unit); integer unit; write(unit, *) 1; end subroutine
subroutine draws(x); call random_number(x); end subroutine
subroutine passes(); use data; call takes(shaped); end subroutine
subroutine hands_on(f); use data; type(field) f; call shaped(f%edge); end subroutine
subroutine updates(f)
  use data
  type(field) f
  !$omp target update to(f)
end subroutine
subroutine casts(address)
  use data
  use iso_c_binding
  type(c_ptr) address
  type(field), pointer :: f
  call c_f_pointer(address, f)
  f%v = 0
end subroutine
END

refused callback.f90 'calls passes or calls a procedure argument in a file that shares heap' <<'END'
subroutine calls(f); use data; external f; call f(); heap = 0; end subroutine
END

refused conditional.F90 'twofold is declared in one way for gfortran and in another' <<'END'
subroutine twofold(a)
#ifdef __flang__
  real :: a(:)
#else
  real :: a(*)
#endif
end subroutine
END

refused overlaid.f90 'gfortran defines .*overlaid.* equivalence' <<'END'
module overlaid
  integer :: a, b
  equivalence (a, b)
end module
END

echo 'module foreign; end module' >foreign.f90
gfortran -c foreign.f90
refused user.f90 'the module foreign, which was not compiled by copresent fc' <<'END'
subroutine user; use foreign; end subroutine
END

copresent fc -c foreign.f90
echo '! edited' >>foreign.f90
refused user.f90 'foreign.f90 has changed' <<'END'
subroutine user; use foreign; end subroutine
END
