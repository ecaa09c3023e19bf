#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/label_models/tree/label_tree.hpp>
#include <memory>
#include <utility>

namespace hashcrbm::detail {

/// A user's `LabelModel`, behind an interface that does not depend on its type. It never changes:
/// fitting and loading give a new one.
template <Real Scalar>
class GivenLabelModel {
 public:
  using Pointer = std::shared_ptr<const GivenLabelModel>;

  virtual ~GivenLabelModel() = default;

  [[nodiscard]] virtual Pointer fitted(const LabelledRows<Scalar>& rows) const = 0;
  [[nodiscard]] virtual Pointer loaded(ArchiveReader& archive) const = 0;
  virtual void save(ArchiveWriter& archive) const = 0;
  virtual void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const = 0;
};

template <Real Scalar, LabelModel<Scalar> M>
class GivenLabelModelOf final : public GivenLabelModel<Scalar> {
 public:
  using Pointer = typename GivenLabelModel<Scalar>::Pointer;

  explicit GivenLabelModelOf(M model) : model_(std::move(model)) {}

  [[nodiscard]] Pointer fitted(const LabelledRows<Scalar>& rows) const override {
    auto copy = std::make_shared<GivenLabelModelOf>(model_);
    copy->model_.fit(rows);
    return copy;
  }

  [[nodiscard]] Pointer loaded(ArchiveReader& archive) const override {
    auto copy = std::make_shared<GivenLabelModelOf>(model_);
    archive_if_able(copy->model_, archive);
    return copy;
  }

  void save(ArchiveWriter& archive) const override { archive_if_able(model_, archive); }

  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const override {
    model_.score(row, shortlist);
  }

 private:
  M model_;
};

/// The label tree, or else a user's `LabelModel`.
template <Real Scalar>
struct AnyLabelModel {
  typename GivenLabelModel<Scalar>::Pointer given = nullptr;
  LabelTree<Scalar> tree = {};

  /// Replaces the shortlist's labels with ones that are safe to use, the best first.
  void score(FeatureRow<Scalar> row, std::size_t label_count, Shortlist<Scalar>& shortlist) const {
    shortlist.labels.clear();
    if (!given) {
      tree.score(row, shortlist);
      return;
    }
    given->score(row, shortlist);
    shortlist.ids.clear();
    for (const auto& [label, score, path] : shortlist.labels) {
      require(label < label_count, "the label model lists label ", label, ", but there are ",
              label_count);
      require(std::abs(score) + std::abs(path) < Scalar{1e15F},
              "the label model's scores must be finite and below 1e15, but label ", label, " has ",
              score);
      shortlist.ids.push_back(label);
    }
    std::sort(shortlist.ids.data(), shortlist.ids.data() + shortlist.ids.size());
    require(ascends(shortlist.ids), "the label model lists a label twice");
    keep_best(shortlist, shortlist.labels.size(), [](const auto& entry) { return entry.score; });
    keep_best(shortlist, shortlist.length, [](const auto& entry) { return entry.path; });
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    if (!self.given) {
      archive(self.tree);
    } else if constexpr (A::loading) {
      self.given = self.given->loaded(archive);
    } else {
      self.given->save(archive);
    }
  }
};

}  // namespace hashcrbm::detail
