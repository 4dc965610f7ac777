module constants
  use kinds
  implicit none
  integer, parameter :: columns = 64, rows = 48, steps = 10
  real(wp), parameter :: conductivity = 0.125_wp
end module
