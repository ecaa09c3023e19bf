#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

#include "support/catch.hpp"

namespace support {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Options for a run whose accuracy does not matter.
inline const std::string quickly = " --no-tune --max-epochs 3 --hidden-units 4";

inline std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) {
    result += text;
  }
  return result;
}

inline std::string shell_word(const std::filesystem::path& path) {
  std::string word = "'";
  for (const char c : path.string()) {
    word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return word + "'";
}

/// Runs the program in a folder of its own, which goes when the test ends.
class Program {
 public:
  Program() { REQUIRE(std::filesystem::create_directory(folder_)); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  ~Program() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// `arguments` is shell text, and may redirect the output.
  [[nodiscard]] Outcome run(const std::string& arguments) const {
    const std::string command = "cd " + shell_word(folder_) + " && " +
                                shell_word(HASHCRBM_CLI_PATH) + " >stdout 2>stderr " + arguments;
    const int status = std::system(command.c_str());
    REQUIRE(WIFEXITED(status));
    return {.status = WEXITSTATUS(status), .out = read("stdout"), .err = read("stderr")};
  }

  /// The same for a run that must succeed.
  Outcome succeed(const std::string& arguments) const {
    Outcome outcome = run(arguments);
    CAPTURE(arguments, outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome;
  }

  void check_failure(const std::string& arguments, int status, const std::string& cause) const {
    CAPTURE(arguments);
    const Outcome outcome = run(arguments);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, contains(cause));
  }

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_ / name; }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path(name), std::ios::binary).rdbuf();
    return text.str();
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() /
                                  ("hashcrbm-test-" + std::to_string(std::random_device{}()));
};

}  // namespace support
