// The hashcrbm program. docs/program.md is its manual.

#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <variant>

#include "commands.hpp"
#include "io/file_arguments.hpp"
#include "job.hpp"

namespace {

namespace cli = hashcrbm::cli;

/// Every process of a cluster trains, and the first alone does the rest.
void parse_and_run(int argc, char** argv, hashcrbm::Cluster* cluster) {
  cli::Command parsed = cli::parse_command(argc, argv);
  std::visit(
      [&](auto& command) {
        if constexpr (requires { command.training; }) {
          command.training.options.cluster = cluster;
          cli::run(command);
        } else if (cli::is_first(cluster)) {
          cli::run(command);
        }
      },
      parsed);
  hashcrbm::io::flush_standard_output();
}

}  // namespace

int main(int argc, char** argv) {
  hashcrbm::detail::flag_of_option = cli::flag_of;
  cli::Job job;
  hashcrbm::Cluster* const cluster = job.cluster();
  if (!cli::is_first(cluster)) {
    std::cerr.rdbuf(nullptr);  // The first process says it all, and another's failure too.
  }
#ifdef SIGPIPE
  // A closed pipe or a file-size limit is then a failed write, with a message.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
#endif
  try {
    const auto work = [&] { parse_and_run(argc, argv, cluster); };
    cluster != nullptr ? cluster->together(work) : work();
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
