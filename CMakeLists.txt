cmake_minimum_required(VERSION 3.25)

file(STRINGS include/hashcrbm/version.hpp version REGEX "^#define HASHCRBM_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(hashcrbm
  VERSION ${version}
  DESCRIPTION "Multi-label prediction with a hashed conditional restricted Boltzmann machine"
  LANGUAGES CXX)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/hashcrbm/version.hpp)

# The defaults give the library alone, which needs only Eigen. The presets switch the rest on.
option(HASHCRBM_BUILD_TESTS "Build the tests" OFF)
option(HASHCRBM_BUILD_EXAMPLES "Build the demo and the short examples" OFF)
option(HASHCRBM_BUILD_CLI "Build the hashcrbm program" OFF)
option(HASHCRBM_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(HASHCRBM_BUILD_FUZZ "Build the libFuzzer targets, with clang" OFF)
option(HASHCRBM_REQUIRE_FILES "Insist on hashcrbm::files: fetch zlib, and fail without the rest" OFF)
option(HASHCRBM_MPI "Make the target hashcrbm::mpi, and let the program train under mpirun" OFF)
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

# Linking hashcrbm::shared_float in place of hashcrbm::hashcrbm adds one source file that compiles
# the engine, so that the program's own files do not. See instances.hpp.
foreach(scalar IN ITEMS float double)
  file(CONFIGURE OUTPUT shared_${scalar}.cpp
    CONTENT "#include <hashcrbm/instances.hpp>\nHASHCRBM_INSTANCES(template, ${scalar})\n")
  string(TOUPPER HASHCRBM_SHARED_${scalar} definition)
  add_library(hashcrbm_shared_${scalar} INTERFACE)
  add_library(hashcrbm::shared_${scalar} ALIAS hashcrbm_shared_${scalar})
  set_target_properties(hashcrbm_shared_${scalar} PROPERTIES EXPORT_NAME shared_${scalar})
  target_link_libraries(hashcrbm_shared_${scalar} INTERFACE hashcrbm)
  target_compile_definitions(hashcrbm_shared_${scalar} INTERFACE ${definition})
  target_sources(hashcrbm_shared_${scalar} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/shared_${scalar}.cpp>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_DATADIR}/hashcrbm/shared_${scalar}.cpp>)
endforeach()

# hashcrbm::text and hashcrbm::files add what their headers need, and exist where that is installed.
include(cmake/hashcrbm-libraries.cmake)
if(HASHCRBM_REQUIRE_FILES OR HASHCRBM_BUILD_CLI OR HASHCRBM_BUILD_FUZZ)
  hashcrbm_require_zlib()
  set(severity FATAL_ERROR)
else()
  set(severity STATUS)
endif()
foreach(component IN ITEMS text files)
  hashcrbm_find_libraries(${component} libraries missing)
  if(missing)
    message(${severity} "hashcrbm: there is no target hashcrbm::${component} without ${missing}")
  else()
    add_library(hashcrbm_${component} INTERFACE)
    add_library(hashcrbm::${component} ALIAS hashcrbm_${component})
    target_link_libraries(hashcrbm_${component} INTERFACE hashcrbm ${libraries})
  endif()
endforeach()

# The tests cover MPI wherever it is installed.
if(HASHCRBM_MPI OR HASHCRBM_BUILD_TESTS)
  hashcrbm_find_libraries(mpi libraries missing)
  if(NOT missing)
    add_library(hashcrbm_mpi INTERFACE)
    add_library(hashcrbm::mpi ALIAS hashcrbm_mpi)
    target_link_libraries(hashcrbm_mpi INTERFACE hashcrbm ${libraries})
  elseif(HASHCRBM_MPI)
    message(FATAL_ERROR "hashcrbm: HASHCRBM_MPI needs ${missing}")
  endif()
endif()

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
  if(TARGET hashcrbm::mpi AND TARGET hashcrbm_cli)
    add_subdirectory(tests/mpi)
  endif()
  if(HASHCRBM_BUILD_FUZZ)
    add_subdirectory(tests/fuzz)
  endif()
  if(HASHCRBM_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
  endif()
endif()
