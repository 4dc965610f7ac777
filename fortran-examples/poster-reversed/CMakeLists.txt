# The poster's program the other way round: OpenMP owns the array, and OpenACC borrows it.

copresent_add_mixed_executable(poster_reversed_fortran API
  GNU_SOURCES main.f90 LLVM_SOURCES compute.f90)

copresent_add_test(NAME poster.reversed_fortran PROGRAM poster_reversed_fortran
  RUN_FLAGS --no-auto OUTPUT "3.3 +6.3 +9.3 .* 30.3")
copresent_add_test(NAME poster.reversed_fortran_in_automatic_mode PROGRAM poster_reversed_fortran
  OUTPUT "3.3 +6.3 +9.3 .* 30.3")
