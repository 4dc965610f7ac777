# What the tests, the examples and the benchmarks share. Not installed.

include_guard(GLOBAL)

find_package(copresent REQUIRED)
if(NOT CMAKE_CROSSCOMPILING)
  copresent_find_llvm()
endif()
enable_testing()
get_filename_component(COPRESENT_SOURCE_DIR "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)

option(COPRESENT_LLVM_TESTS_ONLY "For a second LLVM release: no tests without LLVM code" OFF)
option(COPRESENT_VALGRIND "Repeat some tests under valgrind" ON)

add_compile_options(-O2 -g -Wall -Wextra -Werror)
if(CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
  # GCC 12 has only the older spellings.
  add_compile_options(-Wno-deprecated-openmp)
endif()
string(APPEND COPRESENT_CLANG_FLAGS " -Wall -Wextra -Werror")
# These two warn of any OpenMP version but their default.
if(NOT COPRESENT_LLVM_MAJOR MATCHES "^(21|23)$")
  string(APPEND COPRESENT_FLANG_FLAGS " -Werror")
endif()
include_directories("${COPRESENT_SOURCE_DIR}/tests/support")
# The GPU bundle moves the build.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

if(COPRESENT_OFFLOAD STREQUAL "cpu")
  set(COPRESENT_TEST_DEVICE cpu)
  # valgrind 3.19 cannot read clang's DWARF 5.
  string(APPEND COPRESENT_CLANG_FLAGS " -gdwarf-4")
  string(APPEND COPRESENT_FLANG_FLAGS " -g")
else()
  set(COPRESENT_TEST_DEVICE cuda)
  add_compile_definitions(COPRESENT_TEST_GPU)
  # ptxas refuses optimised code with full debug information.
  string(APPEND COPRESENT_CLANG_FLAGS " -gline-tables-only -Xarch_host -g")
endif()

if(COPRESENT_TEST_DEVICE STREQUAL "cpu" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(COPRESENT_CAN_BE_STRICT TRUE)
endif()

# Each test is a file of settings for tests/run-case.sh, which ctest and the GPU bundle both run.
file(REMOVE_RECURSE "${CMAKE_BINARY_DIR}/cases")

# Adds every folder below the current one that has a CMakeLists.txt.
function(copresent_add_subfolders)
  file(GLOB projects CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
  foreach(project IN LISTS projects)
    cmake_path(GET project PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

execute_process(COMMAND "${CMAKE_C_COMPILER}" -v ERROR_VARIABLE COPRESENT_GCC_CONFIGURATION)

# For the tests after it in this scope. A GCC with no offload target, such as conda-forge's, leaves
# no trace of `declare` in its objects.
macro(copresent_needs_gcc_globals)
  if(NOT COPRESENT_GCC_CONFIGURATION MATCHES "OFFLOAD_TARGET_NAMES=[a-z]")
    set(skip_reason "this GCC has no offload target, and so lists no declared globals")
  endif()
endmacro()

# Appends the bash assignment `variable=('word' ...)` to `case`.
function(_copresent_case_setting variable words)
  set(quoted "")
  foreach(word IN LISTS words)
    string(REPLACE "'" "'\\''" word "${word}")
    string(APPEND quoted " '${word}'")
  endforeach()
  set(case "${case}${variable}=(${quoted} )\n" PARENT_SCOPE)
endfunction()

function(_copresent_register_case name content)
  set(file "${CMAKE_BINARY_DIR}/cases/${name}.case")
  file(GENERATE OUTPUT "${file}" CONTENT "${content}")
  add_test(NAME ${name} COMMAND "${COPRESENT_SOURCE_DIR}/tests/run-case.sh" "${file}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# A static library with the kernels of a source. For a GPU it has NAME_ptx, NAME_cubin and
# NAME_fatbin instead, each with its NAME_*_end.
function(add_hand_written_kernels name source)
  cmake_path(ABSOLUTE_PATH source)
  if(NOT COPRESENT_TEST_DEVICE STREQUAL "cpu")
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}")
    set(tools "${COPRESENT_CUDA_PATH}/bin")
    string(REPLACE "sm_" "" capability ${COPRESENT_OFFLOAD})
    add_custom_command(OUTPUT "${stem}.ptx" "${stem}.cubin" "${stem}.fatbin"
      COMMAND "${COPRESENT_CLANG}" --target=nvptx64-nvidia-cuda -march=${COPRESENT_OFFLOAD} -O3
        --cuda-path=${COPRESENT_CUDA_PATH} -ffreestanding -Wall -Wextra -Werror
        "-I${COPRESENT_PREFIX}/include" -MD -MF "${stem}.d" -S "${source}" -o "${stem}.ptx"
      COMMAND "${tools}/ptxas" -arch=${COPRESENT_OFFLOAD} "${stem}.ptx" -o "${stem}.cubin"
      COMMAND "${tools}/fatbinary" -64 "--create=${stem}.fatbin"
        "--image3=kind=elf,sm=${capability},file=${stem}.cubin"
      DEPENDS "${source}" DEPFILE "${stem}.d" VERBATIM)
    set(text "")
    foreach(kind ptx cubin fatbin)
      set(symbol ${name}_${kind})
      string(APPEND text "__asm__(\".pushsection .rodata\\n.globl ${symbol}, ${symbol}_end\\n"
        "${symbol}: .incbin \\\"${stem}.${kind}\\\"\\n${symbol}_end:\\n.popsection\");\n")
    endforeach()
    set(source "${stem}.c")
    file(CONFIGURE OUTPUT "${source}" CONTENT "${text}" @ONLY)
    set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${stem}.fatbin")
  endif()
  add_library(${name} STATIC "${source}")
  target_include_directories(${name} PRIVATE "${COPRESENT_PREFIX}/include")
endfunction()

# Whether a target is a library from copresent_add_llvm_library, or needs one.
function(_copresent_has_llvm_code target result)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  get_target_property(passed_on ${target} INTERFACE_LINK_LIBRARIES)
  get_target_property(loaded ${target} MANUALLY_ADDED_DEPENDENCIES)
  set(found FALSE)
  if(TARGET ${target}_build)
    set(found TRUE)
  endif()
  foreach(library IN LISTS libraries passed_on loaded)
    if(NOT found AND TARGET "${library}")
      _copresent_has_llvm_code(${library} found)
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# copresent_add_test(NAME name PROGRAM target-or-path [ARGS ...] [RUN_FLAGS ...] [DIRECT]
#                    [ENV A=b ...] [OUTPUT regex] [FAILS regex] [REPORT key=value ...] [RANKS n]
#                    [VALGRIND] [CPU_ONLY] [GPU_ONLY] [TIMEOUT seconds])
#
# Runs `copresent run --device cpu|cuda RUN_FLAGS -- PROGRAM ARGS`, or with DIRECT the bare program,
# in an empty folder. tests/run-case.sh says when it passes. In a folder that sets
# COPRESENT_ALSO_CHECK, a run that should succeed must do so under both checks too.
function(copresent_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "DIRECT;VALGRIND;CPU_ONLY;GPU_ONLY"
    "NAME;PROGRAM;OUTPUT;FAILS;RANKS;TIMEOUT" "ARGS;RUN_FLAGS;ENV;REPORT")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_NAME OR NOT arg_PROGRAM)
    message(FATAL_ERROR "copresent_add_test needs NAME and PROGRAM, and got: ${ARGV}")
  endif()
  if((arg_CPU_ONLY AND NOT COPRESENT_TEST_DEVICE STREQUAL "cpu")
      OR (arg_GPU_ONLY AND COPRESENT_TEST_DEVICE STREQUAL "cpu"))
    return()
  endif()
  if(TARGET "${arg_PROGRAM}")
    # A file that the test names may be a library to load.
    if(COPRESENT_LLVM_TESTS_ONLY AND NOT "${arg_ARGS};${arg_ENV}" MATCHES "TARGET_FILE|/")
      _copresent_has_llvm_code(${arg_PROGRAM} has_llvm_code)
      if(NOT has_llvm_code)
        return()
      endif()
    endif()
    set(arg_PROGRAM "$<TARGET_FILE:${arg_PROGRAM}>")
  endif()

  set(case "")
  _copresent_case_setting(built_in
    "${COPRESENT_PREFIX};${CMAKE_BINARY_DIR};${COPRESENT_SOURCE_DIR}")
  _copresent_case_setting(device ${COPRESENT_TEST_DEVICE})
  _copresent_case_setting(skip_reason "${skip_reason}")
  _copresent_case_setting(emulator "${CMAKE_CROSSCOMPILING_EMULATOR}")
  foreach(setting PROGRAM ARGS RUN_FLAGS DIRECT ENV REPORT RANKS TIMEOUT)
    string(TOLOWER ${setting} variable)
    _copresent_case_setting(${variable} "${arg_${setting}}")
  endforeach()
  # A regex is one word, whatever semicolons or brackets it holds.
  foreach(setting OUTPUT FAILS)
    string(TOLOWER ${setting} variable)
    string(REPLACE "'" "'\\''" regex "${arg_${setting}}")
    string(APPEND case "${variable}='${regex}'\n")
  endforeach()

  _copresent_register_case(${arg_NAME} "${case}")
  if(arg_VALGRIND AND COPRESENT_VALGRIND AND COPRESENT_TEST_DEVICE STREQUAL "cpu"
      AND NOT CMAKE_CROSSCOMPILING)
    _copresent_register_case(${arg_NAME}.valgrind "${case}valgrind=TRUE\n")
  endif()
  if(COPRESENT_ALSO_CHECK AND NOT arg_DIRECT AND NOT arg_FAILS
      AND NOT "--check" IN_LIST arg_RUN_FLAGS)
    _copresent_register_case(${arg_NAME}.checked "${case}run_flags+=(--check)\n")
    if(COPRESENT_CAN_BE_STRICT AND NOT "${arg_RUN_FLAGS}" MATCHES "no-auto|bridge-llvm")
      _copresent_register_case(${arg_NAME}.strict "${case}run_flags+=(--check=strict)\n")
    endif()
  endif()
endfunction()
