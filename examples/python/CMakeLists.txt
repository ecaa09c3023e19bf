# The compiled half of the Python package. pip runs this through pyproject.toml.
cmake_minimum_required(VERSION 3.25)
project(hashcrbm_python LANGUAGES CXX)

option(HASHCRBM_NATIVE "Build for the host's instruction set" ON)
add_subdirectory(../.. library EXCLUDE_FROM_ALL)
if(NOT TARGET hashcrbm::text)
  message(FATAL_ERROR "hashcrbm: the Python package needs utf8proc (Debian: libutf8proc-dev)")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# Link-time optimisation, one of the extras, would only lengthen the build.
file(GLOB sources native/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources} ../cli/column_report.cpp)
target_include_directories(_core PRIVATE ..)
target_link_libraries(_core PRIVATE hashcrbm::text hashcrbm::shared_float)
set_source_files_properties(${sources} ../cli/column_report.cpp PROPERTIES UNITY_GROUP binding)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native HASHCRBM_HAS_MARCH_NATIVE)
if(HASHCRBM_NATIVE AND HASHCRBM_HAS_MARCH_NATIVE)
  target_compile_options(_core PRIVATE -march=native)
endif()

install(TARGETS _core LIBRARY DESTINATION hashcrbm)
