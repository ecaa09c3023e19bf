#pragma once

#include <cerrno>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/files/output_file.hpp>
#include <hashcrbm/model/older_files/version_1_layout.hpp>
#include <hashcrbm/model/older_files/version_1_tags.hpp>
#include <istream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace hashcrbm {

/// What `save` and `load` take.
template <class M>
concept SavedModel = Serializable<M> && std::default_initializable<M>;

namespace detail {

/// The CRC-32 of zlib and PNG, sixteen bytes at a step.
EIGEN_DONT_INLINE inline std::uint32_t crc32(std::string_view bytes) {
  constexpr std::size_t step = 16;
  // Entry 256·k + b is the remainder of byte b with k zero bytes after it.
  static const std::vector<std::uint32_t> table = [] {
    std::vector<std::uint32_t> remainders(step * 256);
    for (std::uint32_t i = 0; i < remainders.size(); ++i) {
      remainders[i] = i < 256 ? i : remainders[i - 256];
      for (int bit = 0; bit < 8; ++bit) {
        remainders[i] = (remainders[i] >> 1U) ^ ((remainders[i] & 1U) * 0xEDB88320U);
      }
    }
    return remainders;
  }();
  const std::uint32_t* const remainders = table.data();
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= step; bytes.remove_prefix(step)) {
    crc = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (remainders[(step - 1 - I) * 256 + (static_cast<std::uint8_t>(bytes[I]) ^
                                                 (I < 4 ? crc >> (8 * I % 32) & 0xFFU : 0))] ^
              ...);
    }(std::make_index_sequence<step>{});
  }
  for (const char byte : bytes) {
    crc = remainders[(crc ^ static_cast<std::uint8_t>(byte)) & 0xFFU] ^ (crc >> 8U);
  }
  return ~crc;
}

/// Up to `limit` bytes. Memory grows with what the stream really has.
inline std::string read_at_most(std::istream& in, std::uint64_t limit) {
  std::string bytes;
  while (in && bytes.size() < limit) {
    const std::size_t start = bytes.size();
    const auto wanted = static_cast<std::size_t>(
        std::min<std::uint64_t>(limit - start, 15 * std::uint64_t{start} + (1U << 20U)));
    bytes.resize(start + wanted);
    in.read(&bytes[start], static_cast<std::streamsize>(wanted));
    bytes.resize(start + static_cast<std::size_t>(in.gcount()));
  }
  if (in.bad()) {
    throw FileError("it cannot be read");
  }
  return bytes;
}

/// Puts the header in front of a model's fields.
inline void write_model(std::string_view body, std::ostream& out) {
  ArchiveWriter header;
  header(model_format_version, crc32(body), std::uint64_t{body.size()});
  for (const std::string_view bytes : {model_magic, std::string_view(header.bytes()), body}) {
    out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  }
  out.flush();
}

}  // namespace detail

/// A saved model that has been read and checked against its checksum. Use it to see what a file
/// holds before choosing the type to load it as. Throws `FileError`.
class ModelFile {
 public:
  /// Reads one model, and leaves the stream at its end.
  EIGEN_DONT_INLINE explicit ModelFile(std::istream& in) { read(in); }

  /// Reads a stream that must hold one model and no more. `name` is what messages call it.
  EIGEN_DONT_INLINE ModelFile(std::istream& in, const std::string& name) : place_(name + ": ") {
    read_whole(in);
  }

  EIGEN_DONT_INLINE explicit ModelFile(const std::filesystem::path& path)
      : place_(path.string() + ": ") {
    errno = 0;
    std::ifstream in(path, std::ios::binary);
    if (!in) {
      detail::throw_error<FileError>(
          {"cannot read ", place_, std::generic_category().message(errno)});
    }
    read_whole(in);
  }

  /// The version that the file was saved in, which may be older than `model_format_version`.
  [[nodiscard]] std::uint32_t format_version() const { return version_; }

  /// The name of the model's class, such as `HashCRBM` or `FullCRBM`.
  [[nodiscard]] std::string_view kind() const { return ArchiveReader(body_).upcoming_name(); }

  template <SavedModel Model>
  [[nodiscard]] EIGEN_DONT_INLINE Model load() const {
    Model model;
    naming_the_file([&] {
      ArchiveReader reader(body_, version_, version_ == 1 ? detail::version_1_entries : nullptr);
      reader(model);
      ArchiveReader::require(reader.bytes_left() == 0, "it has more fields than this type");
    });
    return model;
  }

 private:
  HASHCRBM_COLD void read(std::istream& in) {
    if (detail::read_at_most(in, detail::model_magic.size()) != detail::model_magic) {
      throw FileError("it is not a hashcrbm model");
    }
    std::uint32_t checksum = 0;
    std::uint64_t size = 0;
    const std::string header =
        detail::read_at_most(in, sizeof version_ + sizeof checksum + sizeof size);
    ArchiveReader{header}(version_, checksum, size);
    if (version_ < 1 || version_ > model_format_version) {
      detail::throw_error<FileError>({"the model has format version ", version_,
                                      ", and this release of hashcrbm reads versions 1 to ",
                                      model_format_version});
    }
    body_ = detail::read_at_most(in, size);
    ArchiveReader::require(body_.size() == size, "it is cut short");
    ArchiveReader::require(detail::crc32(body_) == checksum, "its checksum is wrong");
  }

  void read_whole(std::istream& in) {
    naming_the_file([&] {
      read(in);
      ArchiveReader::require(in.peek() == std::istream::traits_type::eof(), "bytes follow its end");
    });
  }

  void naming_the_file(auto step) const {
    try {
      step();
    } catch (const InvalidInput& error) {  // A part checked what it read as it would an argument.
      detail::throw_error<FileError>({place_, "the model is damaged: ", error.what()});
    } catch (const FileError& error) {
      detail::throw_error<FileError>({place_, error.what()});
    }
  }

  std::string place_;  // What messages begin with.
  std::uint32_t version_ = 0;
  std::string body_;
};

/// Writes a fitted model to a binary stream.
template <SavedModel Model>
EIGEN_DONT_INLINE void save(const Model& model, std::ostream& out) {
  ArchiveWriter body;
  body(model);
  detail::write_model(body.bytes(), out);
  if (!out) {
    throw FileError("the model could not be written");
  }
}

/// Writes a fitted model to a file. If that fails, what was at `path` stays as it was.
template <SavedModel Model>
EIGEN_DONT_INLINE void save(const Model& model, const std::filesystem::path& path) {
  ArchiveWriter body;
  body(model);
  OutputFile file(path);
  detail::write_model(body.bytes(), file.stream());
  file.commit();
}

/// Reads a model from a binary stream. It predicts bit for bit as the saved one did.
template <SavedModel Model>
Model load(std::istream& in) {
  return ModelFile(in).load<Model>();
}

/// Reads a model from a file. Throws `FileError` if it is damaged or of another type.
template <SavedModel Model>
Model load(const std::filesystem::path& path) {
  return ModelFile(path).load<Model>();
}

}  // namespace hashcrbm
