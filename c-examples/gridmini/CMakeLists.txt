include_directories(../common)
# Each compiler skips the other model's directives. GCC 12 does not count a data directive as a use.
add_compile_options(-Wno-unknown-pragmas -Wno-unused-parameter)

# su3_MAPPING_KERNEL: two mixed builds, and the two one-model builds that they are compared with.
foreach(mapping openacc openmp)
  foreach(kernel openacc openmp)
    set(openacc_sources "")
    set(openmp_sources "")
    list(APPEND ${mapping}_sources mapping.c)
    list(APPEND ${kernel}_sources multiply.c)
    copresent_add_mixed_executable(su3_${mapping}_${kernel} API
      GNU_SOURCES main.c ${openacc_sources}
      LLVM_SOURCES ${openmp_sources}
      LLVM_FLAGS -Wno-source-uses-openacc)
  endforeach()
endforeach()

foreach(variant mapped managed managed+mapped)
  string(REPLACE "+" "_and_" name ${variant})
  copresent_add_test(NAME gridmini.${name}.openacc_kernel PROGRAM su3_openmp_openacc
    ARGS ${variant} REPORT live_mappings=0)
  copresent_add_test(NAME gridmini.${name}.openmp_kernel PROGRAM su3_openacc_openmp
    ARGS ${variant} REPORT live_mappings=0)
endforeach()

configure_file(compare.sh su3_compare COPYONLY)
copresent_add_test(NAME gridmini.compare PROGRAM "${CMAKE_CURRENT_BINARY_DIR}/su3_compare" DIRECT
  ARGS "${CMAKE_CURRENT_BINARY_DIR}" 1024 ENV COPRESENT_DEVICE=cpu CPU_ONLY
  OUTPUT "managed.mapped +openacc +openmp .*%")
copresent_add_test(NAME gridmini.needs_sharing PROGRAM su3_openmp_openacc RUN_FLAGS --no-auto
  ARGS mapped FAILS "present clause")
