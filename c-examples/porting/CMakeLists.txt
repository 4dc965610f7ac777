# The files of docs/porting.md. project/ is what a user would write, and stands alone;
# tests/manual builds it so.

# GCC 12 does not count a data directive as a use.
add_compile_options(-Wno-unused-parameter -Wno-unused-but-set-parameter)
add_subdirectory(project)

# At every step u goes to the device once and comes back once.
foreach(step step0 step1 step2 step3)
  copresent_add_test(NAME porting.${step} PROGRAM ${step}
    REPORT bytes_to_device=80000 bytes_to_host=80000 live_mappings=0)
endforeach()
copresent_add_test(NAME porting.step1_needs_sharing PROGRAM step1 RUN_FLAGS --no-auto
  FAILS "wrong: u")
copresent_add_test(NAME porting.step3_needs_no_copresent PROGRAM step3 DIRECT
  ENV OMP_TARGET_OFFLOAD=mandatory)
