# Each NAME.cpp is a program NAME, and a test that it runs to the end.
if(HASHCRBM_BUILD_EXAMPLES)
  file(GLOB examples CONFIGURE_DEPENDS *.cpp)
  foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    hashcrbm_add_program(${name} "${source}")
    set(scratch "${CMAKE_CURRENT_BINARY_DIR}/scratch/${name}")
    file(MAKE_DIRECTORY "${scratch}")
    add_test(NAME examples/${name} COMMAND ${name} WORKING_DIRECTORY "${scratch}")
  endforeach()
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
if(HASHCRBM_BUILD_CLI AND cli_sources)
  hashcrbm_require_cli11()
  hashcrbm_require_json()
  hashcrbm_require_pugixml()

  # What the programs share: file arguments, pictures, and the formats that only they read.
  file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
  add_library(hashcrbm_io STATIC ${io_sources})
  target_include_directories(hashcrbm_io PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(hashcrbm_io PUBLIC hashcrbm_program hashcrbm::files
    nlohmann_json::nlohmann_json)

  # The commands are the same with MPI and without. Only main.cpp differs.
  list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(hashcrbm_commands OBJECT ${cli_sources})
  target_link_libraries(hashcrbm_commands PUBLIC
    hashcrbm_io CLI11::CLI11 nlohmann_json::nlohmann_json pugixml::pugixml)
  hashcrbm_join_sources(hashcrbm_commands)

  function(hashcrbm_add_cli name on_mpi)
    hashcrbm_add_program(${name} "${PROJECT_SOURCE_DIR}/examples/cli/main.cpp")
    target_link_libraries(${name} PRIVATE hashcrbm_commands)
    if(on_mpi)
      target_link_libraries(${name} PRIVATE hashcrbm::mpi)
      target_compile_definitions(${name} PRIVATE HASHCRBM_PROGRAM_ON_MPI)
    endif()
  endfunction()
  hashcrbm_add_cli(hashcrbm_cli ${HASHCRBM_MPI})
  set_target_properties(hashcrbm_cli PROPERTIES OUTPUT_NAME hashcrbm)

  # Each tools/NAME.cpp is a program NAME that takes arguments.
  file(GLOB tools CONFIGURE_DEPENDS tools/*.cpp)
  foreach(source IN LISTS tools)
    cmake_path(GET source STEM name)
    hashcrbm_add_program(${name} "${source}")
    target_link_libraries(${name} PRIVATE hashcrbm_io CLI11::CLI11)
  endforeach()
  if(HASHCRBM_INSTALL)
    install(TARGETS hashcrbm_cli)
  endif()
endif()
