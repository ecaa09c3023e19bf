hashcrbm_require_benchmark()

# Each bench_NAME.cpp is a program bench_NAME.
file(GLOB benchmarks CONFIGURE_DEPENDS bench_*.cpp)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  hashcrbm_add_program(${name} "${source}")
  target_link_libraries(${name} PRIVATE benchmark::benchmark_main)
endforeach()
