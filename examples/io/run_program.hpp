#pragma once

#include <CLI/CLI.hpp>
#include <concepts>
#include <exception>
#include <iostream>

namespace hashcrbm::io {

/// Calls `body`, which defines the arguments, parses them and does the work. Returns the exit code:
/// 1 for bad data, and 2 for bad usage.
template <std::invocable<CLI::App&> Body>
int run_program(const char* name, const char* description, Body body) {
  CLI::App app(description, name);
  try {
    body(app);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return 1;
  }
  if (!std::cout.flush()) {
    std::cerr << name << ": cannot write to standard output\n";
    return 1;
  }
  return 0;
}

}  // namespace hashcrbm::io
