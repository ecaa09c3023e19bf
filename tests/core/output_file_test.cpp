#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <hashcrbm/core/files/output_file.hpp>
#include <random>
#include <set>
#include <sstream>
#include <string>

#include "support/catch.hpp"

namespace output_file_test {

namespace fs = std::filesystem;
using hashcrbm::FileError;
using hashcrbm::OutputFile;
using Names = std::set<std::string>;

std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void replace(const fs::path& path, const std::string& text) {
  OutputFile file(path);
  file.stream() << text;
  file.commit();
}

/// Runs `body` in a process of its own, and returns its status. A `FileError` exits with 1.
int status_of_child(const std::function<void()>& body) {
  const pid_t child = ::fork();
  if (child == 0) {
    static_cast<void>(std::signal(SIGINT, SIG_DFL));  // Catch2 handles these.
    static_cast<void>(std::signal(SIGTERM, SIG_DFL));
    try {
      body();
    } catch (const FileError&) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  return status;
}

/// A folder that holds one file, "old".
struct Folder {
  Folder() {
    REQUIRE(fs::create_directory(folder));
    std::ofstream(old) << "before\n";
  }

  ~Folder() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  [[nodiscard]] Names names() const {
    Names found;
    for (const auto& entry : fs::directory_iterator(folder)) {
      found.insert(entry.path().filename().string());
    }
    return found;
  }

  void check_untouched() const {
    CHECK(names() == Names{"old"});
    CHECK(text_of(old) == "before\n");
  }

  fs::path folder =
      fs::temp_directory_path() / ("hashcrbm-test-" + std::to_string(std::random_device{}()));
  fs::path old = folder / "old";
};

TEST_CASE_METHOD(Folder, "nothing of an output shows until it is committed") {
  const std::string text(200'000, 'x');
  {
    OutputFile dropped(old);
    dropped.stream() << text << std::flush;
    check_untouched();
  }
  check_untouched();
  OutputFile file(old);
  file.stream() << text << 12 << '\n';
  file.commit();
  CHECK(text_of(old) == text + "12\n");
  CHECK(names() == Names{"old"});
  file.stream() << "late";
  CHECK_THROWS_AS(file.commit(), FileError);
}

TEST_CASE_METHOD(Folder, "a replaced file keeps its permissions, and a new one obeys the umask") {
  const mode_t before = ::umask(027);
  fs::permissions(old, fs::perms{0606});
  replace(old, "a");
  replace(folder / "new", "b");
  ::umask(before);
  CHECK(fs::status(old).permissions() == fs::perms{0606});
  CHECK(fs::status(folder / "new").permissions() == fs::perms{0640});
}

TEST_CASE_METHOD(Folder, "a link is followed, and a loop of links is refused") {
  fs::create_symlink("old", folder / "link");
  fs::create_symlink("absent", folder / "dangling");
  fs::create_symlink("loop", folder / "loop");
  replace(folder / "link", "a");
  replace(folder / "dangling", "b");
  CHECK(text_of(old) == "a");
  CHECK(text_of(folder / "absent") == "b");
  CHECK_THROWS_AS(replace(folder / "loop", "c"), FileError);
}

TEST_CASE_METHOD(Folder, "a read-only file is not replaced") {
  fs::permissions(old, fs::perms{0444});
  CHECK_THROWS_WITH(replace(old, "a"), contains("old: it is read-only"));
  check_untouched();
}

TEST_CASE_METHOD(Folder, "an open descriptor is written at its own offset") {
  const std::string entries = GENERATE("/dev/fd/", "/proc/self/fd/", "/proc/thread-self/fd/");
  if (!fs::exists(entries)) {
    return;
  }
  const int descriptor = ::open(old.c_str(), O_WRONLY);
  const std::string number = std::to_string(descriptor);
  fs::create_symlink(entries + number, folder / "link");
  fs::create_directory_symlink(entries, folder / "entries");
  REQUIRE(::write(descriptor, "1", 1) == 1);
  replace(entries + number, "2");
  replace(folder / "link", "3");
  replace(folder / "entries" / number, "4");
  REQUIRE(::write(descriptor, "5", 1) == 1);
  ::close(descriptor);
  CHECK(text_of(old) == "12345e\n");
  CHECK_THROWS_WITH(replace(entries + number, "6"), contains("Bad file descriptor"));
}

TEST_CASE_METHOD(Folder, "a descriptor that is open for reading is refused") {
  const int descriptor = ::open(old.c_str(), O_RDONLY);
  CHECK_THROWS_AS(replace("/dev/fd/" + std::to_string(descriptor), "a"), FileError);
  ::close(descriptor);
  check_untouched();
}

TEST_CASE_METHOD(Folder, "the file behind another process's descriptor is appended to") {
  const int descriptor = ::open(old.c_str(), O_WRONLY);
  const std::string entry =
      "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(descriptor);
  if (fs::exists(entry)) {
    CHECK(status_of_child([&] { replace(entry, "after\n"); }) == 0);
    CHECK(text_of(old) == "before\nafter\n");
  }
  ::close(descriptor);
}

TEST_CASE_METHOD(Folder, "a signal ends the process and leaves no draft") {
  const int number = GENERATE(SIGINT, SIGTERM, SIGKILL);
  const int status = status_of_child([&] {
    OutputFile file(old);
    file.stream() << "half" << std::flush;
    static_cast<void>(std::raise(number));
  });
  REQUIRE(WIFSIGNALED(status));
  CHECK(WTERMSIG(status) == number);
  check_untouched();
}

TEST_CASE_METHOD(Folder, "a signal during a commit leaves a whole file and no draft") {
  for (unsigned round = 0; round < 40; ++round) {
    const pid_t child = ::fork();
    if (child == 0) {
      static_cast<void>(std::signal(SIGTERM, SIG_DFL));
      ::raise(SIGSTOP);
      while (true) {
        replace(old, "before\n");
      }
    }
    int status = 0;
    REQUIRE(::waitpid(child, &status, WUNTRACED) == child);
    ::kill(child, SIGCONT);
    ::usleep(100 * round);  // Any delay must pass. These spread the signal over the steps.
    ::kill(child, SIGTERM);
    REQUIRE(::waitpid(child, &status, 0) == child);
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM));
    check_untouched();
  }
}

TEST_CASE_METHOD(Folder, "a write that fails leaves the file as it was") {
  const int status = status_of_child([&] {
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    const rlimit limit{.rlim_cur = 10, .rlim_max = 10};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    replace(old, std::string(100, 'x'));
  });
  CHECK((WIFEXITED(status) && WEXITSTATUS(status) == 1));
  check_untouched();
}

TEST_CASE_METHOD(Folder, "a rename that fails leaves no draft") {
  OutputFile file(folder / "new");
  fs::create_directory(folder / "new");
  CHECK_THROWS_WITH(file.commit(), contains("cannot write"));
  CHECK(names() == Names{"new", "old"});
}

TEST_CASE_METHOD(Folder, "a draft that cannot be linked is copied into place") {
  const std::string text = std::string(200'000, 'x') + 'y';
  const auto draft = hashcrbm::detail::open_unlinked_draft(folder);
  REQUIRE(std::fputs(text.c_str(), draft.get()) >= 0);
  check_untouched();
  CHECK_FALSE(hashcrbm::detail::publish_draft(draft.get(), old, 0666));
  CHECK(text_of(old) == text);
  CHECK(names() == Names{"old"});
}

}  // namespace output_file_test
