# What must compile, and what must not.

# Every ```cpp block of the manual, in one file. A block that starts with `class` or `struct`, or has
# a main, gets a namespace of its own. Any other is the body of a function.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
list(FILTER pages EXCLUDE REGEX "/api\\.md$")  # It lists names, not programs.
if(TARGET hashcrbm::mpi)
  set(library hashcrbm_mpi)
else()
  set(library hashcrbm)
  list(FILTER pages EXCLUDE REGEX "/mpi\\.md$")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(includes "#include \"compile/sample_names.hpp\"\n")
set(samples "")
set(count 0)
foreach(page IN LISTS pages)
  file(READ "${page}" text)
  while(text MATCHES "```cpp\n([^`]*)```(.*)")
    set(sample "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_2}")
    math(EXPR count "${count} + 1")
    string(REGEX MATCHALL "#include <[^>]*>" lines "${sample}")
    list(JOIN lines "\n" lines)
    string(APPEND includes "${lines}\n")
    string(REGEX REPLACE "#include <[^>]*>" "" sample "${sample}")
    if(NOT sample MATCHES "^\n*(class|struct) |int main\\(")
      set(sample "void run() {\n${sample}}\n")
    endif()
    string(APPEND samples "// ${page}\nnamespace given::sample_${count} {\n${sample}}\n")
  endwhile()
endforeach()
if(count EQUAL 0)
  message(FATAL_ERROR "The manual's code samples were not found")
endif()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/samples.new" "${includes}${samples}")
configure_file("${CMAKE_CURRENT_BINARY_DIR}/samples.new" samples.cpp COPYONLY)

if(MSVC)
  return()
endif()

# Runs the compiler's checks on `source`, with any further flags.
function(add_compile_test name source)
  set(folders "$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>")
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
  add_test(NAME compile/${name} COMMAND_EXPAND_LISTS COMMAND "${CMAKE_CXX_COMPILER}" ${flags}
    -std=c++20 -fsyntax-only "-I$<JOIN:${folders},;-I>" "-I${PROJECT_SOURCE_DIR}/tests"
    -DHASHCRBM_SHARED_FLOAT -DHASHCRBM_SHARED_DOUBLE ${ARGN} "${source}")
endfunction()

add_compile_test(samples "${CMAKE_CURRENT_BINARY_DIR}/samples.cpp")

set(source "${CMAKE_CURRENT_SOURCE_DIR}/wrong_arguments.cpp")
add_compile_test(wrong_arguments "${source}" -DWRONG)
set_tests_properties(compile/wrong_arguments PROPERTIES
  PASS_REGULAR_EXPRESSION "satisf[^\n]*Real.*satisf[^\n]*CodeWidth.*Part<[^\n]*false"
  FAIL_REGULAR_EXPRESSION "Eigen::")

set(source "${PROJECT_SOURCE_DIR}/include/hashcrbm/core/types.hpp")
add_compile_test(fast_math "${source}" -ffast-math)
set_tests_properties(compile/fast_math PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*needs NaN")
