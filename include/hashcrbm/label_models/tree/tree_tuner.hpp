#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/fitting/fit_report.hpp>
#include <hashcrbm/fitting/logistic.hpp>
#include <hashcrbm/fitting/policy.hpp>
#include <hashcrbm/fitting/progress.hpp>
#include <hashcrbm/fitting/split.hpp>
#include <hashcrbm/label_models/tree/tree_trainer.hpp>
#include <numeric>
#include <vector>

namespace hashcrbm::detail {

/// Chooses a setting for each classifier of a label tree.
///
/// Each kind of classifier climbs a ladder of weight decays, up and down from a usual one, for as
/// long as that helps some of them. A setting's loss for a classifier is the log loss of its
/// held-out margins, once a sigmoid is fitted to them. All classifiers share one setting, but for
/// those that are clearly better off with another.
template <Real Scalar>
class TreeTuner {
 public:
  struct Result {
    typename TreeTrainer<Scalar>::Settings settings;
    std::vector<TrialReport> trials;
  };

  /// All must outlive it.
  TreeTuner(const TreeTrainer<Scalar>& trainer, const Folds& folds, std::uint64_t seed,
            Workers& workers, ProgressTracker& progress)
      : trainer_(&trainer), folds_(&folds), seed_(seed), workers_(&workers), progress_(&progress) {
    // Large data is judged on fewer folds, then on fewer nodes, and on a part of a large node.
    const std::size_t nodes = trainer.shape().children.size();
    double whole_fit = 0;
    for (std::size_t node = 0; node < nodes; ++node) {
      whole_fit += trainer.entries(node);
    }
    const double budget = std::max(tuning_policy.entries_to_judge_a_setting,
                                   tuning_policy.share_to_judge_a_setting * whole_fit);
    const auto entries = [&](std::size_t node) {
      return std::min(
          trainer.entries(node),
          nodes > 1 ? std::max(tuning_policy.entries_to_judge_a_setting / 2, budget / 4) : budget);
    };
    double work = 1;
    for (std::size_t node = 0; node < nodes; ++node) {
      work += entries(node);
    }
    fold_count_ = std::clamp<std::size_t>(static_cast<std::size_t>(budget / work), 1, folds.count);
    for (std::size_t node = 0; node < nodes; node += static_cast<std::size_t>(work / budget) + 1) {
      nodes_.push_back(static_cast<Id>(node));
      costs_.push_back(entries(node));
      rows_.push_back(sample_of(node, entries(node) / std::max(trainer.entries(node), 1.0)));
    }
  }

  /// `kinds` have the decay to start from. It is the only one tried unless `climbs`.
  Result run(std::span<const Setting> kinds, bool climbs) {
    for (Setting kind : kinds) {
      const std::size_t start = trials_.size();
      // Selection costs three solves, so it starts from the best decay, and must help to go on.
      if (kind.selects_inputs) {
        kind.weight_decay = trials_[usual_trial()].setting.weight_decay;
      }
      constexpr std::array factors{1 / tuning_policy.decay_step, tuning_policy.decay_step};
      // The first step each way is sure to be tried, so the workers can share all three.
      if (climbs && !kind.selects_inputs) {
        std::array first_steps{kind, kind, kind};
        first_steps[1].weight_decay *= factors[0];
        first_steps[2].weight_decay *= factors[1];
        judge_ahead(first_steps);
      }
      judge(kind);
      if (!climbs || (kind.selects_inputs && !last_one_helps(0))) {
        continue;
      }
      for (const double factor : factors) {
        Setting next = kind;
        for (int step = 0; step < tuning_policy.max_decay_steps; ++step) {
          next.weight_decay *= factor;
          judge(next);
          if (!last_one_helps(start)) {
            break;
          }
        }
      }
    }
    return choose();
  }

 private:
  struct Judged {
    Setting setting;
    std::vector<double> losses;  // Of each child of each of the nodes.
    double examples = 0;

    [[nodiscard]] double total() const {
      return std::accumulate(losses.begin(), losses.end(), 0.0);
    }

    static void fields(auto& self, Archive auto& archive) { archive(self.losses, self.examples); }
  };

