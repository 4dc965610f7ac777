! The interfaces of messages.c.
module messages
  use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_int, c_ptr
  implicit none

  interface
    subroutine messages_start(rank, ranks) bind(C)
      import
      integer(c_int), intent(out) :: rank, ranks
    end subroutine

    subroutine messages_stop() bind(C)
    end subroutine

    logical(c_bool) function messages_know_cuda() bind(C)
      import
    end function

    real(c_double) function sum_over_ranks(value) bind(C)
      import
      real(c_double), value :: value
    end function

    subroutine gather_from_ranks(value, values) bind(C)
      import
      integer(c_int), value :: value
      integer(c_int), intent(out) :: values(*)
    end subroutine

    ! The buffers may be on the host or, if the MPI can reach it, on the device.
    subroutine swap_with_rank(other, sent, received, count) bind(C)
      import
      integer(c_int), value :: other, count
      type(c_ptr), value :: sent, received
    end subroutine
  end interface
end module
