# Built only by the fuzz preset, which sets clang and the sanitizers.
add_executable(fuzz fuzz.cpp)
target_link_libraries(fuzz PRIVATE hashcrbm_program hashcrbm::files)
target_compile_options(fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
