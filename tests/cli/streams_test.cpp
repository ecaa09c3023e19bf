#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "cli/program.hpp"
#include "support/catch.hpp"

namespace streams_test {

namespace fs = std::filesystem;
using support::quickly;
using support::repeated;

/// Has the data "d", the model "m" that was trained on it, and that model's predictions.
struct Trained : support::Program {
  Trained() {
    write("d", "x,a,b\n" + rows);
    succeed("train d -o m" + options);
    predictions = succeed("predict m d").out;
  }

  const std::string rows = repeated("1.5,1,0\n-2,0,1\n3,1,1\n", 5);
  const std::string options = " --labels last:2" + quickly;
  std::string predictions;
};

TEST_CASE_METHOD(Trained, "an output that is an open descriptor adds to its log") {
  fs::create_symlink("/dev/stdout", path("link"));
  for (const std::string output :
       {"/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/5 5>>log", "link >>log", "- >>log"}) {
    CAPTURE(output);
    write("log", "earlier\n");
    succeed("predict m d -o " + output);
    CHECK(read("log") == "earlier\n" + predictions);
  }
}

TEST_CASE_METHOD(Trained, "a dash is standard input or output in every command") {
  write(".xml", "<labels><label name='a'/></labels>");
  CHECK((succeed("train - -o - <d" + options).out == read("m")));
  CHECK(succeed("predict - d <m").out == predictions);
  CHECK(succeed("predict m - <d").out == predictions);
  CHECK(succeed("evaluate - d <m").out == succeed("evaluate m d").out);
  CHECK(succeed("evaluate m - <d").out == succeed("evaluate m d").out);
  CHECK(succeed("cv - <d" + options).out == succeed("cv d" + options).out);
  CHECK(succeed("info - <m").out == succeed("info m").out);
  CHECK(succeed("info - --labels a <d").out == succeed("info d --labels a").out);
  check_failure("info - <d", 2, "standard input does not say which columns are labels");
  CHECK_FALSE(fs::exists(path("-")));
}

TEST_CASE_METHOD(Trained, "a model and gzipped data may come through a pipe") {
  const std::string program = support::shell_word(HASHCRBM_CLI_PATH);
  succeed("--version && cat m | " + program + " info - >facts && gzip <d | " + program +
          " predict m - -o p");
  CHECK(read("facts") == succeed("info m").out);
  CHECK(read("p") == predictions);
}

TEST_CASE_METHOD(Trained, "faults of the standard streams are named") {
  write("long", read("m") + '\n');
  check_failure("predict - - <m", 2, "cannot both be standard input");
  check_failure("evaluate - - <m", 2, "cannot both be standard input");
  check_failure("predict - d <d", 1, "standard input: it is not a hashcrbm model");
  check_failure("predict - d <long", 1, "bytes follow its end");
  check_failure("predict m - </dev/null", 1, "standard input: it is empty");
  check_failure("predict m - <&-", 1, "cannot read standard input");
  check_failure("train d -o - >&-" + options, 1, "cannot write to standard output");
  check_failure("predict m - -o d <d", 2, "would replace");
  check_failure("predict m d >>d", 2, "would replace");
  CHECK(read("d") == "x,a,b\n" + rows);
}

TEST_CASE_METHOD(Trained, "a read-only output is refused before the data is read") {
  const std::string model = read("m");
  fs::permissions(path("m"), fs::perms{0444});
  check_failure("train absent -o m" + options, 1, "cannot write m: it is read-only");
  CHECK((read("m") == model));
}

TEST_CASE_METHOD(Trained, "an interrupted predict dies by the signal and leaves no draft") {
  const int number = GENERATE(SIGINT, SIGTERM);
  REQUIRE(::mkfifo(path("pipe").c_str(), S_IRWXU) == 0);
  fs::create_directory(path("out"));
  write("out/p", "earlier\n");
  const pid_t child = ::fork();
  if (child == 0) {
    static_cast<void>(std::signal(number, SIG_DFL));
    ::execl(HASHCRBM_CLI_PATH, "hashcrbm", "predict", path("m").c_str(), path("pipe").c_str(), "-o",
            path("out/p").c_str(), nullptr);
    ::_exit(127);
  }
  // This is more than the pipe and the reader hold, so some predictions have been written.
  std::ofstream data(path("pipe"));
  data << "x,a,b\n" << repeated(rows, 3000) << std::flush;
  ::kill(child, number);
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == number));
  CHECK(read("out/p") == "earlier\n");
  CHECK(std::distance(fs::directory_iterator(path("out")), {}) == 1);
}

}  // namespace streams_test
