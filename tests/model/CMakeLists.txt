include(../support/models/models.cmake)

add_models_executable(model API GNU_SOURCES main.c draw.c reference.c compare.c listing.c)

copresent_add_test(NAME model.mixed PROGRAM model ARGS 1 300 OUTPUT "300 programs agree")
copresent_add_test(NAME model.without_pool PROGRAM model ARGS 1001 10 ENV COPRESENT_POOL_LIMIT=0
  OUTPUT "10 programs agree" VALGRIND)

# The comparison must notice when each runtime keeps a table of its own.
copresent_add_test(NAME model.needs_automatic_mode PROGRAM model ARGS 1 1 RUN_FLAGS --no-auto
  FAILS "seed 1 failed")

# Alone, each runtime must agree with the reference too, or it would only describe copresent.
foreach(stock openacc llvm_openmp)
  copresent_add_test(NAME model.stock_${stock} PROGRAM model ARGS 1 50 ${stock} RUN_FLAGS --no-auto
    OUTPUT "50 programs agree" CPU_ONLY)
endforeach()
