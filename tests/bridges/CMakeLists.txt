# Other vendors' runtimes: a mock for OpenACC, and for OpenMP libomptarget under --bridge-llvm.

add_compile_options(-Wno-unused-parameter)

# Links the library even if the program only finds it by name.
function(link_always target library)
  target_link_libraries(${target} PRIVATE
    -Wl,--push-state,--no-as-needed ${library} -Wl,--pop-state)
endfunction()

add_library(bridges_mock SHARED mock_openacc.c)
add_library(bridges_one_table_mock SHARED mock_openacc.c)
target_compile_definitions(bridges_one_table_mock PRIVATE WITH_OPENMP)
add_library(bridges_acc SHARED openacc_code.c)
add_library(bridges_one_table SHARED openacc_code.c)
target_link_libraries(bridges_acc PRIVATE bridges_mock)
target_link_libraries(bridges_one_table PRIVATE bridges_one_table_mock)
# With read-only slots for its calls, unlike bridges_acc.
target_link_options(bridges_one_table PRIVATE -Wl,-z,relro,-z,now)
add_library(bridges_acc_tool SHARED openacc_tool.c)

copresent_add_llvm_library(bridges_omp SOURCES openmp_code.c
  INCLUDE_DIRECTORIES "${COPRESENT_SOURCE_DIR}/tests/support")

