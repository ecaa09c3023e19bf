cmake_minimum_required(VERSION 3.25)
project(hashcrbm
  VERSION 0.1.0
  DESCRIPTION "Multi-label prediction with a hashed conditional restricted Boltzmann machine"
  LANGUAGES CXX)

# The defaults give the library alone, which needs only Eigen. The presets switch the rest on.
option(HASHCRBM_BUILD_TESTS "Build the tests" OFF)
option(HASHCRBM_BUILD_EXAMPLES "Build the demo and the short examples" OFF)
option(HASHCRBM_BUILD_CLI "Build the hashcrbm program" OFF)
option(HASHCRBM_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(HASHCRBM_BUILD_FUZZ "Build the libFuzzer targets, with clang" OFF)
option(HASHCRBM_NATIVE "Build this project's programs for the host's instruction set" OFF)
option(HASHCRBM_WARNINGS_AS_ERRORS "Fail on warnings in this project's programs" OFF)
option(HASHCRBM_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
hashcrbm_require_eigen()
find_package(Threads REQUIRED)

add_library(hashcrbm INTERFACE)
add_library(hashcrbm::hashcrbm ALIAS hashcrbm)
target_compile_features(hashcrbm INTERFACE cxx_std_20)
target_include_directories(hashcrbm INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# An installed copy links Eigen in its config file, so a parent's Eigen need not be exportable.
target_link_libraries(hashcrbm INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)

if(HASHCRBM_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/programs.cmake)
  enable_testing()
  add_subdirectory(examples)
  if(HASHCRBM_BUILD_TESTS)
    add_subdirectory(tests)
  endif()
  if(HASHCRBM_BUILD_FUZZ)
    add_subdirectory(tests/fuzz)
  endif()
  if(HASHCRBM_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
  endif()
endif()
