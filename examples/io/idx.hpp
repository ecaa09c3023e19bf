#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <hashcrbm/core/types.hpp>
#include <hashcrbm/tables/formats/input_file.hpp>
#include <iterator>
#include <string>

namespace hashcrbm::io {

/// The images of an IDX file, as MNIST's, gzipped or not: one to a row, 1 where a pixel is above ½.
/// They must be 28 by 28. Throws `FileError`.
inline Matrix<std::uint8_t> read_binary_images(const std::filesystem::path& path) {
  InputFile file(path);
  const auto next_number = [&] {  // Big-endian.
    std::uint64_t number = 0;
    for (int i = 0; i < 4; ++i) {
      number = number * 256 + static_cast<std::uint8_t>(file.stream().get());
    }
    return number;
  };
  constexpr std::uint64_t bytes_in_three_dimensions = 0x0803;
  constexpr std::uint64_t side = 28;
  const std::uint64_t magic = next_number();
  const std::uint64_t count = next_number();
  if (magic != bytes_in_three_dimensions || count == 0 || next_number() != side ||
      next_number() != side) {
    throw FileError(path.string() + ": it is not an IDX file of 28 by 28 images");
  }
  const std::string pixels(std::istreambuf_iterator<char>(file.stream()), {});
  if (pixels.size() != count * side * side) {
    throw FileError(path.string() + ": its length is not that of " + std::to_string(count) +
                    " images");
  }
  Matrix<std::uint8_t> images(static_cast<Index>(count), Index{side * side});
  std::ranges::transform(pixels, images.data(),
                         [](char pixel) { return static_cast<std::uint8_t>(pixel) > 127; });
  return images;
}

}  // namespace hashcrbm::io
