# The target fft_pipeline: everything but main.c. The benchmark includes this file too.

include_guard(GLOBAL)

if(COPRESENT_OFFLOAD STREQUAL "cpu")
  set(fft_source fft_fftw.c)
  set(fft_library -lfftw3)
  set(fft_definitions "")
else()
  set(fft_source fft_cufft.c)
  set(fft_library -ldl)
  set(fft_definitions FFT_ON_GPU)
endif()
copresent_add_llvm_library(fft_pipeline_llvm API
  SOURCES "${CMAKE_CURRENT_LIST_DIR}/pipeline.c" DEFINITIONS ${fft_definitions})

add_library(fft_pipeline INTERFACE)
target_sources(fft_pipeline INTERFACE
  "${CMAKE_CURRENT_LIST_DIR}/${fft_source}" "${CMAKE_CURRENT_LIST_DIR}/reference.c")
target_include_directories(fft_pipeline INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(fft_pipeline INTERFACE
  fft_pipeline_llvm copresent::copresent ${fft_library} m)
