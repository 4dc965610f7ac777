include_directories(../common)

copresent_add_mixed_executable(arguments API
  GNU_SOURCES main.c
  LLVM_SOURCES openmp.c
  LLVM_FLAGS -Wno-source-uses-openacc)

copresent_add_test(NAME argv.several PROGRAM arguments ARGS one "two words" "" größe x
  OUTPUT "argv.2. = 'two words'" REPORT live_mappings=0)
copresent_add_test(NAME argv.none PROGRAM arguments OUTPUT "argv.0. = '.*arguments'")
copresent_add_test(NAME argv.needs_sharing PROGRAM arguments RUN_FLAGS --no-auto
  FAILS "present clause")