  /// About a `share` of the node's rows. If that is not all, a quarter of them are held out, since
  /// a large set holds out too few for its share of them to judge by.
  [[nodiscard]] std::vector<NodeRow> sample_of(std::size_t node, double share) const {
    std::vector<NodeRow> rows = trainer_->shuffled_rows(node);
    const double wanted = share * static_cast<double>(rows.size());
    std::array<double, 2> left{wanted * 3 / 4, wanted / 4};
    std::erase_if(rows, [&](const NodeRow& entry) {
      return share < 1 && left[folds_->part_of_row[entry.row] < fold_count_ ? 1 : 0]-- <= 0;
    });
    return rows;
  }

  void judge_ahead(std::span<const Setting> settings) {
    std::vector<double> costs;
    for (const Setting& setting : settings) {
      costs.insert(costs.end(), costs_.begin(), costs_.end());
      ahead_.push_back({setting, {}});
    }
    const std::size_t nodes = nodes_.size();
    const std::vector<Judged> parts = workers_->map(
        costs, [&](std::size_t i) { return judge_node(i % nodes, settings[i / nodes]); });
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Judged& all = ahead_[ahead_.size() - settings.size() + i / nodes];
      all.losses.insert(all.losses.end(), parts[i].losses.begin(), parts[i].losses.end());
      all.examples += parts[i].examples;
    }
  }

  void judge(const Setting& setting) {
    const auto is_it = [&](const Judged& judged) { return judged.setting == setting; };
    if (std::none_of(ahead_.begin(), ahead_.end(), is_it)) {
      judge_ahead({&setting, 1});
    }
    trials_.push_back(*std::find_if(ahead_.begin(), ahead_.end(), is_it));
    const auto tried = static_cast<double>(trials_.size());
    progress_->step(tried / (tried + 5));
  }

  /// Some held-out rows of a node, and a row of margins for each.
  struct HeldOut {
    std::vector<NodeRow> rows;
    std::vector<Scalar> margins;
  };

  [[nodiscard]] HeldOut hold_out(std::size_t i, std::size_t fold, const Setting& setting) const {
    std::vector<NodeRow> rows;
    HeldOut held_out;
    for (const NodeRow& entry : rows_[i]) {
      if (folds_->part_of_row[entry.row] != fold) {
        rows.push_back(entry);
      } else if (folds_->is_judged[entry.row]) {
        held_out.rows.push_back(entry);
      }
    }
    const std::size_t training = rows.size();
    rows.insert(rows.end(), held_out.rows.begin(), held_out.rows.end());
    const NodeSolver<Scalar> solver = trainer_->solver(nodes_[i], setting.inputs, std::move(rows));
    typename NodeSolver<Scalar>::Solution solution;
    solver.solve(solution, training,
                 std::vector(trainer_->shape().children[nodes_[i]].size(),
                             std::max(setting.weight_decay, trainer_->least_decay)),
                 setting, Random(seed_, nodes_[i]));
    held_out.margins.resize(held_out.rows.size() * solver.width());
    for (std::size_t row = 0; row < held_out.rows.size(); ++row) {
      solver.margins(solution.weights, training + row,
                     std::span(held_out.margins).subspan(row * solver.width(), solver.width()));
    }
    return held_out;
  }

