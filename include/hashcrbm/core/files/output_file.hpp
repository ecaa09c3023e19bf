#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/files/descriptor.hpp>
#include <hashcrbm/core/files/draft.hpp>
#include <ostream>
#include <streambuf>
#include <string>
#include <system_error>
#include <utility>

namespace hashcrbm {

/// A file that appears whole or not at all. What is written goes to a draft with no name, and
/// `commit` syncs that and puts it in place. Without `commit`, even if a signal ends the process,
/// whatever was at the path stays as it was and nothing is left beside it.
///
/// A link is followed, and a read-only file is refused. A device, a pipe and an open descriptor
/// such as /dev/stdout or /dev/fd/3 are written directly, the last at its own offset.
///
/// No signal handler is installed. `commit` defers signals to its own thread while the draft has a
/// name, so only one that another thread takes in that moment can leave the draft behind.
class OutputFile : private std::streambuf {
 public:
  /// Throws `FileError` if the path cannot be written.
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)), file_(open()) {
    if (!file_) {
      fail(errno);
    }
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  [[nodiscard]] std::ostream& stream() { return stream_; }

  /// Throws `FileError` if a write has failed, as on a full disk.
  void check() const {
    if (write_error_ != 0 || !stream_) {
      fail(write_error_ != 0 ? write_error_ : EIO);
    }
  }

  /// Finishes the file, after which nothing more can be written. Throws `FileError`.
  void commit() {
    sync();
    check();
    detail::File file = std::move(file_);
    if (target_.empty()) {
      record(std::fclose(file.release()) == 0);
      check();
    } else if (const std::error_code error = detail::publish_draft(file.get(), target_, mode_)) {
      fail(error.message());
    }
  }

 private:
  /// Follows links one at a time, because the entry of a descriptor is a link too, and the file
  /// behind it must not be replaced.
  detail::File open() {
    namespace fs = std::filesystem;
    constexpr int max_links = 40;
    std::error_code error;
    fs::path place = fs::absolute(path_, error);
    if (error) {
      fail(error.message());
    }
    for (int links = 0; links < max_links; ++links) {
      const fs::path folder = fs::weakly_canonical(place.parent_path(), error);
      const std::string name = place.filename().string();
      if (lists_descriptors(folder) && is_descriptor_number(name)) {
        return open_descriptor_entry(folder, name);
      }
      if (!fs::is_symlink(place, error)) {
        return open_file(place);
      }
      place = place.parent_path() / fs::read_symlink(place, error);
    }
    fail(ELOOP);
  }

  static bool lists_descriptors(const std::filesystem::path& folder) {
    const std::string name = folder.string();
    return name == "/dev/fd" || (name.starts_with("/proc/") && name.ends_with("/fd"));
  }

  static bool is_descriptor_number(const std::string& name) {
    return !name.empty() && name.size() < 10 &&
           name.find_first_not_of("0123456789") == std::string::npos;
  }

  /// Another process's offset cannot be shared, so its file is appended to.
  static detail::File open_descriptor_entry(const std::filesystem::path& folder,
                                            const std::string& number) {
    std::error_code ignored;
    const std::string own = std::filesystem::weakly_canonical("/proc/self", ignored).string() + '/';
    if (folder != "/dev/fd" && !folder.string().starts_with(own)) {
      return detail::writer_for(detail::open_descriptor(folder / number, O_WRONLY | O_APPEND));
    }
    if (number == "1") {
      static_cast<void>(std::fflush(stdout));  // What the program has printed comes first.
    }
    return detail::writer_for(detail::duplicate_descriptor(std::stoi(number)));
  }

  detail::File open_file(const std::filesystem::path& place) {
    using std::filesystem::perms;
    std::error_code ignored;  // Opening the file reports whatever is wrong with the path.
    const auto status = std::filesystem::status(place, ignored);
    if (std::filesystem::is_regular_file(status)) {
      // The bits are read as well, because root may write to any file.
      constexpr perms writable = perms::owner_write | perms::group_write | perms::others_write;
      if ((status.permissions() & writable) == perms::none || !detail::may_write(place)) {
        fail("it is read-only");
      }
      mode_ = static_cast<unsigned>(status.permissions() & perms::all);
    } else if (status.type() != std::filesystem::file_type::not_found) {
      return detail::writer_for(detail::open_descriptor(place, O_WRONLY));
    }
    target_ = place;
    return detail::open_draft(place.parent_path(), mode_);
  }

  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    const auto size = static_cast<std::size_t>(count);
    return record(file_ && (size == 0 || std::fwrite(bytes, 1, size, file_.get()) == size)) ? count
                                                                                            : 0;
  }

  int_type overflow(int_type byte) override {
    const bool written =
        byte == traits_type::eof() || record(file_ && std::fputc(byte, file_.get()) != EOF);
    return written ? traits_type::not_eof(byte) : traits_type::eof();
  }

  int sync() override { return record(file_ && std::fflush(file_.get()) == 0) ? 0 : -1; }

  /// Keeps the cause of the first write that failed.
  bool record(bool succeeded) {
    if (!succeeded && write_error_ == 0) {
      write_error_ = file_ && errno != 0 ? errno : EIO;
    }
    return succeeded;
  }

  [[noreturn]] void fail(int code) const { fail(std::generic_category().message(code)); }

  [[noreturn]] void fail(const std::string& cause) const {
    throw FileError(detail::message("cannot write ", path_.string(), ": ", cause));
  }

  std::filesystem::path path_;
  std::filesystem::path target_;  // Where the draft goes. Empty if the file is written directly.
  unsigned mode_ = 0666;
  int write_error_ = 0;
  detail::File file_;
  std::ostream stream_{this};
};

}  // namespace hashcrbm
