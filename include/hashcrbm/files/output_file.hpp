#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <hashcrbm/core/error.hpp>
#include <random>
#include <string>
#include <system_error>
#include <utility>

namespace hashcrbm {

/// A file that appears whole or not at all. It is written under another name in the same folder,
/// and `commit` renames it. Without `commit`, whatever was at the path stays as it was.
///
/// A link is followed. A device or a pipe cannot be replaced, and is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code ignored;  // Opening the file reports whatever is wrong with the path.
    const auto status = std::filesystem::status(path_, ignored);
    if (!std::filesystem::exists(status) || std::filesystem::is_regular_file(status)) {
      target_ = path_;
      for (int links = 0; links < 40 && std::filesystem::is_symlink(target_, ignored); ++links) {
        target_ = target_.parent_path() / std::filesystem::read_symlink(target_, ignored);
      }
      draft_ = target_.parent_path() / (".hashcrbm-" + std::to_string(std::random_device{}()));
    }
    errno = 0;
    stream_.open(draft_.empty() ? path_ : draft_, std::ios::binary);
    check();
    if (std::filesystem::is_regular_file(status)) {
      std::filesystem::permissions(draft_, status.permissions(), ignored);
    }
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() {
    stream_.close();
    std::error_code ignored;
    std::filesystem::remove(draft_, ignored);
  }

  [[nodiscard]] std::ostream& stream() { return stream_; }

  /// Throws `FileError` if a write has failed, as on a full disk.
  void check() const {
    if (!stream_) {
      fail(std::error_code(errno != 0 ? errno : EIO, std::generic_category()));
    }
  }

  void commit() {
    stream_.close();
    check();
    if (!draft_.empty()) {
      std::error_code error;
      std::filesystem::rename(draft_, target_, error);
      if (error) {
        fail(error);
      }
      draft_.clear();
    }
  }

 private:
  [[noreturn]] void fail(std::error_code error) const {
    throw FileError(detail::message("cannot write ", path_.string(), ": ", error.message()));
  }

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::ofstream stream_;
};

}  // namespace hashcrbm