  /// For the node `nodes_[i]`.
  [[nodiscard]] Judged judge_node(std::size_t i, const Setting& setting) const {
    const std::size_t children = trainer_->shape().children[nodes_[i]].size();
    std::vector<HeldOut> folds(fold_count_);
    workers_->for_each(fold_count_,
                       [&](std::size_t fold) { folds[fold] = hold_out(i, fold, setting); });

    Judged judged{setting, {}};
    LogisticRegression<Scalar> pooled(2);
    std::vector each(children, pooled);
    for (const auto& [rows, margins] : folds) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto [id, weight, on, unknown] = rows[row];
        const Scalar* const margin = margins.data() + row * (margins.size() / rows.size());
        for (std::size_t child = 0; child < children; ++child) {
          if ((unknown >> child & 1U) == 0) {
            const std::array<Scalar, 2> terms{margin[child], 1};
            pooled.add(terms, (on >> child & 1U) != 0, weight);
            each[child].add(terms, (on >> child & 1U) != 0, weight);
            judged.examples += double{weight};
          }
        }
      }
    }
    // A child with few rows stays near the sigmoid that suits the whole node.
    std::vector<double> shared{3, 0};
    pooled.fit(std::array<Prior, 2>{{{3, 10, true}, {0, 10}}}, shared);
    for (const LogisticRegression<Scalar>& regression : each) {
      std::vector<double> weights = shared;
      judged.losses.push_back(regression.fit(
          std::array<Prior, 2>{{{shared[0], 0.5 + shared[0] / 3, true}, {shared[1], 1.5}}},
          weights));
    }
    return judged;
  }

  /// What a classifier's loss must fall by, for it to leave the setting that the others have. Among
  /// many classifiers, more would gain by chance.
  [[nodiscard]] double clear_gain(double loss) const {
    return tuning_policy.nats_for_own_setting +
           std::log(static_cast<double>(trials_.front().losses.size())) +
           tuning_policy.share_for_own_setting * loss;
  }

  /// Whether the last trial is the best since `start`, or clearly the best of all for one
  /// classifier in a hundred.
  [[nodiscard]] bool last_one_helps(std::size_t start) const {
    const Judged& last = trials_.back();
    const auto end = trials_.end() - 1;
    std::size_t helped = 0;
    for (std::size_t classifier = 0; classifier < last.losses.size(); ++classifier) {
      const auto is_beaten = [&](const Judged& other) {
        return last.losses[classifier] + clear_gain(other.losses[classifier]) <
               other.losses[classifier];
      };
      helped += static_cast<std::size_t>(std::all_of(trials_.begin(), end, is_beaten));
    }
    const auto is_worse = [&](const Judged& other) {
      return (1 + tuning_policy.min_gain) * last.total() < other.total();
    };
    return 100 * helped > last.losses.size() ||
           std::all_of(trials_.begin() + static_cast<std::ptrdiff_t>(start), end, is_worse);
  }

  /// The trial that a classifier takes, if the usual one is `usual`, and its loss with the price of
  /// leaving that one.
  [[nodiscard]] std::pair<double, std::size_t> choice(std::size_t classifier,
                                                      std::size_t usual) const {
    const double loss = trials_[usual].losses[classifier];
    std::pair best(loss, usual);
    for (std::size_t trial = 0; trial < trials_.size(); ++trial) {
      best = std::min(best, {trials_[trial].losses[classifier] + clear_gain(loss), trial});
    }
    return best;
  }

  /// The trial that is best for all classifiers to share, if each may leave it.
  [[nodiscard]] std::size_t usual_trial() const {
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t usual = 0; usual < trials_.size(); ++usual) {
      double total = 0;
      for (std::size_t classifier = 0; classifier < trials_[usual].losses.size(); ++classifier) {
        total += choice(classifier, usual).first;
      }
      // A heavy decay shrinks rare labels' margins beside the others'. That harms a search through
      // several nodes, and no one classifier's loss shows it.
      if (trainer_->shape().first_leaf > 0) {
        total *= std::pow(std::max(trials_[usual].setting.weight_decay, trainer_->usual_decay),
                          tuning_policy.price_of_decay);
      }
      best = std::min(best, {total, usual});
    }
    return best.second;
  }

  [[nodiscard]] Result choose() const {
    const std::size_t classifiers = trials_.front().losses.size();
    const std::size_t usual = usual_trial();
    Result result{trainer_->everywhere(trials_[usual].setting), {}};
    for (const Judged& trial : trials_) {
      result.trials.push_back({.setting = trial.setting,
                               .held_out_score = trial.total() / std::max(trial.examples, 1.0)});
    }
    result.trials[usual].weight = classifiers == 0 ? 1 : 0;
    for (std::size_t classifier = 0; const Id node : nodes_) {
      for (std::size_t at = result.settings.start(node); at < result.settings.start(node + 1);
           ++at) {
        TrialReport& chosen = result.trials[choice(classifier++, usual).second];
        result.settings.joined()[at] = chosen.setting;
        chosen.weight += 1 / static_cast<double>(classifiers);
      }
    }
    return result;
  }

  const TreeTrainer<Scalar>* trainer_;
  const Folds* folds_;
  std::uint64_t seed_;
  Workers* workers_;
  ProgressTracker* progress_;
  std::size_t fold_count_ = 1;
  std::vector<Id> nodes_;  // Those that are judged. `costs_` and `rows_` have an entry for each.
  std::vector<double> costs_;
  std::vector<std::vector<NodeRow>> rows_;
  std::vector<Judged> ahead_;  // Every setting that is computed, whether or not it is a trial yet.
  std::vector<Judged> trials_;
};

}  // namespace hashcrbm::detail
