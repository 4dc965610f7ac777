# Tests of what --check and the error messages say, down to the source line.

# place_of(VARIABLE FILE MARK CASE): a regex for `FILE:LINE`, where the line ends in `@MARK` and is
# no directive of another model than that which CASE names.
function(place_of variable file mark case)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  set(foreign acc)
  if(NOT case MATCHES "openmp$")
    set(foreign omp)
  endif()
  string(REGEX REPLACE "(pragma |!\\$)${foreign} [^\n]*" "" text "${text}")
  string(FIND "${text}" "@${mark}\n" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "${file} has no line @${mark}")
  endif()
  string(SUBSTRING "${text}" 0 ${position} text)
  string(REGEX MATCHALL "\n" earlier_lines "\n${text}")
  list(LENGTH earlier_lines line)
  set(${variable} "[^ ]*${file}:${line}" PARENT_SCOPE)
endfunction()

function(add_sound_test name program)
  copresent_add_test(NAME ${name} PROGRAM ${program} ${ARGN}
    OUTPUT "^copresent: check: no findings$")
endfunction()

# add_twins(PROGRAM CASE [EACH model...] KIND kind AT file mark [TIMES n] SAYS regex [WARNING]
#           [RUN_FLAGS ...])
#
# The faulty twin must have this one finding, printed once, and the other twin none.
function(add_twins program case)
  cmake_parse_arguments(PARSE_ARGV 2 arg "WARNING" "KIND;TIMES;SAYS" "EACH;AT;RUN_FLAGS")
  set(cases ${case})
  if(arg_EACH)
    list(TRANSFORM arg_EACH PREPEND ${case}_ OUTPUT_VARIABLE cases)
  endif()
  set(times once)
  if(arg_TIMES)
    set(times "${arg_TIMES} times")
  endif()
  set(finding "fault .${arg_KIND}.")
  set(outcome FAILS)
  if(arg_WARNING)
    set(finding "warning .${arg_KIND}.")
    set(outcome OUTPUT)
  endif()
  string(REPLACE _ . prefix ${program})
  foreach(case IN LISTS cases)
    place_of(place ${arg_AT} ${case})
    set(message "copresent: ${finding}: ${arg_SAYS}[^\n]*(\n  [^\n]*)*\n  try: [^\n]*")
    set(tally "copresent: check: ${finding} at ${place}, ${times}")
    set(fatal_error "(copresent: error: [^\n]*(\n  [^\n]*)*\n)?")
    copresent_add_test(NAME ${prefix}.${case}.faulty PROGRAM ${program} ARGS --faulty ${case}
      RUN_FLAGS --check ${arg_RUN_FLAGS} ${outcome} "^${fatal_error}${message}\n${tally}$")
    add_sound_test(${prefix}.${case}.sound ${program} ARGS ${case}
      RUN_FLAGS --check ${arg_RUN_FLAGS})
  endforeach()
endfunction()
