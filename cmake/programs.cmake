# How this project's own tests, examples and benchmarks are compiled. None of it is exported.
include(CheckCXXCompilerFlag)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_library(hashcrbm_program INTERFACE)
target_link_libraries(hashcrbm_program INTERFACE hashcrbm::hashcrbm)

if(MSVC)
  target_compile_options(hashcrbm_program INTERFACE
    /W4 /bigobj /utf-8 $<$<BOOL:${HASHCRBM_WARNINGS_AS_ERRORS}>:/WX>)
else()
  # .ci/lint reads the same list.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/warnings.txt)
  file(STRINGS cmake/warnings.txt warnings)
  target_compile_options(hashcrbm_program INTERFACE
    ${warnings} $<$<BOOL:${HASHCRBM_WARNINGS_AS_ERRORS}>:-Werror>)
endif()

# GCC 12's optimiser raises these falsely inside its own intrinsics, std::string and Eigen.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(hashcrbm_program INTERFACE
    -Wno-maybe-uninitialized -Wno-uninitialized -Wno-restrict -Wno-array-bounds)
endif()

if(HASHCRBM_NATIVE)
  check_cxx_compiler_flag(-march=native HASHCRBM_HAS_MARCH_NATIVE)
  if(HASHCRBM_HAS_MARCH_NATIVE)
    target_compile_options(hashcrbm_program INTERFACE -march=native)
  else()
    message(STATUS "hashcrbm: the compiler has no -march=native; using its default instructions")
  endif()
endif()

# The engine is compiled once here, not in every program. See instances.hpp.
foreach(scalar IN ITEMS float double)
  add_library(hashcrbm_${scalar} STATIC EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/shared_${scalar}.cpp")
  target_link_libraries(hashcrbm_${scalar} PUBLIC hashcrbm_program)
endforeach()
target_compile_definitions(hashcrbm_program INTERFACE HASHCRBM_SHARED_FLOAT HASHCRBM_SHARED_DOUBLE)
# Both are the same templates, so the lint need only see one.
set_target_properties(hashcrbm_double PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The engine does the heavy work of the tests and the examples, so they are optimised only lightly.
# So is the engine for double, which only the tests link.
add_library(hashcrbm_light INTERFACE)
if(NOT MSVC)
  target_compile_options(hashcrbm_light INTERFACE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endif()
target_link_libraries(hashcrbm_double PRIVATE hashcrbm_light)
# These programs have hot loops of their own.
set(hashcrbm_fully_optimised "^(hashcrbm_cli.*|hashtron|bench_.*)$")

# The lightly optimised programs share a precompiled header. It pays only if many are built.
if(HASHCRBM_BUILD_TESTS AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(hashcrbm_header OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cpp")
  target_link_libraries(hashcrbm_header PRIVATE hashcrbm_program hashcrbm_light)
  target_precompile_headers(hashcrbm_header PRIVATE <hashcrbm/hashcrbm.hpp>)
endif()

# Of the copies of an inline function, the linker keeps the first. Link options come before a
# program's own objects, so this keeps the engine's copies, with the engine's optimisation.
function(hashcrbm_link_engine name scalar)
  target_link_options(${name} PRIVATE $<TARGET_OBJECTS:hashcrbm_${scalar}>)
  target_link_libraries(${name} PRIVATE hashcrbm_${scalar})
endfunction()

# Joins a target's sources into one translation unit, unless CMAKE_UNITY_BUILD is OFF.
function(hashcrbm_join_sources name)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

function(hashcrbm_add_program name)
  add_executable(${name} ${ARGN})
  hashcrbm_link_engine(${name} float)
  if(NOT name MATCHES "${hashcrbm_fully_optimised}")
    target_link_libraries(${name} PRIVATE hashcrbm_light)
    if(TARGET hashcrbm_header)
      target_precompile_headers(${name} REUSE_FROM hashcrbm_header)
    endif()
  endif()
  if(ARGC GREATER 2)
    hashcrbm_join_sources(${name})
  endif()
endfunction()
