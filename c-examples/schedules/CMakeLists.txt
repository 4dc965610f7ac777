include_directories(../common)
# Each compiler skips the other model's directives.
add_compile_options(-Wno-unknown-pragmas)

add_hand_written_kernels(stencil_kernels kernels.c)
copresent_add_mixed_executable(schedules API
  GNU_SOURCES main.c timing.c directives.c
  LLVM_SOURCES directives.c
  LLVM_FLAGS -Wno-source-uses-openacc
  LIBRARIES stencil_kernels)

foreach(schedule auto g/w/v g/gv/v v/gv/g)
  string(REPLACE / - name ${schedule})
  copresent_add_test(NAME schedules.${name} PROGRAM schedules ARGS 24 ${schedule}
    OUTPUT "wave13pt matches, and no field has moved" REPORT live_mappings=0)
endforeach()
copresent_add_test(NAME schedules.timing PROGRAM schedules ARGS 12 --time
  OUTPUT "auto takes .* of the best schedule")
copresent_add_test(NAME schedules.bad PROGRAM schedules ARGS 24 g/v
  FAILS "is for 2 loops, but the nest has 3")
