# Unmodified mixed programs in the automatic mode.

include(../support/models/models.cmake)

add_subdirectory(c)
add_subdirectory(fortran)
add_subdirectory(duals)
add_subdirectory(libraries)
add_subdirectory(gcc)
