# The poster's program the other way round: OpenMP owns the array, and OpenACC borrows it.

copresent_add_mixed_executable(poster_reversed_c API GNU_SOURCES main.c LLVM_SOURCES compute.c)

copresent_add_test(NAME poster.reversed_c PROGRAM poster_reversed_c
  RUN_FLAGS --no-auto OUTPUT "3.3 +6.3 +9.3 .* 30.3" VALGRIND)
copresent_add_test(NAME poster.reversed_c_in_automatic_mode PROGRAM poster_reversed_c
  OUTPUT "3.3 +6.3 +9.3 .* 30.3" REPORT bytes_to_device=80 bytes_to_host=80 VALGRIND)
