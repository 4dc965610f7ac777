include(library.cmake)

add_executable(fft-pipeline main.c)
target_link_libraries(fft-pipeline PRIVATE fft_pipeline)
set_target_properties(fft-pipeline PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

set(right "run 2: .* equal to the reference")
copresent_add_test(NAME example.fft-pipeline PROGRAM fft-pipeline ARGS 64
  RUN_FLAGS --no-auto OUTPUT "${right}")
copresent_add_test(NAME example.fft-pipeline.stepwise PROGRAM fft-pipeline ARGS --stepwise 48
  RUN_FLAGS --no-auto OUTPUT "${right}")
copresent_add_test(NAME example.fft-pipeline.check PROGRAM fft-pipeline ARGS 32
  RUN_FLAGS --check OUTPUT "${right}")
# Slow queues make a kernel that starts before its FFT give a wrong answer every time.
copresent_add_test(NAME example.fft-pipeline.slow-queues PROGRAM fft-pipeline ARGS 16
  ENV COPRESENT_CPU_DELAY_MS=2 OUTPUT "${right}" CPU_ONLY)
