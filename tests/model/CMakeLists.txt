# Random programs against a reference. main.c says how the parts fit together.

include(../support/models/models.cmake)

add_models_executable(model API
  GNU_SOURCES main.c draw.c plan.c reference.c order.c listing.c run.c compare.c worker.c shrink.c
    openacc.c calls.c
  GCC_OPENMP_SOURCES openmp.c
  LLVM_SOURCES openmp.c
  LLVM_FLAGS -Wno-unused-variable -Wno-unused-parameter)
target_link_libraries(model_gcc PRIVATE gcc_model)

# A failure takes far longer to shrink than a sweep takes to pass.
function(add_model_test name)
  copresent_add_test(NAME model.${name} PROGRAM model TIMEOUT 300 ${ARGN})
endfunction()

add_model_test(mixed ARGS 1 500 OUTPUT "500 programs agree")
# A queued kernel reads a scalar late, and a call attaches in a struct that a task has yet to map.
foreach(seed 3411 4776)
  add_model_test(seed_${seed} ARGS ${seed} OUTPUT "1 programs agree" CPU_ONLY)
endforeach()
add_model_test(slow_queues ARGS 1001 20 ENV COPRESENT_CPU_DELAY_MS=1 OUTPUT "20 programs agree"
  CPU_ONLY)
add_model_test(one_device ARGS 2001 20 ENV COPRESENT_CPU_DEVICES=1
  OUTPUT "on one device.*20 programs agree" CPU_ONLY)
add_model_test(without_pool ARGS --in-process 3001 20 ENV COPRESENT_POOL_LIMIT=0
  OUTPUT "20 programs agree" VALGRIND)

# The comparison must notice when each runtime keeps a table of its own.
add_model_test(needs_automatic_mode ARGS --in-process 1 20 RUN_FLAGS --no-auto
  FAILS "after step [0-9]+, " CPU_ONLY)

# Alone, each runtime must agree with the reference too, or it would only describe copresent.
foreach(stock openacc llvm_openmp)
  add_model_test(stock_${stock} ARGS --stock=${stock} 1 100 RUN_FLAGS --no-auto
    OUTPUT "100 programs agree" CPU_ONLY)
endforeach()

# Each way to fail, from a fault planted in the reference, must shrink from some 50 steps to the one
# or two that it takes.
function(add_shrinking_test fault last_step listing)
  add_model_test(shrinks.${fault} CPU_ONLY ARGS --plant=${fault} 1 100 ${ARGN}
    FAILS "seed [0-9]+ failed: ${fault}.shrunk to steps 0 to ${last_step}.*${listing}")
endfunction()

add_shrinking_test(difference 1 "1  thread 0: openacc enter.*finds cell [0-9]+ present"
  --stock=openacc)
add_shrinking_test(fatal-error 0 "0  thread 0: openacc [a-z]+ present.*is not present on device"
  --stock=openacc)
add_shrinking_test(crash 0 "0  thread 0: [a-z_]+ kernel on the device address")
add_shrinking_test(hang 1 "0  thread 0: openacc enter.*1  thread 0: openacc exit from"
  --stock=openacc --hang-seconds=1)
