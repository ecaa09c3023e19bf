#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/features.hpp>
#include <limits>
#include <span>

namespace hashcrbm::detail {

/// Describes an input by its similarity to some training rows, the landmarks:
///
///     kⱼ(u) = exp(−γ ‖u − zⱼ‖₁)
///
/// A model that is linear in these is a kernel machine. With few rows that does better than
/// learning the same non-linearity in hidden units. The distance is a sum over features, as the
/// splits of a forest are, so no one feature dominates it.
template <Real Scalar>
class KernelMap {
 public:
  /// No landmarks.
  KernelMap() = default;

  /// γ is set so that two landmarks at the mean distance have similarity e⁻².
  explicit KernelMap(const Features<Scalar>& landmarks)
      : landmarks_(landmarks.transposed().to_dense()),
        norms_(landmarks.rows()),
        columns_(first_ids(to_size(landmarks.rows()))) {
    for (Index j = 0; j < size(); ++j) {
      norms_(j) = as_array(landmarks.row(j).values).abs().sum();
    }
    RowVector<Scalar> apart(size());
    double total = 0;
    const Index sample = std::min<Index>(size(), 128);
    for (Index j = 0; j < sample; ++j) {
      distances(landmarks.row(j), row_span(apart, 0));
      total += static_cast<double>(apart.mean());
    }
    const double gamma = total > 0 ? 2 * static_cast<double>(sample) / total : 1;
    using Limits = std::numeric_limits<Scalar>;
    gamma_ = static_cast<Scalar>(std::clamp(gamma, double{Limits::min()}, double{Limits::max()}));
  }

  [[nodiscard]] Index inputs() const { return landmarks_.rows(); }
  [[nodiscard]] Index size() const { return landmarks_.cols(); }

  /// Writes k(u), one value for each landmark.
  void similarities(FeatureRow<Scalar> u, std::span<Scalar> k) const {
    distances(u, k);
    // The bound keeps a far input's similarities from being denormal.
    map_lanes(k, [this](Lanes<Scalar> d) { return (-gamma_ * d).max(-30).exp(); }, k.data());
  }

  /// The same as a row of features, whose values are in `room`.
  FeatureRow<Scalar> similarities(FeatureRow<Scalar> u, Buffer<Scalar>& room) const {
    room.resize(columns_.size());
    if (!room.empty()) {
      similarities(u, std::span(room));
    }
    return {columns_, room};
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    archive(self.landmarks_, self.norms_, self.gamma_);
    if constexpr (A::loading) {
      self.columns_ = first_ids(to_size(self.norms_.size()));
    }
    archive.require(
        self.norms_.size() == self.size() && std::isfinite(self.gamma_) && self.gamma_ > 0,
        "the kernel map is inconsistent");
  }

 private:
  void distances(FeatureRow<Scalar> u, std::span<Scalar> apart) const {
    // For a sparse row, it starts from the distance of the zero row and corrects it at each entry.
    if (std::ssize(u.values) == inputs()) {
      std::fill(apart.begin(), apart.end(), Scalar{0});
      u.add_terms(landmarks_, apart,
                  [](Lanes<Scalar> x, Lanes<Scalar> z) { return (z - x).abs(); });
      return;
    }
    std::copy_n(norms_.data(), apart.size(), apart.begin());
    u.add_terms(landmarks_, apart,
                [](Lanes<Scalar> x, Lanes<Scalar> z) { return (z - x).abs() - z.abs(); });
    for (Scalar& sum : apart) {
      sum = std::max(sum, Scalar{0});  // The corrections can round to more than they correct.
    }
  }

  Matrix<Scalar> landmarks_;  // Features × landmarks.
  RowVector<Scalar> norms_;
  std::vector<Id> columns_;  // 0, 1, 2, ... for the landmarks.
  Scalar gamma_ = 1;
};

}  // namespace hashcrbm::detail
