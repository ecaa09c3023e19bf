# Builds and runs the project in this folder by one `route`: archive or fetched.
# tests/CMakeLists.txt passes the variables.
cmake_minimum_required(VERSION 3.25)

# Prints the command's output, and also leaves it in `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${scratch}"
    OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE "${scratch}")
file(MAKE_DIRECTORY "${scratch}")

# Flags from the environment would look like the library's, and a git hook's variables would
# point git at the real repository.
foreach(variable IN ITEMS CXXFLAGS DESTDIR GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE)
  unset(ENV{${variable}})
endforeach()

set(configure "${CMAKE_COMMAND}" -G "${generator}" "-DCMAKE_CXX_COMPILER=${compiler}")
if(fetched_eigen)
  list(APPEND configure
    -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON "-DFETCHCONTENT_SOURCE_DIR_EIGEN3=${fetched_eigen}")
else()
  list(APPEND configure "-DEigen3_DIR=${found_eigen}")
endif()

if(route STREQUAL "archive")
  run(${configure} -S "${source}" -B library)
  run("${CMAKE_CPACK_COMMAND}" --config library/CPackConfig.cmake -B library)
  file(GLOB archive "${scratch}/library/hashcrbm-*.tar.gz")
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${scratch}/unpacked")
  # The unpacked copy must not depend on its build.
  file(REMOVE_RECURSE "${scratch}/library")
  file(GLOB prefix "${scratch}/unpacked/hashcrbm-*")
  set(origin "-Dhashcrbm_ROOT=${prefix}")
  set(expected_sources 2)

  find_program(pkg_config pkg-config REQUIRED)
  set(ENV{PKG_CONFIG_PATH} "${prefix}/share/pkgconfig:${found_eigen}/../../pkgconfig")
  run("${pkg_config}" --cflags hashcrbm)
  separate_arguments(flags UNIX_COMMAND "${output}")
  set(installed_source "${prefix}/share/hashcrbm/shared_float.cpp")
  foreach(file IN ITEMS "${CMAKE_CURRENT_LIST_DIR}/main.cpp" "${installed_source}")
    run("${compiler}" -std=c++20 ${flags} -E -o preprocessed "${file}")
  endforeach()

  # The main build has compiled the same source from the same headers, so the consumer links that.
  run("${CMAKE_COMMAND}" -E compare_files "${installed_source}" "${engine_source}")
  file(WRITE "${installed_source}" "")
  list(APPEND origin "-DCMAKE_CXX_STANDARD_LIBRARIES=\"${engine}\"")
else()
  # A new repository of the present files works from an archive and sees uncommitted changes.
  foreach(entry IN ITEMS CMakeLists.txt LICENSE benchmarks cmake examples include tests)
    file(COPY "${source}/${entry}" DESTINATION "${scratch}/repository")
  endforeach()
  find_package(Git REQUIRED)
  set(ENV{GIT_CONFIG_GLOBAL} "${scratch}/gitconfig")
  file(WRITE "${scratch}/gitconfig" "[user]\nname = test\nemail = test@example.invalid\n")
  set(git "${GIT_EXECUTABLE}" -C repository)
  run(${git} init --quiet --initial-branch=main)
  run(${git} add .)
  run(${git} commit --quiet -m Snapshot)
  run(${git} tag snapshot)
  set(origin "-DHASHCRBM_GIT_URL=file://${scratch}/repository")
  set(expected_sources 1)
endif()

# The flags go in a file, so that the check below sees only those that come from the library.
file(WRITE "${scratch}/flags" "${compiler_flags}\n")
run(${configure} -S "${CMAKE_CURRENT_LIST_DIR}" -B build ${origin} --no-warn-unused-cli
  "-DCMAKE_CXX_FLAGS=\"@${scratch}/flags\""
  -DCMAKE_BUILD_TYPE=None -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)

# Only these generators write compile_commands.json.
if(generator MATCHES "Makefiles|^Ninja$")
  file(READ "${scratch}/build/compile_commands.json" commands)
  string(JSON count LENGTH "${commands}")
  if(NOT count EQUAL expected_sources)
    message(FATAL_ERROR "The consumer should compile ${expected_sources} files, not ${count}:\n${commands}")
  endif()
  string(JSON command GET "${commands}" 0 command)
  if(command MATCHES " (-[WOw]|/W|/arch|-m(arch|cpu|tune|avx|sse|fma))[^ ]*")
    message(FATAL_ERROR "The library passes${CMAKE_MATCH_0} to its users:\n${command}")
  endif()
endif()

run("${CMAKE_COMMAND}" --build build --config Debug)
run("${CMAKE_CTEST_COMMAND}" --test-dir build -C Debug --output-on-failure)
if(NOT output MATCHES "out of 1\n")
  message(FATAL_ERROR "The consumer has one test, but ran another number.")
endif()
