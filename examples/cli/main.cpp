// The hashcrbm program. docs/program.md is its manual.

#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <variant>

#include "commands.hpp"
#include "io/file_arguments.hpp"

int main(int argc, char** argv) {
  namespace cli = hashcrbm::cli;
#ifdef SIGPIPE
  // A closed pipe or a file-size limit is then a failed write, with a message.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
#endif
  try {
    std::visit([](const auto& command) { cli::run(command); }, cli::parse_command(argc, argv));
    hashcrbm::io::flush_standard_output();
    return 0;
  } catch (const cli::UsageError& error) {
    std::cerr << "hashcrbm: " << error.what() << "\nRun with --help for the usage.\n";
    return 2;
  } catch (const std::bad_alloc&) {
    std::cerr << "hashcrbm: there is not enough memory\n";
    return 1;
  } catch (const std::exception& error) {
    std::cerr << "hashcrbm: " << error.what() << '\n';
    return 1;
  }
}
