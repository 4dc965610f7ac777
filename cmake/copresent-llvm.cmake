# Builds OpenMP offload code with clang and flang, in a project whose own compilers are GCC's.
# CMake allows one compiler per language, so these are custom commands.

set(COPRESENT_OFFLOAD cpu CACHE STRING "cpu, or an NVIDIA architecture such as sm_90")
set(COPRESENT_CUDA_PATH "" CACHE PATH "The CUDA 12 tree for clang and flang, if they find none")
set(COPRESENT_LIBOMP_PATH "" CACHE PATH "The LLVM tree with omp.h and libomp, if clang has none")
set(COPRESENT_CLANG_FLAGS "" CACHE STRING "Flags for every clang compilation")
set(COPRESENT_FLANG_FLAGS "" CACHE STRING "Flags for every flang compilation")

# Sets COPRESENT_LLVM_MAJOR and COPRESENT_LLVM_LIBRARY_DIR, and looks for clang's own flang.
function(copresent_find_llvm)
  find_program(COPRESENT_CLANG NAMES clang-19 clang REQUIRED DOC "clang, for the LLVM half")
  execute_process(COMMAND "${COPRESENT_CLANG}" -print-resource-dir
    OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET resources FILENAME major)
  get_filename_component(library_dir "${resources}/../.." ABSOLUTE)
  find_program(COPRESENT_FLANG NAMES flang flang-new PATHS "${library_dir}/../bin" NO_DEFAULT_PATH
    DOC "flang, of the same release as clang")
  set(COPRESENT_LLVM_MAJOR "${major}" PARENT_SCOPE)
  set(COPRESENT_LLVM_LIBRARY_DIR "${library_dir}" PARENT_SCOPE)
endfunction()

function(_copresent_is_fortran source result)
  string(TOLOWER "${source}" name)
  string(REGEX MATCH "\\.(f|for|f90|f95|f03|f08)$" suffix "${name}")
  string(COMPARE NOTEQUAL "${suffix}" "" matched)
  set(${result} ${matched} PARENT_SCOPE)
endfunction()

function(_copresent_any_fortran result)
  set(${result} FALSE PARENT_SCOPE)
  foreach(source IN LISTS ARGN)
    _copresent_is_fortran("${source}" fortran)
    if(fortran)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Sets `offload`, the flags that clang and flang both take, and `clang` and `flang`, the commands.
macro(_copresent_llvm_commands)
  copresent_find_llvm()
  if(COPRESENT_OFFLOAD STREQUAL "cpu")
    set(offload -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu)
  elseif(COPRESENT_OFFLOAD MATCHES "^sm_[0-9]+a?$")
    set(offload -fopenmp --offload-arch=${COPRESENT_OFFLOAD})
  else()
    message(FATAL_ERROR "COPRESENT_OFFLOAD is '${COPRESENT_OFFLOAD}'; use cpu or, say, sm_90")
  endif()

  # The drivers look for ptxas on the path, which works for flang too: it has no --cuda-path.
  set(environment "")
  if(COPRESENT_CUDA_PATH AND NOT COPRESENT_OFFLOAD STREQUAL "cpu")
    set(environment "${CMAKE_COMMAND}" -E env
      --modify "PATH=path_list_prepend:${COPRESENT_CUDA_PATH}/bin")
  endif()
  set(clang ${environment} "${COPRESENT_CLANG}" -O2 -fPIC)
  set(flang ${environment} "${COPRESENT_FLANG}" -O2 -fPIC)
  if(NOT COPRESENT_OFFLOAD STREQUAL "cpu")
    list(APPEND clang -foffload-lto)
  endif()
  if(COPRESENT_LIBOMP_PATH)
    set(omp_headers "${COPRESENT_LIBOMP_PATH}/lib/clang/${COPRESENT_LLVM_MAJOR}/include")
    list(APPEND clang -idirafter "${omp_headers}")
  endif()
endmacro()

