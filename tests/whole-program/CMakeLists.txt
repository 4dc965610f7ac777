# Whole programs on the device, each against its native build.

set(environment "COPRESENT_TARGET=${COPRESENT_OFFLOAD}" "COPRESENT_CLANG=${COPRESENT_CLANG}"
  "COPRESENT_CUDA_PATH=${COPRESENT_CUDA_PATH}" "COPRESENT_LIBOMP_PATH=${COPRESENT_LIBOMP_PATH}")
set(device_cc "${COPRESENT_PREFIX}/bin/copresent-device-cc")
file(GLOB_RECURSE toolchain "${COPRESENT_PREFIX}/share/copresent/whole-program/*")
list(APPEND toolchain "${COPRESENT_PREFIX}/bin/copresent")
set(native_flags -ffp-contract=off -foffload=disable)

function(compare_with_native name)
  add_custom_target(whole_${name} ALL DEPENDS ${name}.ours ${name}.native)
  copresent_add_test(NAME whole.${name} PROGRAM "${CMAKE_CURRENT_SOURCE_DIR}/compare.sh" DIRECT
    ARGS "${CMAKE_CURRENT_BINARY_DIR}/${name}.native" "${CMAKE_CURRENT_BINARY_DIR}/${name}.ours"
    ENV COPRESENT_DEVICE=${COPRESENT_TEST_DEVICE} COPRESENT_CALL_STACK=16K)
endfunction()

function(add_whole_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  add_custom_command(OUTPUT ${name}.ours
    COMMAND "${CMAKE_COMMAND}" -E env ${environment}
      "${device_cc}" ${arg_FLAGS} ${arg_SOURCES} -lm -o ${name}.ours
    DEPENDS ${arg_SOURCES} ${toolchain} VERBATIM)
  add_custom_command(OUTPUT ${name}.native
    COMMAND "${CMAKE_C_COMPILER}" -Wall -Wextra -Werror ${native_flags} ${arg_FLAGS} ${arg_SOURCES}
      -lm -o ${name}.native
    DEPENDS ${arg_SOURCES} VERBATIM)
  compare_with_native(${name})
endfunction()

file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  set(flags "")
  if(name MATCHES "^parallel")
    set(flags -fopenmp)
  endif()
  add_whole_program(${name} SOURCES "${program}" FLAGS -O2 ${flags})
  if(name MATCHES "^(old_style|variadic|large_frames|parallel_loops)$")
    add_whole_program(${name}_unoptimised SOURCES "${program}" FLAGS -g ${flags})
  endif()
endforeach()

set(examples "${COPRESENT_SOURCE_DIR}/c-examples")
set(loops state.c vectors.c stencils.c particles.c recurrences.c)
list(TRANSFORM loops PREPEND "${examples}/livermore/")
add_whole_program(serial_livermore SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/livermore.c" ${loops}
  FLAGS -O2 -Wno-unknown-pragmas -Wno-source-uses-openmp -Wno-source-uses-openacc
    "-I${examples}/livermore" "-I${examples}/common" "-I${COPRESENT_PREFIX}/include")

file(GLOB project CONFIGURE_DEPENDS project/*)
function(build_project output compiler)
  set(cmake "${CMAKE_COMMAND}" -E env ${environment} "${CMAKE_COMMAND}")
  set(folder CMakeFiles/${output}.build)
  add_custom_command(OUTPUT ${output}
    COMMAND "${CMAKE_COMMAND}" -E rm -rf ${folder}
    COMMAND ${cmake} -S "${CMAKE_CURRENT_SOURCE_DIR}/project" -B ${folder} --log-level=WARNING
      -DCMAKE_BUILD_TYPE=Release "-DCMAKE_C_COMPILER=${compiler}" ${ARGN}
    COMMAND ${cmake} --build ${folder}
    COMMAND "${CMAKE_COMMAND}" -E copy ${folder}/heat ${output}
    DEPENDS ${project} ${toolchain} VERBATIM)
endfunction()
build_project(cmake_project.ours "${device_cc}")
build_project(cmake_project.native "${CMAKE_C_COMPILER}" -DCMAKE_C_FLAGS=-foffload=disable)
compare_with_native(cmake_project)

foreach(case missing_functions_are_named other_inputs_are_refused what_a_format_cannot_do_is_named
    files_are_built_apart_in_any_folder)
  copresent_add_test(NAME whole.${case} PROGRAM "${CMAKE_CURRENT_SOURCE_DIR}/wrapper.sh" DIRECT
    ARGS ${case} ENV ${environment} COPRESENT_DEVICE=cpu CPU_ONLY)
endforeach()
