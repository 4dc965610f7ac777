# The checks, conflict messages, assertions, recordings, the report, the summary, the trace and merge.

include(../support/models/models.cmake)
include(findings.cmake)

# Each compiler skips the other model's directives.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wno-unknown-pragmas>")
set(in_every_model c/lifetimes.c c/contents.c c/conflicts.c c/traffic.c)
set_source_files_properties(c/processes.c c/signals.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
add_models_executable(check_c API
  GNU_SOURCES c/main.c c/assertions.c c/processes.c c/signals.c ${in_every_model}
  GCC_OPENMP_SOURCES ${in_every_model}
  LLVM_SOURCES ${in_every_model}
  LLVM_FLAGS -Wno-source-uses-openacc -fopenmp-version=51)
copresent_add_mixed_executable(check_fortran API
  GNU_SOURCES fortran/main.f90 fortran/cases.F90
  LLVM_SOURCES fortran/cases.F90)

copresent_add_mixed_executable(check_names GNU_SOURCES fortran/names.f90)
copresent_add_mixed_executable(check_port GNU_SOURCES c/port_main.c c/port.c LLVM_SOURCES c/port.c
  LLVM_FLAGS -Wno-source-uses-openacc)

set(models openacc gcc_openmp llvm_openmp)
set(range "('[^ ]*' )?.0x[0-9a-f]+, 0x[0-9a-f]+. ")

# ---- Findings in C ----

add_twins(check_c absent EACH openacc llvm_openmp KIND absent AT c/conflicts.c absent
  SAYS ".* is not present")
add_twins(check_c freed EACH ${models} KIND freed AT c/lifetimes.c freed TIMES 3
  SAYS "host memory is freed.*mapped by Open")
add_twins(check_c reallocated EACH ${models} KIND freed AT c/lifetimes.c reallocated
  SAYS "host memory is reallocated")
add_twins(check_c unmapped EACH openacc KIND freed AT c/lifetimes.c unmapped
  SAYS "host memory is freed")
add_twins(check_c stack EACH ${models} KIND stack AT c/lifetimes.c enter
  SAYS ".*dead stack frame.*noticed by Open")
add_twins(check_c stack_at_exit EACH ${models} KIND stack AT c/lifetimes.c enter
  SAYS ".*noticed by the end of the program")
add_twins(check_c leak EACH ${models} KIND leak AT c/lifetimes.c enter TIMES 3 WARNING
  SAYS ".*still mapped at exit")
add_twins(check_c growing_leak EACH ${models} KIND leak AT c/lifetimes.c enter TIMES 3
  SAYS ".*still mapped at exit, as are 2 from that line")
add_twins(check_c entered_again EACH ${models} KIND leak AT c/lifetimes.c enter
  SAYS ".*still mapped at exit, after 3 more enters than exits")
add_twins(check_c results_left EACH ${models} KIND leak AT c/lifetimes.c enter
  SAYS ".*with results that were never downloaded")
add_twins(check_c dropped EACH ${models} KIND dropped AT c/contents.c dropped TIMES 3 WARNING
  SAYS ".*never copied back")
add_twins(check_c stale EACH ${models} KIND stale AT c/contents.c stale TIMES 3 AFTER_WARNING
  SAYS "the host's change to 'values.0:[0-9A-Z]*.' .* was never uploaded")
add_twins(check_c filled_early EACH ${models} KIND stale AT c/contents.c filled_early TIMES 2 WARNING
  SAYS ".*older than the host's.*near byte 256")
add_twins(check_c by_value KIND host-pointer AT c/contents.c by_value WARNING
  SAYS ".*is given the host address 0x[0-9a-f]* by value")
add_twins(check_c host_pointer EACH ${models} KIND host-pointer AT c/contents.c host_pointer TIMES 3
  WARNING
  SAYS ".*member at offset 8.*not on the device")
add_twins(check_c unattached EACH ${models} KIND host-pointer AT c/contents.c unattached
  AFTER_WARNING SAYS "no kernel could reach '[a-z.]*values.*only its host address, in 'holder.values'")
add_twins(check_c repointed EACH ${models} KIND repointed AT c/contents.c repointed
  SAYS ".*member at offset 0 is still attached")
add_twins(check_c host_only_array EACH ${models} KIND host-pointer AT c/contents.c selective WARNING
  SAYS ".*member at offset 8")
add_twins(check_c host_only_counter EACH ${models} KIND stale AT c/contents.c selective WARNING
  SAYS ".*older than the host's")
add_twins(check_c disagreement EACH openacc llvm_openmp RUN_FLAGS --no-auto
  KIND disagreement AT c/assertions.c disagreement SAYS "the tables disagree.*does not have it")
add_twins(check_c assert_present KIND absent AT c/assertions.c assert_present TIMES 3
  SAYS ".*asked for by copresent_assert_present")
add_twins(check_c assert_whole KIND partial AT c/assertions.c assert_whole
  SAYS ".* is partially present")
add_twins(check_c moved KIND moved AT c/assertions.c moved TIMES 3
  SAYS ".*moved 1024 bytes in 2 transfers.*to the device, by OpenMP target .LLVM.")

foreach(model IN LISTS models)
  add_sound_test(check.c.no_alarm_${model} check_c RUN_FLAGS --check
    ARGS input_and_scratch_${model} halves_${model} output_${model} hidden_copy_${model}
      swapped_on_both_sides_${model} partly_uploaded_${model} old_addresses_${model})
endforeach()

# ---- Findings in Fortran ----

# flang's code for a GPU has no debug information.
set(fortran_models openacc)
if(COPRESENT_TEST_DEVICE STREQUAL "cpu")
  list(APPEND fortran_models llvm_openmp)
endif()
add_twins(check_fortran partial EACH ${fortran_models} KIND partial AT fortran/cases.F90 add
  SAYS ".* is partially present.*504 bytes")
add_twins(check_fortran freed EACH ${fortran_models} KIND freed AT fortran/cases.F90 freed
  SAYS "host memory is freed")
add_twins(check_fortran stack EACH ${fortran_models} KIND stack AT fortran/cases.F90 enter
  SAYS ".*dead stack frame")
add_twins(check_fortran stale EACH ${fortran_models} KIND stale AT fortran/cases.F90 add
  AFTER_WARNING SAYS "the host's change to .* was never uploaded")
add_twins(check_fortran host_pointer KIND host-pointer AT fortran/main.f90 host_pointer WARNING
  SAYS ".*member at offset 8")
add_twins(check_fortran routine KIND leak AT fortran/main.f90 routine WARNING
  SAYS ".*still mapped at exit")
add_twins(check_fortran main_variable KIND leak AT fortran/main.f90 main_variable WARNING
  SAYS ".*still mapped at exit")
add_twins(check_fortran assert_present KIND absent AT fortran/main.f90 assert_present
  SAYS ".* is not present")
add_twins(check_fortran moved KIND moved AT fortran/main.f90 moved
  SAYS ".*moved 1024 bytes")
add_twins(check_fortran verify RUN_FLAGS --no-auto KIND disagreement AT fortran/main.f90 verify
  TIMES 2 SAYS "the tables disagree")
add_sound_test(check.fortran.empty_member check_fortran ARGS empty_member RUN_FLAGS --check)

# ---- Names from the debug information ----

foreach(name "chunk%density.1:96,1:96." "column.11:70." "fixed.0:4,-1:3." "chunk%weights.1:40."
    "tiles.2.%density.-1:6,4:6.")
  string(MAKE_C_IDENTIFIER "${name}" case)
  copresent_add_test(NAME check.names.${case} PROGRAM check_names RUN_FLAGS --summary
    OUTPUT "to host  '${name}' ")
endforeach()

if(COPRESENT_CAN_BE_STRICT)
  block()
    include(strict.cmake)
  endblock()
endif()

# ---- Conflicts, from every model to every model, with and without --check ----

set(openacc_name "OpenACC [a-z ]*")
set(gcc_openmp_name "OpenMP [a-z() ]*.GCC. ")
set(llvm_openmp_name "OpenMP [a-z() ]*.LLVM. ")
foreach(first IN LISTS models)
  place_of(first_place c/conflicts.c first ${first})
  foreach(second IN LISTS models)
    set(constructs compute region update)
    if(first STREQUAL "llvm_openmp" AND second STREQUAL first)
      # LLVM alone passes over such an update.
      list(POP_BACK constructs)
    endif()
    foreach(construct IN LISTS constructs)
      place_of(place c/conflicts.c ${construct} ${second})
      string(CONCAT message "error: ${range}.512 bytes. is partially present on device 0\n"
        "  asked for by ${${second}_name}at ${place}\n"
        "  it hits ${range}.256 bytes., mapped by ${${first}_name}at ${first_place}: "
        "[^\n]*256 bytes[^\n]*\n  try: ")
      copresent_add_test(NAME check.conflict.${first}.${construct}_${second} PROGRAM check_c
        ARGS --faulty enter_${first} ${construct}_${second} FAILS "${message}")
    endforeach()
  endforeach()

  place_of(place c/conflicts.c compute ${first})
  set(steps enter_openacc compute_${first} leave_llvm_openmp)
  copresent_add_test(NAME check.c.partial_${first}.faulty PROGRAM check_c ARGS --faulty ${steps}
    RUN_FLAGS --check FAILS "try: [^\n]*\ncopresent: check: fault .partial. at ${place}, once$")
  add_sound_test(check.c.partial_${first}.sound check_c ARGS ${steps} RUN_FLAGS --check)
endforeach()
place_of(place c/conflicts.c update llvm_openmp)
copresent_add_test(NAME check.c.overlooked_update PROGRAM check_c RUN_FLAGS --check
  ARGS --faulty enter_llvm_openmp update_llvm_openmp FAILS "fault .partial. at ${place}")
copresent_add_test(NAME check.conflict.names PROGRAM check_c
  ARGS --faulty enter_llvm_openmp compute_llvm_openmp FAILS "'whole.0:.*it hits 'field.0:")

# ---- Assertions need no --check ----

foreach(case assert_present assert_whole moved stretches_nest)
  copresent_add_test(NAME check.status.${case} PROGRAM check_c ARGS --faulty ${case})
endforeach()
foreach(owner openacc llvm_openmp)
  copresent_add_test(NAME check.status.verify_${owner} PROGRAM check_c
    ARGS --faulty verify_${owner} RUN_FLAGS --no-auto)
endforeach()

# ---- Hidden copies ----

foreach(model IN LISTS models)
  place_of(kernel c/traffic.c hidden_copy ${model})
  place_of(region c/traffic.c resident ${model})
  set(table "'table[.0-9]*' .2048 bytes., mapped by [^\n]* at ${kernel}")
  string(CONCAT summary "by array\n +6144 to device +6144 to host  ${table}\n"
    " +512 to device +512 to host  [^\n]* at ${region}\n"
    "  bytes by source line\n +6144 to device +6144 to host  [^\n]* at ${kernel}\n"
    ".*hidden copy: ${table}, crosses on every call .3 kernels.")
  copresent_add_test(NAME check.summary.hidden_copy_${model} PROGRAM check_c
    ARGS --faulty hidden_copy_${model} RUN_FLAGS --summary OUTPUT "${summary}")

  place_of(region c/traffic.c unchanged_upload ${model})
  copresent_add_test(NAME check.summary.unchanged_upload_${model} PROGRAM check_c
    ARGS --faulty unchanged_upload_${model} RUN_FLAGS --summary
    OUTPUT "hidden copy: .* at ${region}, was uploaded unchanged 3 times .1536 bytes.")

  copresent_add_test(NAME check.summary.whole_updates_${model} PROGRAM check_c
    ARGS --faulty whole_updates_${model} RUN_FLAGS --summary
    OUTPUT "crosses on every call .3 kernels.\n +try: it stays mapped, so update only")

  copresent_add_test(NAME check.summary.no_hints_${model} PROGRAM check_c
    ARGS hidden_copy_${model} unchanged_upload_${model} whole_updates_${model} RUN_FLAGS --summary
    OUTPUT "by source line(\n +[0-9]+ to device[^\n]*)+$")
endforeach()

# ---- Files. Each function test_NAME of these scripts is a test. ----

foreach(topic report trace merge endings destinations compare)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/${topic}.sh")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
  file(STRINGS "${script}" cases REGEX "^test_")
  list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
  foreach(case IN LISTS cases)
    copresent_add_test(NAME check.${topic}.${case} PROGRAM "${script}" ARGS ${case} DIRECT CPU_ONLY
      ENV PROGRAM=$<TARGET_FILE:check_c> PORT=$<TARGET_FILE:check_port>)
  endforeach()
endforeach()

# The scripts need jq, which a GPU node may lack.
copresent_add_test(NAME check.trace.queued_kernel PROGRAM check_c ARGS queued
  RUN_FLAGS --trace /dev/stdout GPU_ONLY OUTPUT "queue 0 of device 0")
copresent_add_test(NAME check.summary.queued_kernel_is_timed PROGRAM check_c ARGS queued
  RUN_FLAGS --summary OUTPUT "[1-9]0* ms +[0-9]+% +1 launches  OpenACC")
