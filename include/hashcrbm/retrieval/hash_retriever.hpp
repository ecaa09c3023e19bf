#pragma once

#include <algorithm>
#include <bit>
#include <hashcrbm/hashing/spectral_hash.hpp>
#include <hashcrbm/retrieval/retriever.hpp>
#include <hashcrbm/store/hamming_ball_store.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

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

  void fit(const StoredRows<Scalar>& rows, RetrievalOptions options) {
    int& bits = options.hash.code_bits;
    bits = detail::code_width<Bits>(Bits == Dynamic && bits == 0 ? width_for(rows.X.rows()) : bits);
    hasher_.fit(rows.X, options.hash);
    std::vector<Code<Bits>> codes;
    codes.reserve(rows.set_of_row.size());
    for (Index row = 0; row < rows.X.rows(); ++row) {
      codes.push_back(hasher_.encode(rows.X.row(row)));
    }
    store_ = {codes, rows.set_of_row, bits};
    ball_ = {.radius = options.ball.radius,
             .min_candidates = std::max(options.ball.min_candidates, 1)};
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
    return ball_.min_candidates > 0 && std::ranges::equal(store_.ids(), detail::first_ids(sets));
  }

  static void fields(auto& self, Archive auto& archive)
    requires Serializable<Hash>
  {
    archive.expect("retriever", "HashRetriever");
    archive(self.ball_, self.hasher_, self.store_);
  }

 private:
  /// About eight rows to a bucket, so that the ball does not grow with the data.
  static int width_for(Index rows) {
    return std::max(static_cast<int>(std::bit_width(detail::to_size(rows))) - 3, 5);
  }

  Ball ball_;
  Hash hasher_;
  HammingBallStore<Bits, Directory> store_;
};

}  // namespace hashcrbm
