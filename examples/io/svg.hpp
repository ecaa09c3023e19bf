#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <hashcrbm/core/files/output_file.hpp>
#include <hashcrbm/core/types.hpp>
#include <iomanip>
#include <string>
#include <vector>

#include "text.hpp"

namespace hashcrbm::io {

/// A picture that any browser opens: captions, black-and-white images and line plots.
class Svg {
 public:
  struct Curve {
    std::string name;
    std::vector<double> y;  ///< At x = 1, 2, ...
  };

  Svg(double width, double height) {
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", width, R"(" height=")", height,
        R"(" font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>)");
  }

  void text(double x, double y, std::string_view words, std::string_view colour = "black",
            std::string_view anchor = "start") {
    add(R"(<text x=")", x, R"(" y=")", y, R"(" fill=")", colour, R"(" text-anchor=")", anchor,
        R"(">)", markup_text(words), "</text>");
  }

  /// Draws the first `count` rows of `images` side by side. A row is a square of pixels, which are
  /// black above ½.
  template <DenseMatrix M>
  void images(double x, double y, double size, const M& images, Index count) {
    const Index side = std::lround(std::sqrt(images.cols()));
    for (Index i = 0; i < std::min(count, images.rows()); ++i) {
      std::string path;
      for (Index pixel = 0; pixel < images.cols(); ++pixel) {
        path += 2 * images(i, pixel) > 1
                    ? concatenate('M', pixel % side, ' ', pixel / side, "h1v1h-1z")
                    : "";
      }
      add(R"(<g transform="translate()", x + static_cast<double>(i) * (size + 8), ' ', y,
          ") scale(", size / static_cast<double>(side), R"x()"><rect width=")x", side,
          R"(" height=")", side, R"(" fill="#e8e8e8"/><path shape-rendering="crispEdges" d=")",
          path, R"("/></g>)");
    }
  }

  /// Draws `curves` in a frame, with their names above it and the axes' ends beside it.
  void plot(double x, double y, double width, double height, const std::vector<Curve>& curves,
            std::string_view x_title) {
    constexpr std::array colours{"#222222", "#d55e00", "#0072b2"};
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const Curve& curve : curves) {
      low = std::min(low, std::ranges::min(curve.y));
      high = std::max(high, std::ranges::max(curve.y));
    }
    const auto count = static_cast<double>(curves.front().y.size());
    add(R"(<rect x=")", x, R"(" y=")", y, R"(" width=")", width, R"(" height=")", height,
        R"(" fill="none" stroke="#bbb"/>)");
    for (std::size_t i = 0; i < curves.size(); ++i) {
      std::string points;
      for (double at = 0; const double value : curves[i].y) {
        points += concatenate(
            x + width * at++ / std::max(count - 1, 1.0), ',',
            y + height * (0.97 - 0.94 * (value - low) / std::max(high - low, 1e-9)), ' ');
      }
      const char* const colour = colours[i % colours.size()];
      add(R"(<polyline fill="none" stroke-width="1.5" stroke=")", colour, R"(" points=")", points,
          R"("/>)");
      text(x + 190 * static_cast<double>(i), y - 6, curves[i].name, colour);
    }
    text(x - 5, y + 0.03 * height + 5, concatenate(std::setprecision(4), high), "black", "end");
    text(x - 5, y + 0.97 * height + 5, concatenate(std::setprecision(4), low), "black", "end");
    text(x + width, y + height + 15, concatenate(x_title, ", 1 to ", count), "black", "end");
  }

  void save(const std::filesystem::path& path) const {
    OutputFile file(path);
    file.stream() << content_ << "</svg>\n";
    file.commit();
  }

 private:
  template <Streamable... Parts>
  void add(const Parts&... parts) {
    content_ += concatenate(parts..., '\n');
  }

  std::string content_;
};

}  // namespace hashcrbm::io
