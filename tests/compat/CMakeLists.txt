# What each release promised still holds. Its folder has frozen files, which must never be edited:
#
#   copresent.h, copresent.f90, abi.txt    as released; ffi-tests reads abi.txt
#   files.txt, interposed.txt              the installed tree, and what the shims export
#   options.txt                            a subcommand and an option on each line
#   variables.txt                          a name, a good value and a bad value on each line
#   report-*.json, trace-*.json            written by that release, and merged-*.json by its merge

set(release "${CMAKE_CURRENT_SOURCE_DIR}/0.1.0")

# Only the library comes from today's tree. Its header must stay out of reach.
function(add_old_program name)
  copresent_add_mixed_executable(${name} GNU_SOURCES ${ARGN} LLVM_SOURCES kernel.c
    LIBRARIES "${COPRESENT_PREFIX}/lib/libcopresent.so.0")
  target_include_directories(${name} PRIVATE "${release}")
endfunction()

add_old_program(compat_c program.c)
add_old_program(compat_fortran "${release}/copresent.f90" program.f90)

foreach(case structs_keep_their_size a_runtime_registers sharing queues_and_hooks)
  copresent_add_test(NAME compat.c.${case} PROGRAM compat_c ARGS ${case} RUN_FLAGS --no-auto)
  copresent_add_test(NAME compat.c.${case}.automatic PROGRAM compat_c ARGS ${case})
endforeach()
copresent_add_test(NAME compat.fortran PROGRAM compat_fortran RUN_FLAGS --no-auto)
copresent_add_test(NAME compat.fortran.automatic PROGRAM compat_fortran)

foreach(case files interposed_symbols options variables old_reports_merge old_traces_merge
    old_merged_files_merge reports_keep_their_keys)
  copresent_add_test(NAME compat.${case} PROGRAM "${CMAKE_CURRENT_SOURCE_DIR}/release.sh"
    ARGS ${case} DIRECT CPU_ONLY ENV "RELEASE=${release}" PROGRAM=$<TARGET_FILE:compat_c>)
endforeach()
