#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <hashcrbm/label_models/tree/shared_choice.hpp>
#include <hashcrbm/label_models/tree/tree_validation.hpp>
#include <optional>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// What the user has said about a label tree. They are those of `Options`.
struct TreeOptions {
  bool tune = true;
  std::optional<double> dropout = {};
  std::optional<double> weight_decay = {};
};

/// Chooses a regulariser for each classifier of a label tree, and then trains the trees of the
/// folds.
///
/// It tries weight decays down and up from a usual one, for as long as that lowers the validation
/// loss. On the features it then does the same with selection. `SharedChoice` picks among them.
template <Real Scalar>
class TreeTuner {
 public:
  TreeTuner(std::span<const LabelledRows<Scalar>> folds, const TreeOptions& options,
            const TreeInputs<Scalar>& inputs = {})
      : trainer_(folds, options.dropout.value_or(0), inputs),
        base_{.inputs = inputs.X != nullptr ? Inputs::kernel : Inputs::features,
              .dropout = options.dropout.value_or(0)} {
    const bool holds_out = !folds.front().held_out.empty();
    const Regulariser start{options.weight_decay.value_or(holds_out ? Regulariser::usual_decay
                                                                    : decay_without_validation)};
    const bool varies_decay = !options.weight_decay;
    const bool may_select = inputs.X == nullptr;
    of_label_.assign(to_size(folds.back().Y.cols()) + 1, start);
    if (!options.tune || !holds_out || !(varies_decay || may_select)) {
      trials_ = {{.setting = setting_of(start), .weight = 1}};
      return;
    }
    const TreeValidation<Scalar> validation(trainer_, base_.dropout);
    search(validation, start, varies_decay);
    if (may_select) {
      search_with_selection(validation, varies_decay);
    }
    choose(validation.classifiers(), varies_decay);
  }

  [[nodiscard]] const std::vector<TrialReport>& trials() const { return trials_; }
  [[nodiscard]] std::vector<LinearTree<Scalar>> fit() const { return trainer_.train(of_label_); }

 private:
  using Losses = typename TreeValidation<Scalar>::Losses;

  /// Where nothing can be held out, the model should at least reproduce its few rows.
  static constexpr double decay_without_validation = 0.1;
  static constexpr double decay_step = 3;
  static constexpr std::array factors{1 / decay_step, decay_step};
  static constexpr int max_steps = 5;
  /// A step that lowers the total loss by less than a nat and this share of it is the last.
  static constexpr double min_gain = 1e-3;
  static constexpr double min_gain_with_selection = 0.01;
  static constexpr double nearly_as_good = 0.02;
  /// A rare label has too few held-out rows to show that it cannot be predicted.
  static constexpr double min_nats_to_show_noise = 20;
  /// Under this decay the solver settles in a few epochs, so such a label's scores are nearly
  /// constant.
  static constexpr double decay_for_noise = 50;
  /// In a tree of several nodes, a decay has costs that no one classifier's loss shows. A heavy one
  /// shrinks rare labels' margins beside the others', which harms the search, and a light one keeps
  /// more weights. So each step from the usual decay must gain a third of a per cent. In a tree of
  /// one node, a near tie goes to the stronger decay, which trains faster.
  static constexpr double cost_of_a_step = 0.0033;

  [[nodiscard]] Setting setting_of(Regulariser regulariser) const {
    Setting setting = base_;
    setting.weight_decay = regulariser.weight_decay;
    setting.selects_inputs = regulariser.selects_inputs;
    return setting;
  }

  /// The first step each way is sure to be tried, so the workers share all three trials.
  void search(const TreeValidation<Scalar>& validation, Regulariser start, bool varies_decay) {
    const std::array<Regulariser, 3> firsts{
        {start, {start.weight_decay * factors[0]}, {start.weight_decay * factors[1]}}};
    const std::vector<Losses> measured =
        validation.measure(std::span(firsts).first(varies_decay ? 3 : 1));
    for (std::size_t i = 0; i < measured.size(); ++i) {
      record(firsts[i], measured[i]);
      if (i > 0 && last_helps(0)) {
        continue_from(validation, firsts[i], factors[i - 1], 0);
      }
    }
  }