# Adds the rule that makes `object`. The rest is the compiler and its flags.
function(_copresent_llvm_object source object)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DEPFILE" "COMMAND;DEPENDS")
  cmake_path(GET source FILENAME name)
  set(depfile "")
  if(arg_DEPFILE)
    set(depfile DEPFILE "${arg_DEPFILE}")
    list(APPEND arg_COMMAND -MD -MF "${arg_DEPFILE}")
  endif()
  cmake_path(GET object PARENT_PATH directory)
  file(MAKE_DIRECTORY "${directory}")
  # flang writes modules to the working directory, and reads them from there before any other.
  add_custom_command(OUTPUT "${object}"
    COMMAND ${arg_COMMAND} -c "${source}" -o "${object}"
    DEPENDS "${source}" ${arg_DEPENDS}
    ${depfile}
    WORKING_DIRECTORY "${directory}"
    COMMENT "Compiling ${name} with LLVM"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# Compiles one of copresent's own sources once per project. Appends the object to `objects` and its
# target to `prerequisites`.
function(_copresent_llvm_support source)
  cmake_path(GET source STEM stem)
  set(target ${stem}_llvm_object)
  set(object "${CMAKE_BINARY_DIR}/copresent-llvm/${stem}.o")
  if(NOT TARGET ${target})
    _copresent_llvm_object("${source}" "${object}" COMMAND ${ARGN})
    add_custom_target(${target} DEPENDS "${object}")
  endif()
  set(objects ${objects} "${object}" PARENT_SCOPE)
  set(prerequisites ${prerequisites} ${target} PARENT_SCOPE)
endfunction()

# Sets `result` to `prefix` before each item of a list that may hold generator expressions.
function(_copresent_prefix_each prefix items result)
  string(REPLACE ";" "$<SEMICOLON>" items "${items}")
  set(items "$<REMOVE_DUPLICATES:$<FILTER:${items},INCLUDE,.>>")
  set(${result} "$<$<BOOL:${items}>:${prefix}$<JOIN:${items},$<SEMICOLON>${prefix}>>" PARENT_SCOPE)
endfunction()

# copresent_add_llvm_library(NAME SOURCES ... [FLAGS ...] [INCLUDE_DIRECTORIES ...]
#                            [DEFINITIONS ...] [LINK_FLAGS ...] [DEPENDS ...] [API])
#
# Makes libNAME.so and the imported target NAME. List a Fortran module before its users.
function(copresent_add_llvm_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "API" "" "SOURCES;FLAGS;INCLUDE_DIRECTORIES;DEFINITIONS;LINK_FLAGS;DEPENDS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "${name}: expected SOURCES, got '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  _copresent_llvm_commands()
  separate_arguments(clang_flags UNIX_COMMAND "${COPRESENT_CLANG_FLAGS}")
  separate_arguments(flang_flags UNIX_COMMAND "${COPRESENT_FLANG_FLAGS}")

  get_directory_property(includes INCLUDE_DIRECTORIES)
  get_directory_property(definitions COMPILE_DEFINITIONS)
  list(APPEND definitions ${arg_DEFINITIONS})
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    if(NOT directory MATCHES "^\\$<")
      cmake_path(ABSOLUTE_PATH directory)
    endif()
    list(APPEND includes "${directory}")
  endforeach()

  set(objects "")
  set(prerequisites "")
  set(linker ${clang})
  set(libraries -lm)
  set(search_path "$ORIGIN" "${COPRESENT_LLVM_LIBRARY_DIR}")
  if(COPRESENT_LIBOMP_PATH)
    list(APPEND libraries "-L${COPRESENT_LIBOMP_PATH}/lib")
    list(INSERT search_path 1 "${COPRESENT_LIBOMP_PATH}/lib")
  endif()
  if(arg_API)
    list(APPEND includes "$<TARGET_PROPERTY:copresent::copresent,INTERFACE_INCLUDE_DIRECTORIES>")
    list(APPEND libraries "$<TARGET_FILE:copresent::copresent>")
    list(APPEND search_path "$<TARGET_FILE_DIR:copresent::copresent>")
  endif()

  _copresent_any_fortran(has_fortran ${arg_SOURCES})
  if(has_fortran)
    if(NOT COPRESENT_FLANG)
      message(FATAL_ERROR "${name} has Fortran sources, but there is no flang: set COPRESENT_FLANG")
    endif()
    set(linker ${flang})
    get_target_property(share copresent::copresent COPRESENT_SHARE_DIR)
    if(COPRESENT_OFFLOAD STREQUAL "cpu")
      _copresent_llvm_support("${share}/flang-cpu-stand-ins.c" ${clang} ${offload})
    elseif(COPRESENT_LLVM_MAJOR EQUAL 19)
      _copresent_llvm_support("${share}/flang-gpu-loops.c" ${clang} ${offload})
    endif()
    if(arg_API)
      get_target_property(module copresent::copresent COPRESENT_FORTRAN_MODULE)
      _copresent_llvm_support("${module}" ${flang})
      list(PREPEND includes "${CMAKE_BINARY_DIR}/copresent-llvm")
    endif()
  endif()

  _copresent_prefix_each(-I "${includes}" include_flags)
  _copresent_prefix_each(-D "${definitions}" definition_flags)
  set(flags ${offload} "${include_flags}" "${definition_flags}" ${arg_FLAGS})
  set(modules ${objects})
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME file)
    list(LENGTH objects position)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.llvm/${position}-${file}.o")
    _copresent_is_fortran("${source}" fortran)
    if(fortran)
      # flang writes no dependency files, so each source waits for those before it.
      _copresent_llvm_object("${source}" "${object}"
        COMMAND ${flang} ${flang_flags} ${flags} DEPENDS ${modules} ${arg_DEPENDS})
      list(APPEND modules "${object}")
    else()
      _copresent_llvm_object("${source}" "${object}"
        COMMAND ${clang} ${clang_flags} ${flags} DEPENDS ${arg_DEPENDS} DEPFILE "${object}.d")
      if(NOT source MATCHES "\\.c$")
        list(APPEND libraries -lstdc++)
      endif()
    endif()
    list(APPEND objects "${object}")
  endforeach()

  # A RUNPATH serves this library alone, so the libgomp.so.1 in LLVM's folder, which is libomp,
  # stays hidden from GCC's code. --exclude-libs hides flang's CFI_* routines from it likewise.
  # As a word of its own, the soname would be taken for an input of the device link.
  set(library "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so")
  list(JOIN search_path ":" runpath)
  add_custom_command(OUTPUT "${library}"
    COMMAND ${linker} ${offload} -shared ${objects} ${arg_FLAGS} ${libraries} -o "${library}"
      -Wl,-soname=lib${name}.so -Wl,--exclude-libs,ALL -Wl,--enable-new-dtags
      "-Wl,-rpath,${runpath}" ${arg_LINK_FLAGS}
    DEPENDS ${objects}
    COMMENT "Linking lib${name}.so with LLVM"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name}_build ALL DEPENDS "${library}")
  add_dependencies(${name}_build copresent::copresent ${prerequisites})

  add_library(${name} SHARED IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${library}" IMPORTED_SONAME lib${name}.so)
  add_dependencies(${name} ${name}_build)
endfunction()
