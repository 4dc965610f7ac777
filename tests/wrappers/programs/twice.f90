! Marked for both models, so it stays with gfortran, and flang's kernel can still call it.
function twice(x)
  implicit none
  !$acc routine seq
  !$omp declare target
  real(8), value :: x
  real(8) :: twice
  twice = 2 * x
end function
