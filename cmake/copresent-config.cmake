# The installed package. Every path is relative to this file, so the tree can be moved.

if(CMAKE_VERSION VERSION_LESS 3.25)
  set(copresent_FOUND FALSE)
  set(copresent_NOT_FOUND_MESSAGE "copresent needs CMake 3.25 or later")
  return()
endif()
cmake_policy(VERSION 3.25)

get_filename_component(COPRESENT_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET copresent::copresent)
  add_library(copresent::copresent SHARED IMPORTED GLOBAL)
  set_target_properties(copresent::copresent PROPERTIES
    IMPORTED_LOCATION "${COPRESENT_PREFIX}/lib/libcopresent.so.0"
    IMPORTED_SONAME libcopresent.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${COPRESENT_PREFIX}/include")

  add_library(copresent::auto_library SHARED IMPORTED GLOBAL)
  set_target_properties(copresent::auto_library PROPERTIES
    IMPORTED_LOCATION "${COPRESENT_PREFIX}/lib/libcopresent-auto.so"
    IMPORTED_SONAME libcopresent-auto.so)

  include("${CMAKE_CURRENT_LIST_DIR}/copresent-mixed.cmake")
  _copresent_complete_package(copresent::copresent "${COPRESENT_PREFIX}")
endif()
