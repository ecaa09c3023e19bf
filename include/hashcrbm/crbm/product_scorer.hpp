#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <hashcrbm/crbm/scorer.hpp>
#include <numbers>
#include <span>
#include <vector>

namespace hashcrbm {

/// The hidden term as one logarithm of a product:
///
///     Σⱼ softplus(aⱼ + cⱼ) − Σⱼ softplus(aⱼ) = log Πⱼ (σ(−aⱼ) + σ(aⱼ)·e^cⱼ)
///
/// The second sum is the same for every candidate. σ(±a) is computed once for an input and e^c is
/// cached for each label set, so a hidden unit costs one multiply-add and one multiply.
///
/// A factor is a weighted mean of 1 and e^cⱼ. No input can make it overflow, and the drive alone
/// bounds the product, which `cache` checks: the units are split among eight lanes, each lane's
/// product must fit a float, and then the product of the lanes fits a double. A label set that
/// fails the check keeps c itself and is scored by softplus, so any weights give exact results.
template <Real Scalar>
class ProductScorer {
 public:
  struct Query {
    Buffer<Scalar> a;
    Buffer<Scalar> on;   ///< σ(a), padded with 0.
    Buffer<Scalar> off;  ///< σ(−a), padded with 1.
    Buffer<double> products;
    Buffer<Scalar> exponents;
  };

  ProductScorer() = default;
  explicit ProductScorer(std::size_t sets) : table_(static_cast<Index>(sets), 0), extreme_(sets) {}

  void set_coupling(const Matrix<Scalar>& coupling) {
    hidden_ = coupling.cols();
    const Index padded = (hidden_ + width - 1) / width * width;
    table_.resize(table_.rows(), padded);
    coupling_.resize(coupling.rows(), padded);
    exp_coupling_.resize(coupling.rows(), padded);
    label_bound_.resize(detail::to_size(coupling.rows()));
    for (Index label = 0; label < coupling.rows(); ++label) {
      const std::span<Scalar> row = detail::row_span(coupling_, label);
      std::fill(std::copy_n(detail::row_span(coupling, label).begin(), hidden_, row.begin()),
                row.end(), Scalar{0});
      exponentiate(row, detail::row_span(exp_coupling_, label));
      label_bound_[detail::to_size(label)] = max_log_product(row);
    }
  }

  void cache(Id id, Ids labels) {
    Scalar bound = 0;
    for (const Id label : labels) {
      bound += label_bound_[label];
    }
    if (bound <= unit_limit) {
      multiply_labels(id, labels);
    } else {
      exponentiate_drive(id, labels);
    }
  }

  void prepare(std::span<const Scalar> a, Query& query) const {
    query.a.assign(a.begin(), a.end());
    query.on.assign(detail::to_size(table_.cols()), 0);
    query.off.assign(query.on.size(), 1);
    for (const bool on : {true, false}) {
      const Lanes sign = on ? 1 : -1;
      detail::map_lanes(
          std::span((on ? query.on : query.off).data(), a.size()),
          [&](Lanes x) { return detail::sigmoid(sign * x); }, a.data());
    }
  }

  void hidden_terms(Query& query, Ids ids, std::span<Scalar> terms) const {
    query.products.resize(ids.size());
    std::size_t i = 0;
    for (; i + 4 <= ids.size(); i += 4) {
      multiply(query, &ids[i], &query.products[i], std::make_index_sequence<4>{});
    }
    for (; i < ids.size(); ++i) {
      multiply(query, &ids[i], &query.products[i], std::make_index_sequence<1>{});
    }
    // A product is m·2ᵉ with m from 1 to 2, so its logarithm needs no more than `Scalar`.
    query.exponents.resize(ids.size());
    for (i = 0; i < ids.size(); ++i) {
      constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
      const auto bits = std::bit_cast<std::uint64_t>(query.products[i]);
      query.exponents[i] = static_cast<Scalar>(static_cast<std::int32_t>(bits >> 52U) - 1023);
      terms[i] = static_cast<Scalar>(std::bit_cast<double>(bits << 12U >> 12U | one));
    }
    detail::map_lanes(
        terms.first(ids.size()),
        [](Lanes m, Lanes e) { return m.log() + e * std::numbers::ln2_v<Scalar>; }, terms.data(),
        query.exponents.data());
    for (i = 0; i < ids.size(); ++i) {
      if (extreme_[ids[i]] != 0) [[unlikely]] {
        terms[i] = extreme_term(query, ids[i]);
      }
    }
  }

  /// σ(a + c) is the share of a factor that its second term makes up.
  void add_gradient(const Query& query, Id id, Scalar weight, std::span<Scalar> by_a,
                    std::span<Scalar> by_c) const {
    const Scalar* const cached = detail::row_span(table_, id).data();
    for (std::size_t j = 0; j < by_a.size(); j += Lanes::size) {
      const std::size_t left = by_a.size() - j;
      Lanes means;
      if (extreme_[id] == 0) [[likely]] {
        const Lanes share = Lanes::load(&query.on[j]) * Lanes::load(cached + j);
        means = weight * (share / (Lanes::load(&query.off[j]) + share));
      } else {
        means = weight * detail::sigmoid(Lanes::load(&query.a[j], left) + Lanes::load(cached + j));
      }
      (Lanes::load(&by_a[j], left) + means).store(&by_a[j], left);
      (Lanes::load(&by_c[j], left) + means).store(&by_c[j], left);
    }
  }