  /// Selection costs three solves, so it goes on only if it helps where it starts. It tends to need
  /// more decay than a plain fit, and starts from the strongest that was nearly the best.
  void search_with_selection(const TreeValidation<Scalar>& validation, bool varies_decay) {
    const std::size_t first = tried_.size();
    const std::size_t best = choice_.shared();
    Regulariser start{tried_[best].weight_decay, true};
    for (std::size_t i = 0; i < first; ++i) {
      if (tried_[i].weight_decay <= Regulariser::usual_decay &&
          choice_.total(i) < choice_.total(best) + nearly_as_good * predictable_loss(best)) {
        start.weight_decay = std::max(start.weight_decay, tried_[i].weight_decay);
      }
    }
    bool helps = try_one(validation, start, 0);
    if (!helps && varies_decay && !is_all_text(trainer_.folds().back().blocks)) {
      // Noisy labels need far more, and a table's trials are cheap.
      start.weight_decay = tried_[best].weight_decay * decay_step * decay_step;
      helps = try_one(validation, start, 0);
    }
    if (helps && varies_decay) {
      for (const double factor : factors) {
        continue_from(validation, start, factor, first);
      }
    }
  }

  /// Multiplies the decay by `factor` for as long as that helps. See `last_helps` for `first`.
  void continue_from(const TreeValidation<Scalar>& validation, Regulariser next, double factor,
                     std::size_t first) {
    for (int step = 0; step < max_steps; ++step) {
      next.weight_decay *= factor;
      if (!try_one(validation, next, first)) {
        return;
      }
    }
  }

  /// Returns whether it helps.
  bool try_one(const TreeValidation<Scalar>& validation, Regulariser regulariser,
               std::size_t first) {
    record(regulariser, validation.measure({&regulariser, 1}).front());
    return last_helps(first);
  }

  void record(Regulariser regulariser, const Losses& losses) {
    const bool has_levels = trainer_.layout(0).shape.first_leaf > 0;
    // Among many inputs, one goes with a label by chance, and does so in every fold.
    const double penalty = regulariser.selects_inputs
                               ? std::log1p(static_cast<double>(trainer_.folds().back().X.cols()))
                               : 0;
    const double steps =
        std::log(regulariser.solver_decay() / Regulariser::usual_decay) / std::log(decay_step);
    choice_.add({losses.of_classifier,
                 has_levels ? 1 + cost_of_a_step * std::abs(steps) : 1 - min_gain * steps,
                 penalty});
    trials_.push_back(
        {.setting = setting_of(regulariser),
         .held_out_score = choice_.total(tried_.size()) / std::max(losses.examples, 1.0)});
    tried_.push_back(regulariser);
    of_frequency_ = losses.of_frequency;
    const auto count = static_cast<double>(tried_.size());
    trainer_.folds().back().report(count / (count + 5));
  }

  /// Whether a classifier with this loss does no better than its frequency would.
  [[nodiscard]] bool is_noise(std::size_t classifier, double loss) const {
    return of_frequency_[classifier] > min_nats_to_show_noise &&
           loss > of_frequency_[classifier] - min_gain_in_nats;
  }

  /// A trial's total loss without those classifiers, which would hide the others' gains.
  [[nodiscard]] double predictable_loss(std::size_t trial) const {
    double total = 0;
    for (std::size_t i = 0; const double loss : choice_.losses(trial)) {
      total += is_noise(i++, loss) ? 0 : loss;
    }
    return total;
  }

  /// Whether the last trial is the best since `first`, or clearly the best of all for more than one
  /// classifier in a hundred.
  [[nodiscard]] bool last_helps(std::size_t first) const {
    const std::size_t last = tried_.size() - 1;
    const double gain =
        (tried_[last].selects_inputs ? min_gain_with_selection : min_gain) * predictable_loss(last);
    bool is_best = true;
    for (std::size_t other = first; other < last; ++other) {
      is_best = is_best && choice_.total(last) + gain + 1 < choice_.total(other);
    }
    return is_best || 100 * choice_.labels_for_last() > choice_.labels();
  }

  void choose(Ids classifiers, bool varies_decay) {
    const std::size_t shared = choice_.shared();
    std::fill(of_label_.begin(), of_label_.end(), tried_[shared]);
    trials_[shared].weight = classifiers.empty() ? 1 : 0;
    for (std::size_t i = 0; i < classifiers.size(); ++i) {
      auto [loss, chosen] = choice_.choice(i, shared);
      // Under a light decay, a label that the inputs say nothing of would get scores of pure noise.
      if (varies_decay && tried_[chosen].weight_decay < Regulariser::usual_decay &&
          is_noise(i, loss)) {
        chosen = choice_.size();
        tried_.resize(chosen + 1, {decay_for_noise});
        trials_.resize(chosen + 1, {.setting = setting_of(tried_.back())});
      }
      of_label_[classifiers[i]] = tried_[chosen];
      trials_[chosen].weight += 1 / static_cast<double>(classifiers.size());
    }
  }

  TreeTrainer<Scalar> trainer_;
  Setting base_;
  std::vector<Regulariser> tried_;
  SharedChoice choice_;
  std::vector<double> of_frequency_;
  std::vector<Regulariser> of_label_;
  std::vector<TrialReport> trials_;
};

}  // namespace hashcrbm::detail
