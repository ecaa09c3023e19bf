#pragma once

#include <algorithm>
#include <bit>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/hashing/spectral_hash.hpp>
#include <hashcrbm/store/hamming_ball_store.hpp>
#include <hashcrbm/store/retriever.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {
namespace detail {

/// The width of a code that has a bucket for about every eight rows.
inline int bits_for_rows(std::size_t rows) {
  return std::max(static_cast<int>(std::bit_width(rows)) - 3, 5);
}

}  // namespace detail

/// The paper's support: each training row's label set is stored under the code of its input, and
/// an input's candidates are the distinct sets in the Hamming ball around its own code.
template <Real Scalar, int Bits, Hasher<Scalar, Bits> Hash = SpectralHash<Scalar, Bits>,
          BucketDirectory<Bits> Directory = DefaultDirectory<Bits>>
class HashRetriever {
 public:
  HashRetriever() = default;

  /// For a hasher that has settings of its own.
  HashRetriever(Hash hasher)  // NOLINT(*-explicit-*): lets a model take a hasher directly
      : hasher_(std::move(hasher)) {}

  void fit(const StoredRows<Scalar>& rows, const RetrievalOptions& options) {
    ball_ = {.radius = options.ball.radius,
             .min_candidates = std::max(options.ball.min_candidates, 1)};
    if (Bits == Dynamic && options.hash.code_bits == 0) {
      store_at_own_width(rows, options.hash);
    } else {
      store_rows(rows, options.hash);
    }
  }

  void retrieve(FeatureRow<Scalar> row, IdSet& found) const {
    store_.query(hasher_.encode(row), ball_, found);
  }

  [[nodiscard]] int code_bits() const { return store_.bits(); }
  [[nodiscard]] const Hash& hasher() const { return hasher_; }
  [[nodiscard]] const HammingBallStore<Bits, Directory>& store() const { return store_; }

  [[nodiscard]] bool accepts(Index features, std::size_t sets) const {
    if constexpr (requires { hasher_.features(); }) {
      if (hasher_.features() != features) {
        return false;
      }
    }
    return ball_.min_candidates > 0 && detail::same_ids(store_.ids(), detail::first_ids(sets));
  }

  static void fields(auto& self, Archive auto& archive)
    requires Serializable<Hash>
  {
    archive.expect("retriever", "HashRetriever");
    archive(self.ball_, self.hasher_, self.store_);
  }

 private:
  void store_rows(const StoredRows<Scalar>& rows, HashOptions options) {
    options.code_bits = detail::code_width<Bits>(options.code_bits);
    hasher_.fit(rows.X, options);
    std::vector<Code<Bits>> codes;
    codes.reserve(rows.set_of_row.size());
    for (Index row = 0; row < rows.X.rows(); ++row) {
      codes.push_back(hasher_.encode(rows.X.row(row)));
    }
    store_ = {codes, rows.set_of_row, options.code_bits};
  }

  /// The ball must not grow with the data. So the code starts at `bits_for_rows`, and lengthens for
  /// as long as that thins out a crowded ball.
  void store_at_own_width(const StoredRows<Scalar>& rows, HashOptions options) {
    int& bits = options.code_bits;
    bits = detail::bits_for_rows(rows.set_of_row.size());
    store_rows(rows, options);
    for (double size = ninetieth_percentile_ball(rows.X);
         size > static_cast<double>(ball_.candidate_limit());) {
      bits = std::min(bits + bits / 4, max_code_bits);
      HashRetriever longer(hasher_);
      longer.ball_ = ball_;
      longer.store_rows(rows, options);
      const double before = std::exchange(size, longer.ninetieth_percentile_ball(rows.X));
      if (size > 0.95 * before) {
        return;
      }
      *this = std::move(longer);
    }
  }

  /// Nine in ten of the rows have at most this many label sets within radius 1.
  [[nodiscard]] double ninetieth_percentile_ball(const Features<Scalar>& X) const {
    std::vector<double> sizes(detail::to_size(std::min<Index>(X.rows(), 256)));
    IdSet found;
    for (Index i = 0; double& size : sizes) {
      store_.query(hasher_.encode(X.row(i++ * X.rows() / std::ssize(sizes))), {.radius = 1}, found);
      size = static_cast<double>(found.size());
    }
    return sizes.empty() ? 0 : detail::quantile(sizes, 0.9);
  }

  Ball ball_;
  Hash hasher_;
  HammingBallStore<Bits, Directory> store_;
};

}  // namespace hashcrbm
