#pragma once

#include <zlib.h>

#include <cerrno>
#include <filesystem>
#include <hashcrbm/core/error.hpp>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace hashcrbm::io {

/// A file to read, gzipped or not: zlib tells which. A failed read throws `FileError`.
class InputFile : private std::streambuf {
 public:
  explicit InputFile(const std::filesystem::path& path)
      : name_(path.string()), file_(gzopen(name_.c_str(), "rb"), &gzclose) {
    if (!file_) {
      throw FileError("cannot read " + name_ + ": " + std::generic_category().message(errno));
    }
    stream_.exceptions(std::ios::badbit);  // Lets the error from `underflow` through.
  }

  [[nodiscard]] std::istream& stream() { return stream_; }

  /// The first bytes. Call it before reading: it consumes nothing.
  std::string_view beginning() {
    sgetc();
    return {gptr(), egptr()};
  }

 private:
  int_type underflow() override {
    const int size = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
    int code = Z_OK;
    const char* const cause = gzerror(file_.get(), &code);  // It starts with the file's name.
    if (code != Z_OK) {
      throw FileError(std::string("cannot read ") + cause);
    }
    setg(buffer_.data(), buffer_.data(), buffer_.data() + size);
    return size == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_.front());
  }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string buffer_ = std::string(std::size_t{1} << 16U, '\0');
  std::istream stream_{this};
};

}  // namespace hashcrbm::io
