# --check=strict.

add_models_executable(check_strict
  GNU_SOURCES c/main.c c/accesses.c GCC_OPENMP_SOURCES c/accesses.c LLVM_SOURCES c/accesses.c
  LLVM_FLAGS -Wno-source-uses-openacc -fopenmp-version=51)

macro(add_strict_twins case kind mark says)
  add_twins(check_strict ${case} STRICT KIND ${kind} AT c/accesses.c ${mark} SAYS "${says}" ${ARGN})
endmacro()

add_strict_twins(unwritten unwritten twice "a kernel reads 'input.63.'" EACH ${models})
add_strict_twins(past_the_end overrun twice "a kernel reads 'input.63.'" EACH ${models})
add_strict_twins(before_the_start overrun twice "a kernel reads 'input.0.'" EACH ${models})
foreach(storage heap stack static)
  add_strict_twins(${storage}_pointer host-pointer follow "a kernel reads .* in host memory"
    EACH ${models})
  add_strict_twins(old_${storage} stale-host old_host
    "the host reads ('[a-z_]*.63.'|byte 504)" EACH ${models})
endforeach()
add_strict_twins(old_in_system_call stale-host written_out "the host reads 'values.0.'"
  EACH ${models})
add_strict_twins(garbage unwritten garbage "the host reads 'output.63.'" EACH ${models})
add_strict_twins(old_device stale twice "the host's change to 'input.32.'" EACH ${models}
  AFTER_WARNING)
add_strict_twins(old_global stale old_global "the host's change to 'factor'" AFTER_WARNING)
add_strict_twins(old_on_purpose stale-host on_purpose "the host reads" EACH ${models} WARNING)
add_strict_twins(no_wait missing-wait no_wait "the host reads 'values.32.'"
  EACH openacc llvm_openmp)
add_strict_twins(two_queues missing-wait two_queues "a kernel reads 'input.0.'")
add_strict_twins(overtaking_update missing-wait overtaking "OpenACC update .* copies data")

# What the plain check must guess at, this one sees.
foreach(model IN LISTS models)
  add_sound_test(check.strict.unused_member_${model} check_c RUN_FLAGS --check=strict
    ARGS --faulty host_pointer_${model} host_only_array_${model})
endforeach()
copresent_add_test(NAME check.strict.keeps_the_plain_checks PROGRAM check_c
  RUN_FLAGS --check=strict ARGS --faulty freed_openacc stack_llvm_openmp
  FAILS "fault .freed. at [^\n]*lifetimes.c.*fault .stack. at [^\n]*lifetimes.c")

copresent_add_mixed_executable(check_unharmed GNU_SOURCES c/unharmed.cpp)
foreach(case threads system_calls signals exceptions a_switch a_child padding)
  add_sound_test(check.strict.${case} check_unharmed RUN_FLAGS --check=strict ARGS ${case})
endforeach()

copresent_add_test(NAME check.strict.needs_the_command PROGRAM check_c ARGS leak_openacc DIRECT
  ENV COPRESENT_CHECK=strict FAILS "--check=strict cannot run: it needs `copresent run`")

copresent_needs_gcc_globals()
place_of(place fortran/names.f90 gain openacc)
copresent_add_test(NAME check.strict.gcc_global.faulty PROGRAM check_names ARGS faulty
  RUN_FLAGS --check=strict FAILS "fault .stale.: the host's change to 'gains.1.', .* at ${place}")
copresent_add_test(NAME check.strict.gcc_global.sound PROGRAM check_names RUN_FLAGS --check=strict
  OUTPUT "check: no findings")
