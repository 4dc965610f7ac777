# Libraries with declared globals, of each compiler, that are loaded and unloaded.

add_models_executable(auto_libraries GNU_SOURCES host.c)

# add_plugin_cases(KIND SOURCE GCC_FLAG|LLVM CASE...)
function(add_plugin_cases kind source compiler)
  foreach(variant 0 1)
    set(name plugin_${kind}_${variant})
    if(compiler STREQUAL "LLVM")
      # LLVM's CPU plugin exports each image's globals, which would take the place of the next
      # library's.
      copresent_add_llvm_library(${name} SOURCES ${source} DEFINITIONS VARIANT=${variant}
        LINK_FLAGS -Wl,-Bsymbolic)
    else()
      add_gnu_library(${name} ${compiler} ${source})
      target_compile_definitions(${name} PRIVATE VARIANT=${variant})
    endif()
    add_dependencies(auto_libraries ${name})
    list(APPEND files $<TARGET_FILE:${name}>)
  endforeach()
  foreach(case IN LISTS ARGN)
    set(skip_reason "")
    if(NOT compiler STREQUAL "LLVM" AND NOT case MATCHES "^(linked|entered)_")
      copresent_needs_gcc_globals()
    endif()
    set(outcome REPORT live_mappings=0)
    if(case MATCHES "^error")
      set(outcome FAILS "plugin.c:200[0-9]")
    endif()
    # GCC registers a library's GPU image after the library's own constructors have run.
    if(case MATCHES "^constructor" AND NOT compiler STREQUAL "LLVM")
      list(APPEND outcome CPU_ONLY)
    endif()
    copresent_add_test(NAME auto.libraries.${case}_${kind} PROGRAM auto_libraries
      ARGS ${case} ${files} ${outcome})
  endforeach()
endfunction()

set(any_language same_library_returns another_takes_its_place library_returns_elsewhere
  one_stays_while_another_goes program_updates_global_first comes_and_goes_while_kernels_run)
set(c ${any_language} linked_variable_is_mapped_anew entered_data_goes_with_its_library
  constructor_runs_kernel_while_others_run)

add_plugin_cases(openacc plugin.c -fopenacc ${c} error_names_the_second_library)
add_plugin_cases(gcc_openmp plugin.c -fopenmp ${c})
add_plugin_cases(llvm_openmp plugin.c LLVM ${c} error_names_the_second_library)
add_plugin_cases(gfortran plugin.F90 -fopenacc ${any_language})
add_plugin_cases(flang plugin.F90 LLVM ${any_language})
