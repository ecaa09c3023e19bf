#pragma once

#include <zlib.h>

#include <cerrno>
#include <filesystem>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/files/descriptor.hpp>
#include <istream>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>
#include <system_error>

namespace hashcrbm {

/// A file to read, gzipped or not: its first bytes tell which. It is read once from the start, so
/// it may be a pipe. A failure to open or read it throws `FileError`.
class InputFile : private std::streambuf {
 public:
  explicit InputFile(const std::filesystem::path& path) : path_(path), name_(path.string()) {
    adopt(detail::open_descriptor(path, O_RDONLY));
  }

  /// It is read from its present offset, and stays open.
  static InputFile standard_input() { return {}; }

  /// Empty for standard input.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] std::istream& stream() { return stream_; }

  /// The first bytes, up to 64 KiB. Call it before reading: it consumes nothing.
  std::string_view beginning() {
    sgetc();
    return {gptr(), egptr()};
  }

 private:
  InputFile() : name_("standard input") { adopt(detail::duplicate_descriptor(0)); }

  void adopt(int descriptor) {
    if (descriptor < 0) {
      fail(std::generic_category().message(errno));
    }
    file_.reset(gzdopen(descriptor, "rb"));
    if (!file_) {
      detail::close_descriptor(descriptor);
      fail("there is not enough memory");
    }
    stream_.exceptions(std::ios::badbit);  // Lets the error from `underflow` through.
  }

  int_type underflow() override {
    const int size = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
    int code = Z_OK;
    const std::string_view cause = gzerror(file_.get(), &code);
    if (code != Z_OK) {
      const std::size_t colon = cause.find(": ");  // zlib puts "<fd:3>: " first.
      fail(cause.substr(colon == std::string_view::npos ? 0 : colon + 2));
    }
    setg(buffer_.data(), buffer_.data(), buffer_.data() + size);
    return size == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_.front());
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw FileError(detail::message("cannot read ", name_, ": ", cause));
  }

  std::filesystem::path path_;
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, &gzclose};
  std::string buffer_ = std::string(std::size_t{1} << 16U, '\0');
  std::istream stream_{this};
};

}  // namespace hashcrbm
