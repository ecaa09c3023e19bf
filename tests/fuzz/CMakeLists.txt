# Built only by the fuzz preset, which sets clang and the sanitizers.
hashcrbm_require_libcsv()
add_executable(fuzz fuzz.cpp ../../examples/io/csv_rows.cpp ../../examples/io/csv_table.cpp)
target_include_directories(fuzz PRIVATE ../../examples)
target_link_libraries(fuzz PRIVATE hashcrbm_program libcsv::libcsv)
target_compile_options(fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
