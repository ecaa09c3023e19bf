hashcrbm_require_catch2()
hashcrbm_require_json()

# The files FOLDER/*_test.cpp make one program, in two translation units for two cores.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
if(NOT TARGET hashcrbm_cli)
  list(FILTER sources EXCLUDE REGEX "^cli/|program_test\\.cpp$")
endif()
if(NOT TARGET hashcrbm::text)
  list(FILTER sources EXCLUDE REGEX "^tables/text/")
endif()
list(LENGTH sources count)
math(EXPR half "(${count} + 1) / 2")
hashcrbm_add_program(test_all ${sources})
set_target_properties(test_all PROPERTIES UNITY_BUILD_BATCH_SIZE ${half})
hashcrbm_link_engine(test_all double)
target_link_libraries(test_all PRIVATE Catch2::Catch2 nlohmann_json::nlohmann_json
  $<TARGET_NAME_IF_EXISTS:hashcrbm::text> $<TARGET_NAME_IF_EXISTS:hashcrbm::files>
  $<TARGET_NAME_IF_EXISTS:hashcrbm_io>)
target_include_directories(test_all PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_all PRIVATE HASHCRBM_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

# With Catch2 v2, main.cpp holds the whole framework, which is slow to optimise and gains nothing.
# It is a library so that it is linked last, and its inline functions displace no optimised copy.
add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PRIVATE hashcrbm_program Catch2::Catch2)
target_compile_options(test_main PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
target_link_libraries(test_all PRIVATE test_main)

# Unlike v3, v2 passes when the name that ctest gives it matches no test case.
if(Catch2_FOUND AND Catch2_VERSION VERSION_LESS 3)
  set(catch_arguments --warn NoTests)
endif()

# Each test case is a test FOLDER/NAME of ctest. Catch2 tags a case with the stem of its file, so no
# two files may have the same name.
set(folders "")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET source STEM stem)
  list(APPEND folders ${folder})
  list(APPEND tags_${folder} "[#${stem}]")
endforeach()
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  list(JOIN tags_${folder} , tags)
  catch_discover_tests(test_all
    TEST_SPEC "${tags}"
    TEST_PREFIX "${folder}/"
    EXTRA_ARGS ${catch_arguments}
    PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED_WITHOUT_DATA)
endforeach()

if(TARGET hashcrbm_cli)
  target_compile_definitions(test_all PRIVATE HASHCRBM_CLI_PATH="$<TARGET_FILE:hashcrbm_cli>")
  add_dependencies(test_all hashcrbm_cli hashtron)

  # These run to the end without arguments.
  foreach(name IN ITEMS bars_and_stripes denoise)
    set(scratch "${CMAKE_CURRENT_BINARY_DIR}/scratch/${name}")
    file(MAKE_DIRECTORY "${scratch}")
    add_test(NAME examples/${name} COMMAND ${name} WORKING_DIRECTORY "${scratch}")
  endforeach()
endif()

add_subdirectory(compile)

# -Og compiles no slower than -O0, and the fit runs several times as fast. The archive route
# links this build's engine, so it needs the same instruction set.
set(fetched_flags -Og)
set(archive_flags "${CMAKE_CXX_FLAGS} -Og")
if(HASHCRBM_NATIVE AND HASHCRBM_HAS_MARCH_NATIVE)
  string(APPEND archive_flags " -march=native")
endif()
foreach(route IN ITEMS archive fetched)
  add_test(NAME consumer/${route} COMMAND "${CMAKE_COMMAND}"
    -D route=${route}
    -D "source=${PROJECT_SOURCE_DIR}"
    -D "scratch=${CMAKE_CURRENT_BINARY_DIR}/consumer/${route}"
    -D "generator=${CMAKE_GENERATOR}"
    -D "compiler=${CMAKE_CXX_COMPILER}"
    -D "compiler_flags=${${route}_flags}"
    -D "engine=$<TARGET_FILE:hashcrbm_float>"
    -D "engine_source=${PROJECT_BINARY_DIR}/shared_float.cpp"
    -D "found_eigen=${Eigen3_DIR}"
    -D "fetched_eigen=${hashcrbm_fetched_eigen}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/consumer/run.cmake")
endforeach()

# The last three settings hide an MPI that is installed.
add_test(NAME consumer/missing_mpi COMMAND "${CMAKE_COMMAND}" --fresh -G "${CMAKE_GENERATOR}"
  -S "${PROJECT_SOURCE_DIR}" -B "${CMAKE_CURRENT_BINARY_DIR}/consumer/missing_mpi"
  "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DEigen3_DIR=${Eigen3_DIR}"
  "-DFETCHCONTENT_SOURCE_DIR_EIGEN3=${hashcrbm_fetched_eigen}"
  -DHASHCRBM_MPI=ON
  -DMPI_EXECUTABLE_SUFFIX=.none -DMPI_SKIP_GUESSING=ON -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON)
set_tests_properties(consumer/missing_mpi PROPERTIES PASS_REGULAR_EXPRESSION "HASHCRBM_MPI needs MPI")

# Never built. It gives clang-tidy the headers and the sources that belong to no other target.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/*.hpp")
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" headers ${headers})
file(CONFIGURE OUTPUT headers.cpp CONTENT "${headers}#include \"compile/sample_names.hpp\"\n")
add_library(lint_only OBJECT EXCLUDE_FROM_ALL
  "${CMAKE_CURRENT_BINARY_DIR}/headers.cpp" compile/wrong_arguments.cpp consumer/main.cpp)
target_include_directories(lint_only PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(lint_only PRIVATE hashcrbm_program
  $<TARGET_NAME_IF_EXISTS:hashcrbm_io> $<TARGET_NAME_IF_EXISTS:hashcrbm::mpi>)

# clang-tidy looks for its settings beside the joined sources, which are in the build folder.
configure_file(.clang-tidy .clang-tidy COPYONLY)
