# Builds a mock libcuda.so.1, and sets MOCK_CUDA_DIR to the folder that holds nothing else.

set(MOCK_CUDA_DIR "${CMAKE_BINARY_DIR}/mock-cuda")
if(NOT TARGET mock_cuda)
  add_library(mock_cuda SHARED "${CMAKE_CURRENT_LIST_DIR}/mock_cuda.c")
  set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY "${MOCK_CUDA_DIR}")
endif()
