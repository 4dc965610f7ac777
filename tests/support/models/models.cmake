# Programs that draw their directives from the three models of model.h, and their tests.

# GCC 12 does not count a variable's appearance in a data directive as a use.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wno-unused-variable;-Wno-unused-parameter>")

include_guard(GLOBAL)

# add_gnu_library(NAME -fopenmp|-fopenacc SOURCE...)
#
# GCC's offload code as a shared library. One GPU image of GCC 12 cannot hold both OpenACC and
# OpenMP, so the program has the first and a library the second.
function(add_gnu_library name model)
  add_library(${name} SHARED ${ARGN})
  use_gnu_model(${name} ${model})
endfunction()

# Builds a target of GCC's with -fopenmp or -fopenacc, for the tests' device.
function(use_gnu_model name model)
  set(flags ${model} -foffload=disable)
  if(COPRESENT_TEST_DEVICE STREQUAL "cuda")
    set(flags ${model} -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80)
    # GCC's offload tables are in a read-only section.
    target_link_options(${name} PRIVATE -Wl,-z,notext)
  endif()
  target_compile_options(${name} PRIVATE ${flags})
  if(CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
    # A GCC that was configured with no offload target takes it that there is no device.
    target_compile_options(${name} PRIVATE
      -fno-builtin-omp_get_num_devices -fno-builtin-omp_get_initial_device)
  endif()
  target_link_options(${name} PRIVATE ${flags})
  set_target_properties(${name} PROPERTIES
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.modules")
endfunction()

add_gnu_library(gcc_model -fopenmp "${CMAKE_CURRENT_LIST_DIR}/openmp.c")
copresent_add_llvm_library(llvm_model SOURCES "${CMAKE_CURRENT_LIST_DIR}/openmp.c")

# add_models_executable(NAME [API] [AUTO] GNU_SOURCES ... [GCC_OPENMP_SOURCES ...]
#                       [LLVM_SOURCES ...])
function(add_models_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "GNU_SOURCES;GCC_OPENMP_SOURCES;LLVM_SOURCES")
  set(libraries gcc_model llvm_model)
  if(arg_GCC_OPENMP_SOURCES)
    add_gnu_library(${name}_gcc -fopenmp ${arg_GCC_OPENMP_SOURCES})
    # Kept even if only its constructors, which register its cases, are used.
    list(APPEND libraries -Wl,--push-state,--no-as-needed ${name}_gcc -Wl,--pop-state)
  endif()
  copresent_add_mixed_executable(${name} ${arg_UNPARSED_ARGUMENTS}
    GNU_SOURCES ${arg_GNU_SOURCES} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/openacc.c"
    LLVM_SOURCES ${arg_LLVM_SOURCES}
    LIBRARIES ${libraries})
endfunction()

# add_cases(PROGRAM CASES name... [EACH suffix...] [MOVES up down [LIVE count]] [test arguments])
#
# A test for each case, or with EACH for each NAME_SUFFIX. MOVES gives the bytes that the report
# must show to the device and to the host, as arithmetic, and wants LIVE entries, or none, at exit.
function(add_cases program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "VALGRIND;DIRECT;CPU_ONLY;GPU_ONLY" "LIVE;FAILS"
    "CASES;EACH;MOVES;ENV;RUN_FLAGS")
  set(options "")
  foreach(flag VALGRIND DIRECT CPU_ONLY GPU_ONLY)
    if(arg_${flag})
      list(APPEND options ${flag})
    endif()
  endforeach()
  if(DEFINED arg_MOVES)
    list(POP_FRONT arg_MOVES up down)
    math(EXPR up "${up}")
    math(EXPR down "${down}")
    math(EXPR live "${arg_LIVE} + 0")
    list(APPEND options REPORT bytes_to_device=${up} bytes_to_host=${down} live_mappings=${live})
  endif()

  set(cases ${arg_CASES})
  if(arg_EACH)
    set(cases "")
    foreach(suffix IN LISTS arg_EACH)
      list(TRANSFORM arg_CASES APPEND _${suffix} OUTPUT_VARIABLE names)
      list(APPEND cases ${names})
    endforeach()
  endif()
  string(REPLACE _ . prefix ${program})
  foreach(case IN LISTS cases)
    copresent_add_test(NAME ${prefix}.${case} PROGRAM ${program} ARGS ${case} ${options}
      ENV ${arg_ENV} RUN_FLAGS ${arg_RUN_FLAGS} FAILS "${arg_FAILS}")
  endforeach()
endfunction()
