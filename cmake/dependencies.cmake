# Each dependency comes from find_package and, where that fails, from its release tag.
include(FetchContent)

# Macros, so that what a package's config file sets reaches the caller.
macro(hashcrbm_find_or_fetch package repository tag)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(STATUS "hashcrbm: ${package} is not installed; fetching ${tag} from ${repository}")
    FetchContent_Declare(${package}
      GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SYSTEM ${ARGN})
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

# Sets hashcrbm_fetched_eigen to Eigen's folder if it had to be fetched.
macro(hashcrbm_require_eigen)
  if(NOT TARGET Eigen3::Eigen)
    # A SOURCE_SUBDIR that does not exist keeps Eigen's tests and install rules out of the build.
    hashcrbm_find_or_fetch(Eigen3 https://gitlab.com/libeigen/eigen.git 3.4.0
      SOURCE_SUBDIR headers-only)
    # The version is checked here because Eigen 3.4 refuses a request that also admits Eigen 5.
    if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
      message(FATAL_ERROR "hashcrbm needs Eigen 3.4 or later, but ${Eigen3_DIR} has "
        "${Eigen3_VERSION}. Set Eigen3_DIR, or fetch it: -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON")
    endif()
  endif()
  if(NOT TARGET Eigen3::Eigen)
    FetchContent_GetProperties(Eigen3 SOURCE_DIR hashcrbm_fetched_eigen)
    add_library(Eigen3::Eigen INTERFACE IMPORTED)
    target_include_directories(Eigen3::Eigen INTERFACE "${hashcrbm_fetched_eigen}")
  endif()
endmacro()

macro(hashcrbm_require_catch2)
  hashcrbm_find_or_fetch(Catch2 https://github.com/catchorg/Catch2.git v3.8.1)
  if(NOT Catch2_FOUND)
    list(APPEND CMAKE_MODULE_PATH "${catch2_SOURCE_DIR}/extras")
  endif()
  include(Catch)
endmacro()

macro(hashcrbm_require_benchmark)
  set(BENCHMARK_ENABLE_TESTING OFF CACHE BOOL "Build Google Benchmark's own tests")
  set(BENCHMARK_ENABLE_INSTALL OFF CACHE BOOL "Install Google Benchmark")
  hashcrbm_find_or_fetch(benchmark https://github.com/google/benchmark.git v1.9.4)
endmacro()

macro(hashcrbm_require_json)
  hashcrbm_find_or_fetch(nlohmann_json https://github.com/nlohmann/json.git v3.12.0)
endmacro()

macro(hashcrbm_require_cli11)
  hashcrbm_find_or_fetch(CLI11 https://github.com/CLIUtils/CLI11.git v2.5.0)
endmacro()

macro(hashcrbm_require_pugixml)
  set(PUGIXML_INSTALL OFF CACHE BOOL "Install pugixml")
  hashcrbm_find_or_fetch(pugixml https://github.com/zeux/pugixml.git v1.15)
endmacro()

macro(hashcrbm_require_zlib)
  if(NOT TARGET ZLIB::ZLIB)
    find_package(ZLIB QUIET)
  endif()
  if(NOT TARGET ZLIB::ZLIB)
    hashcrbm_fetch_zlib()
  endif()
endmacro()

# A function, so that these settings reach zlib alone. Its install rules name a shared library that
# nothing here builds, and a prefix that `cmake --install --prefix` cannot change.
function(hashcrbm_fetch_zlib)
  set(SKIP_INSTALL_ALL ON)
  set(ZLIB_BUILD_EXAMPLES OFF CACHE BOOL "Build zlib's examples")
  message(STATUS "hashcrbm: zlib is not installed; fetching v1.3.1")
  FetchContent_Declare(zlib
    GIT_REPOSITORY https://github.com/madler/zlib.git GIT_TAG v1.3.1 GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(zlib)
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endfunction()
