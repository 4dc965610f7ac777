! copresent_call_host for Fortran kernels, which need call-host.c too. Pass each buffer's c_loc.
module copresent_host_calls
  implicit none

  interface
    function copresent_call_host(function, input, input_bytes, output, output_bytes, result) &
        result(status) bind(C, name="copresent_call_host_from_fortran")
      use, intrinsic :: iso_c_binding, only: c_int32_t, c_int64_t, c_ptr, c_size_t
      integer(c_int64_t), value :: function
      type(c_ptr), value :: input, output
      integer(c_size_t), value :: input_bytes, output_bytes
      integer(c_int64_t), intent(inout) :: result
      integer(c_int32_t) :: status
      !$acc routine seq
    end function
  end interface
end module
