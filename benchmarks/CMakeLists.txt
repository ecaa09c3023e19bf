hashcrbm_require_benchmark()

# Builds every program that the scripts in this folder run.
add_custom_target(bench_all)
foreach(program IN ITEMS hashcrbm_cli hashcrbm_cli_on_mpi)
  if(TARGET ${program})
    add_dependencies(bench_all ${program})
  endif()
endforeach()

# Each bench_NAME.cpp is a program bench_NAME.
file(GLOB benchmarks CONFIGURE_DEPENDS bench_*.cpp)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  hashcrbm_add_program(${name} "${source}")
  target_link_libraries(${name} PRIVATE benchmark::benchmark_main)
  add_dependencies(bench_all ${name})
endforeach()

# The kernel under other instruction sets.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT MSVC)
  set(names avx2 sse2)
  set(architectures x86-64-v3 x86-64)
  foreach(name architecture IN ZIP_LISTS names architectures)
    add_executable(bench_score_${name} EXCLUDE_FROM_ALL bench_score.cpp)
    target_link_libraries(bench_score_${name} PRIVATE hashcrbm::hashcrbm benchmark::benchmark_main)
    target_compile_options(bench_score_${name} PRIVATE -march=${architecture})
    set_target_properties(bench_score_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
endif()

hashcrbm_require_zlib()
target_include_directories(bench_real_data PRIVATE ../examples)
target_link_libraries(bench_real_data PRIVATE ZLIB::ZLIB)

# FAISS is an optional peer (Debian: libfaiss-dev).
find_package(OpenMP QUIET)
find_package(faiss CONFIG QUIET)
if(faiss_FOUND AND OpenMP_CXX_FOUND)
  target_compile_definitions(bench_ball PRIVATE HASHCRBM_HAS_FAISS EIGEN_DONT_PARALLELIZE)
  target_link_libraries(bench_ball PRIVATE faiss OpenMP::OpenMP_CXX)
endif()
