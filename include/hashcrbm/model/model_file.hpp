#pragma once

#include <array>
#include <cerrno>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/files/output_file.hpp>
#include <istream>
#include <string>
#include <string_view>
#include <system_error>

namespace hashcrbm {

/// The version of the model format that `save` writes. It is independent of the library's.
inline constexpr std::uint32_t model_format_version = 1;

/// What `save` and `load` take.
template <class M>
concept SavedModel = Serializable<M> && std::default_initializable<M>;

namespace detail {

inline constexpr std::string_view model_magic = "HashCRBM";

/// The CRC-32 of zlib and PNG.
inline std::uint32_t crc32(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t remainder = byte;
      for (int bit = 0; bit < 8; ++bit) {
        remainder = (remainder >> 1U) ^ ((remainder & 1U) * 0xEDB88320U);
      }
      remainders[byte] = remainder;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc = table[(crc ^ static_cast<std::uint8_t>(byte)) & 0xFFU] ^ (crc >> 8U);
  }
  return ~crc;
}

/// Up to `limit` bytes. Memory grows with what the stream really has.
inline std::string read_at_most(std::istream& in, std::uint64_t limit) {
  std::string bytes;
  while (in && bytes.size() < limit) {
    const std::size_t start = bytes.size();
    const std::size_t wanted = std::min<std::uint64_t>(limit - start, 1U << 20U);
    bytes.resize(start + wanted);
    in.read(&bytes[start], static_cast<std::streamsize>(wanted));
    bytes.resize(start + static_cast<std::size_t>(in.gcount()));
  }
  if (in.bad()) {
    throw FileError("it cannot be read");
  }
  return bytes;
}

/// The bytes after the header, once the header vouches for them.
inline std::string read_model_body(std::istream& in) {
  if (read_at_most(in, model_magic.size()) != model_magic) {
    throw FileError("it is not a hashcrbm model");
  }
  std::uint32_t version = 0;
  std::uint32_t checksum = 0;
  std::uint64_t size = 0;
  const std::string header = read_at_most(in, sizeof version + sizeof checksum + sizeof size);
  ArchiveReader{header}(version, checksum, size);
  if (version != model_format_version) {
    throw FileError(message("the model has format version ", version,
                            ", and this release of hashcrbm reads version ", model_format_version));
  }
  std::string body = read_at_most(in, size);
  ArchiveReader::require(body.size() == size, "it is cut short");
  ArchiveReader::require(crc32(body) == checksum, "its checksum is wrong");
  return body;
}

/// Runs `read(stream)` on a file, and puts the file's name in front of any error.
template <std::invocable<std::istream&> Read>
auto read_model_file(const std::filesystem::path& path, Read read) {
  errno = 0;
  std::ifstream in(path, std::ios::binary);
  if (!in) {
    throw FileError(
        message("cannot read ", path.string(), ": ", std::generic_category().message(errno)));
  }
  try {
    auto result = read(in);
    ArchiveReader::require(in.peek() == std::ifstream::traits_type::eof(), "bytes follow its end");
    return result;
  } catch (const Error& error) {
    throw FileError(message(path.string(), ": ", error.what()));
  }
}

}  // namespace detail

/// Writes a fitted model to a binary stream.
template <SavedModel Model>
void save(const Model& model, std::ostream& out) {
  ArchiveWriter body;
  body(model);
  ArchiveWriter header;
  header(model_format_version, detail::crc32(body.bytes()), std::uint64_t{body.bytes().size()});
  for (const std::string_view bytes :
       {detail::model_magic, std::string_view(header.bytes()), std::string_view(body.bytes())}) {
    out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  }
  if (!out.flush()) {
    throw FileError("the model could not be written");
  }
}

/// Writes a fitted model to a file. If that fails, what was at `path` stays as it was.
template <SavedModel Model>
void save(const Model& model, const std::filesystem::path& path) {
  OutputFile file(path);
  try {
    save(model, file.stream());
  } catch (const FileError&) {
    file.check();  // Its message has the path and the cause.
    throw;
  }
  file.commit();
}

/// Reads a model from a binary stream. It predicts bit for bit as the saved one did.
template <SavedModel Model>
Model load(std::istream& in) {
  const std::string body = detail::read_model_body(in);
  ArchiveReader reader(body);
  Model model;
  try {
    reader(model);
  } catch (const InvalidInput& error) {  // A part checked what it read as it would an argument.
    ArchiveReader::require(false, error.what());
  }
  ArchiveReader::require(reader.bytes_left() == 0, "it has more fields than this type");
  return model;
}

/// Reads a model from a file. Throws `FileError` if it is damaged or of another type.
template <SavedModel Model>
Model load(const std::filesystem::path& path) {
  return detail::read_model_file(path, [](std::istream& in) { return load<Model>(in); });
}

}  // namespace hashcrbm
