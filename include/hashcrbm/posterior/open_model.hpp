#pragma once

#include <cmath>
#include <cstdint>
#include <hashcrbm/label_models/any_label_model.hpp>
#include <hashcrbm/posterior/calibration/calibration.hpp>
#include <hashcrbm/posterior/sets/repeated_inputs.hpp>
#include <hashcrbm/posterior/sets/set_model.hpp>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

/// What the open model has learned. `OpenPosterior` takes an input through it.
template <Real Scalar>
struct OpenModel {
  /// Where stored candidates come from. A user's `Retriever` replaces all the others.
  Retrieval retrieval = Retrieval::both;
  bool has_users_retriever = false;
  bool uses_votes = true;
  Id wanted_candidates = 1;
  Id shortlist_length = 1;

  AnyLabelModel<Scalar> label_model;
  std::optional<NearestRows<Scalar>> nearest;
  Calibration<Scalar> calibration;
  double tail_factor = 0;  ///< Times its frequency, the rate of a label that is off the shortlist.
  std::vector<Id> counts;  ///< Of each label set, among the rows that have no unknown label.
  SetModel<Scalar> set_model;
  RepeatedInputs repeated;

  // What follows from those, and is not saved.
  std::vector<Scalar> log_frequencies;
  BaseRates base;
  std::vector<Scalar> base_log_odds;
  StoredSets<Scalar> stored;
  std::vector<Scalar> rbm_shares;

  [[nodiscard]] bool needs_retriever() const { return has_users_retriever || nearest; }

  void derive(const LabelSets& sets, std::span<const double> frequencies,
              const ScorerType<Scalar>* scorer) {
    derive_labels(frequencies);
    derive_sets(sets, scorer);
  }

  void derive_labels(std::span<const double> frequencies) {
    calibration.index_labels();
    log_frequencies = logarithms(frequencies);
    base = BaseRates(frequencies, tail_factor);
    base_log_odds.clear();
    for (const double rate : base.rates) {
      base_log_odds.push_back(static_cast<Scalar>(std::log(std::max(rate, 1e-30) / (1 - rate))));
    }
  }

  void derive_sets(const LabelSets& sets, const ScorerType<Scalar>* scorer) {
    stored = {sets, counts, log_frequencies};
    rbm_shares = set_model.rbm_shares(sets, scorer);
  }

  static std::vector<Scalar> logarithms(std::span<const double> values) {
    std::vector<Scalar> logs(values.size());
    std::transform(values.begin(), values.end(), logs.begin(),
                   [](double x) { return static_cast<Scalar>(std::log(x)); });
    return logs;
  }

  [[nodiscard]] HASHCRBM_COLD bool accepts(const AnyRetriever<Scalar>& retriever, Index features,
                                           std::size_t labels, std::size_t sets) const {
    return retrieval <= Retrieval::both && tail_factor > 0 && tail_factor < 1e9 &&
           shortlist_length > 0 &&
           (label_model.given || label_model.tree.accepts(features, labels)) &&
           (!nearest || nearest->accepts(retriever, features, sets)) &&
           (!has_users_retriever || retriever.accepts(features, sets)) &&
           calibration.is_consistent() && counts.size() == sets && repeated.sets.all_below(sets);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.sections("OpenModel", [&](auto section) {
      section("retrieval", self.retrieval);
      section("has_users_retriever", self.has_users_retriever);
      section("uses_votes", self.uses_votes);
      section("wanted_candidates", self.wanted_candidates);
      section("shortlist_length", self.shortlist_length);
      section("label_model", self.label_model);
      section("nearest_rows", self.nearest);
      section("calibration", self.calibration);
      section("tail_factor", self.tail_factor);
      section("set_counts", self.counts);
      section("set_model", self.set_model);
      section("repeated_inputs", self.repeated);
    });
  }
};

}  // namespace hashcrbm::detail
