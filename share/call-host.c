/* copresent_call_host for Fortran kernels. Build it with the C compiler of their family, and the
 * same offload flags; call-host.f90 has the interface. */
#include <copresent_host_call.h>

#ifdef _OPENACC
#pragma acc routine seq
#else
#pragma omp declare target
#endif
copresent_status copresent_call_host_from_fortran(copresent_host_function function,
                                                  const void *input, size_t input_bytes,
                                                  void *output, size_t output_bytes,
                                                  int64_t *result) {
    return copresent_call_host(function, input, input_bytes, output, output_bytes, result);
}
#ifndef _OPENACC
#pragma omp end declare target
#endif