# A tool has no device image, so GCC builds it, with any LLVM's header.
file(GLOB headers /usr/lib/llvm-*/lib/clang/*/include)
find_path(OMPT_HEADERS omp-tools.h PATHS ${headers} REQUIRED)
add_library(bridges_omp_tool SHARED openmp_tool.c)
target_compile_options(bridges_omp_tool PRIVATE "-idirafter${OMPT_HEADERS}")

# bridges_late loads the vendor when a case first needs it.
foreach(program late with_acc with_omp with_acc_tool with_omp_tool)
  copresent_add_mixed_executable(bridges_${program} API GNU_SOURCES main.c)
endforeach()
add_dependencies(bridges_late bridges_acc bridges_one_table bridges_omp_build)
copresent_add_mixed_executable(bridges_with_shim API AUTO GNU_SOURCES main.c)
foreach(model acc omp)
  link_always(bridges_with_${model} bridges_${model})
  link_always(bridges_with_${model}_tool "bridges_${model}_tool;bridges_${model}")
endforeach()

# add_vendor_cases(LABEL PROGRAM VENDOR CASES name... [ENV A=b...] [OPTIONS ...])
function(add_vendor_cases label program vendor)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "CASES;ENV;OPTIONS")
  foreach(case IN LISTS arg_CASES)
    copresent_add_test(NAME bridges.${label}.${case} PROGRAM bridges_${program} ARGS ${case}
      ENV VENDOR=$<TARGET_FILE:bridges_${vendor}> ${arg_ENV} ${arg_OPTIONS} TIMEOUT 30)
  endforeach()
endfunction()

set(by_asking vendor_finds_our_data we_find_the_vendors_data update_copies_the_vendors_data
  each_side_keeps_its_routines sharing_by_hand_still_works)
set(all ${by_asking} vendors_extent_is_known threads_map_on_both_sides)
set(acc_options CPU_ONLY)
set(omp_options RUN_FLAGS --bridge-llvm)
set(acc_name libbridges_mock)
set(omp_name libomptarget)

foreach(model acc omp)
  set(options OPTIONS ${${model}_options})
  add_vendor_cases(${model} with_${model} ${model} CASES ${all} ${options})
  add_vendor_cases(${model}.late late ${model} CASES ${all} ${options})
  add_vendor_cases(${model} with_${model} ${model} CASES vendor_follows_a_choice_of_device
    ${options} CPU_ONLY)
  add_vendor_cases(${model}.checked with_${model} ${model} CASES ${by_asking}
    ENV COPRESENT_CHECK=1 ${options})
  add_vendor_cases(${model} with_${model} ${model} CASES vendor_unmaps_what_we_have_entered
    ${options} FAILS "${${model}_name}.* has unmapped .* while other code still has it mapped")
  add_vendor_cases(${model}.linked with_shim ${model} CASES ${by_asking} ${options})
  add_vendor_cases(${model}.no_auto with_shim ${model} CASES tables_stay_separate
    ENV COPRESENT_NO_AUTO=1 COPRESENT_BRIDGE_LLVM=1 OPTIONS CPU_ONLY)
endforeach()

add_vendor_cases(omp with_omp omp CASES padding_is_not_taken_for_data OPTIONS ${omp_options})
add_vendor_cases(acc with_acc acc CASES registration_takes_the_bridges_place OPTIONS CPU_ONLY)
# libomptarget, not copresent, has made the vendor's copies.
add_vendor_cases(omp.uninterposed with_omp omp CASES we_find_the_vendors_data
  OPTIONS ${omp_options} REPORT bytes_to_device=512 bytes_to_host=512 live_mappings=0)
add_vendor_cases(two late acc CASES two_vendors_find_each_others_data ${by_asking}
  ENV OTHER_VENDOR=$<TARGET_FILE:bridges_omp> OPTIONS CPU_ONLY ${omp_options})
add_vendor_cases(decoded_llvm with_omp acc CASES two_vendors_find_each_others_data
  ENV OTHER_VENDOR=$<TARGET_FILE:bridges_omp> OPTIONS CPU_ONLY)
add_vendor_cases(one_table late one_table CASES ${all} OPTIONS CPU_ONLY)
add_vendor_cases(acc.unreachable with_acc acc CASES tables_stay_separate
  ENV MOCK_OPENACC=unreachable
  OPTIONS CPU_ONLY
  OUTPUT "libbridges_mock.so keeps a table of its own on device 0, since its memory")

# ---- Without callbacks ----

add_vendor_cases(acc.deaf with_acc acc CASES ${by_asking} ENV MOCK_OPENACC=deaf OPTIONS CPU_ONLY)
add_vendor_cases(omp.deaf with_omp omp CASES ${by_asking} ENV OMP_TOOL=disabled
  OPTIONS ${omp_options})
add_vendor_cases(acc.no_start with_acc acc CASES vendors_extent_is_known ENV MOCK_OPENACC=no-start
  OPTIONS CPU_ONLY)

# ---- The user's own tools ----

set(case CASES update_copies_the_vendors_data)
set(options OPTIONS CPU_ONLY OUTPUT "the tool saw 1 kernel")
add_vendor_cases(acc.linked_tool with_acc_tool acc ${case} ${options})
add_vendor_cases(acc.listed_tool with_acc acc ${case}
  ENV ACC_PROFLIB=$<TARGET_FILE:bridges_acc_tool> ${options})

set(seen OUTPUT "the tool saw 1 kernel, 1 launch and 1 upload")
set(listed OMP_TOOL_LIBRARIES=libabsent.so:$<TARGET_FILE:bridges_omp_tool>)
foreach(form newer older)
  add_vendor_cases(omp.${form}_linked_tool with_omp_tool omp ${case}
    ENV TOOL_FORM=${form} OPTIONS ${omp_options} ${seen})
  add_vendor_cases(omp.${form}_listed_tool with_omp omp ${case}
    ENV TOOL_FORM=${form} ${listed} OPTIONS ${omp_options} ${seen})
endforeach()
foreach(form older inactive)
  add_vendor_cases(omp.${form}_listed_tool with_omp omp CASES vendors_extent_is_known
    ENV TOOL_FORM=${form} ${listed} OPTIONS ${omp_options})
endforeach()
# Debian's libomptarget reports nothing by itself, so this only shows that the tool has run.
set(options OPTIONS OUTPUT "the tool saw [01] kernel")
add_vendor_cases(decoded_llvm.linked_tool with_omp_tool omp ${case} ENV TOOL_FORM=newer ${options})
add_vendor_cases(decoded_llvm.listed_tool with_omp omp ${case} ENV TOOL_FORM=newer ${listed}
  ${options})

# ---- A vendor alone ----

add_executable(bridges_alone alone.c)
target_link_libraries(bridges_alone PRIVATE bridges_mock)
copresent_add_test(NAME bridges.alone.openacc PROGRAM bridges_alone CPU_ONLY)

# add_targets_case(NAME LIBRARY-NAME ELF-MACHINE [test arguments])
function(add_targets_case name library machine)
  add_library(bridges_${name}_runtime SHARED mock_targets.c)
  set_target_properties(bridges_${name}_runtime PROPERTIES OUTPUT_NAME ${library})
  add_executable(bridges_${name} targets.c)
  target_link_libraries(bridges_${name} PRIVATE bridges_${name}_runtime)
  copresent_add_test(NAME bridges.alone.${name} PROGRAM bridges_${name} ARGS ${machine} CPU_ONLY
    ${ARGN})
endfunction()

set(nvidia_gpu 190)
set(amd_gpu 224)
add_targets_case(other_entry_points vendor_targets ${nvidia_gpu})
add_targets_case(rocm omptarget-rocm ${nvidia_gpu})
target_compile_definitions(bridges_rocm_runtime PRIVATE AS_ROCM)
add_targets_case(amd_image omptarget-amd ${amd_gpu})
add_targets_case(llvms_own_is_ours omptarget-llvm ${nvidia_gpu} FAILS "libomptarget lacks")
