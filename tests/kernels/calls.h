/* A host call that a kernel of any kind makes for the test. */
#ifndef KERNELS_CALLS_H
#define KERNELS_CALLS_H

#include <copresent_host_call.h>

/* The buffers are given as offsets in one array. */
struct request {
    size_t input, input_bytes, output, output_bytes;
    int64_t result;
    copresent_status status;
};

#define MAKE_CALL(function, request, data)                                                         \
    (request).status =                                                                             \
        copresent_call_host(function, (data) + (request).input, (request).input_bytes,             \
                            (data) + (request).output, (request).output_bytes, &(request).result)

/* Each makes all the calls from one kernel, on present arrays. */
typedef void caller(copresent_host_function function, struct request *requests, int count,
                    unsigned char *data, size_t bytes);
caller call_from_openacc, call_from_gcc_openmp, call_from_llvm_openmp;

#endif