 private:
  static constexpr int lanes = 8;
  static constexpr int width = std::max(detail::simd_width<Scalar>, lanes);
  /// e⁸⁵ fits a float, and its eighth power a double.
  static constexpr Scalar lane_limit = 85;
  /// σ stops at e⁻⁸⁰ in float. Times e⁶⁰, that is still lost in rounding next to 1.
  static constexpr Scalar unit_limit = 60;

  using Lanes = detail::Lanes<Scalar>;
  using Block = Eigen::Array<Scalar, 1, width>;

  static void exponentiate(std::span<const Scalar> c, std::span<Scalar> exp_c) {
    detail::map_lanes(
        exp_c, [](Lanes x) { return x.min(unit_limit).max(-unit_limit).exp(); }, c.data());
  }

  /// How far from 0 the logarithm of any lane's product can get, for the drive `c`.
  static Scalar max_log_product(std::span<const Scalar> c) {
    std::array<Scalar, std::size_t{width}> rise{};
    std::array<Scalar, std::size_t{width}> fall{};
    for (std::size_t j = 0; j < c.size(); j += Lanes::size) {
      const Lanes part = Lanes::load(&c[j]);
      (Lanes::load(&rise[j % width]) + part.max(0)).store(&rise[j % width]);
      (Lanes::load(&fall[j % width]) - part.min(0)).store(&fall[j % width]);
    }
    Scalar furthest = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      // A block wider than the lanes is folded once.
      const auto folded = [&](const auto& sums) {
        return width > lanes ? sums[lane] + sums[(lane + lanes) % width] : sums[lane];
      };
      furthest = std::max({furthest, folded(rise), folded(fall)});
    }
    return furthest;
  }

  /// e^c is the product of the labels' rows of e^W, which spares an exponential for each unit.
  void multiply_labels(Id id, Ids labels) {
    const Index padded = table_.cols();
    const Scalar* const factors = exp_coupling_.data();
    Scalar* const row = table_.data() + id * padded;
    for (Index j = 0; j < padded; j += width) {
      Block product = Block::Ones();
      for (const Id label : labels) {
        product *= Block::Map(factors + label * padded + j);
      }
      Block::Map(row + j) = product;
    }
    extreme_[id] = 0;
  }

  /// For labels whose bounds add up to too much. Their weights mostly cancel, so it checks the sum.
  void exponentiate_drive(Id id, Ids labels) {
    const std::span<Scalar> c = detail::row_span(table_, id);
    detail::sum_rows(coupling_, labels, c);
    const auto is_large = [](Scalar drive) { return std::abs(drive) > unit_limit; };
    extreme_[id] = max_log_product(c) > lane_limit || std::any_of(c.begin(), c.end(), is_large);
    if (extreme_[id] == 0) {
      exponentiate(c, c);
    }
  }

  [[nodiscard]] Scalar extreme_term(const Query& query, Id id) const {
    const auto softplus = [](Scalar x) {
      return std::max(x, Scalar{0}) + std::log1p(std::exp(-std::abs(x)));
    };
    double term = 0;
    for (std::size_t j = 0; const Scalar a : query.a) {
      term += double{softplus(a + detail::row_span(table_, id)[j++])} - softplus(a);
    }
    return static_cast<Scalar>(term);
  }

  /// The products of several candidates in one pass, which loads σ(±a) once for all of them.
  template <std::size_t... K>
  EIGEN_ALWAYS_INLINE void multiply(const Query& query, const Id* ids, double* products,
                                    std::index_sequence<K...> /*candidates*/) const {
    const std::array rows{table_.data() + ids[K] * table_.cols()...};
    std::array<Block, sizeof...(K)> partial;
    (partial[K].setOnes(), ...);
    for (Index j = 0; j < table_.cols(); j += width) {
      const Block on = Block::Map(query.on.data() + j);
      const Block off = Block::Map(query.off.data() + j);
      ((partial[K] *= off + on * Block::Map(rows[K] + j)), ...);
    }
    ((products[K] = across_lanes(partial[K])), ...);
  }

  static EIGEN_ALWAYS_INLINE double across_lanes(const Block& block) {
    Eigen::Array<Scalar, 1, lanes> folded = block.template head<lanes>();
    if constexpr (width > lanes) {
      folded *= block.template tail<lanes>();
    }
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a copy only for double
    const Eigen::Array<double, 1, lanes> wide = folded.template cast<double>();
    return wide.prod();
  }

  Index hidden_ = 0;
  Matrix<Scalar> coupling_;  // Padded with 0 to whole blocks, as the next and the table are.
  Matrix<Scalar> exp_coupling_;
  Buffer<Scalar> label_bound_;         // The `max_log_product` of each label alone.
  Matrix<Scalar> table_;               // e^c for each label set, or c for an extreme one.
  std::vector<std::uint8_t> extreme_;  // Not vector<bool>, whose entries threads cannot share.
};

}  // namespace hashcrbm
