module second
  use first
  implicit none
contains
  subroutine uses_first()
    call fills_own(['abc', 'def'])
    own(1, 1) = nint(10 * weights(own(2, 1)))
    level%depth = size(level%a)
    print '(a, 6i2)', greets('you'), own
  end subroutine
end module

subroutine external_shape(a, n)
  implicit none
  integer :: a(:, :)
  integer, value :: n
  integer :: shared
  common /block/ shared
  a(2, :) = n + shared
end subroutine
