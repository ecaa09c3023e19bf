#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <hashcrbm/calibration/logistic.hpp>
#include <hashcrbm/label_model/tree_trainer.hpp>
#include <hashcrbm/report/fit_report.hpp>
#include <hashcrbm/report/progress.hpp>
#include <hashcrbm/tuning/folds.hpp>
#include <hashcrbm/tuning/policy.hpp>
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

  /// `entries(row)` is the cost of reading a row. All else must outlive it.
  TreeTuner(const TreeTrainer<Scalar>& trainer, const Folds& folds,
            const std::function<std::size_t(Id)>& entries, std::uint64_t seed, ThreadPool& pool,
            ProgressTracker& progress)
      : trainer_(&trainer), folds_(&folds), seed_(seed), pool_(&pool), progress_(&progress) {
    const TreeShape& shape = trainer.shape();
    std::size_t work = 1;
    for (Id node = 0; node < shape.children.size(); ++node) {
      for (const NodeRow& entry : trainer.rows(node)) {
        work += entries(entry.row);
      }
    }
    // Large data is judged on fewer folds, and then on fewer nodes.
    const std::size_t budget = tuning_policy.entries_to_judge_a_setting;
    fold_count_ = std::clamp<std::size_t>(budget / work, 1, folds.count);
    for (std::size_t node = 0; node < shape.children.size(); node += work / budget + 1) {
      nodes_.push_back(static_cast<Id>(node));
    }
  }

  /// `kinds` have the decay to start from. It is the only one tried unless `climbs`.
  Result run(std::span<const Setting> kinds, bool climbs) {
    for (const Setting& kind : kinds) {
      const std::size_t start = trials_.size();
      judge(kind);
      for (const double factor : {1 / tuning_policy.decay_step, tuning_policy.decay_step}) {
        Setting next = kind;
        for (int step = 0; climbs && step < tuning_policy.max_decay_steps; ++step) {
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
  };

  void judge(const Setting& setting) {
    std::vector<Judged> parts(nodes_.size());
    pool_->for_each(nodes_.size(),
                    [&](std::size_t i) { parts[i] = judge_node(nodes_[i], setting); });
    Judged& all = trials_.emplace_back(Judged{setting, {}});
    for (const Judged& part : parts) {
      all.losses.insert(all.losses.end(), part.losses.begin(), part.losses.end());
      all.examples += part.examples;
    }
    const auto tried = static_cast<double>(trials_.size());
    progress_->step(tried / (tried + 5));
  }

  [[nodiscard]] Judged judge_node(Id node, const Setting& setting) const {
    const std::span<const NodeRow> rows = trainer_->rows(node);
    const std::size_t children = trainer_->shape().children[node].size();
    const NodeSolver<Scalar> solver = trainer_->solver(node, setting.inputs);
    std::vector<Scalar> margins(rows.size() * solver.width());
    pool_->for_each(fold_count_, [&](std::size_t fold) {
      const auto weights = solver.solve(
          trainer_->positions(node, [&](Id row) { return folds_->part_of_row[row] != fold; }),
          std::vector<double>(children, std::max(setting.weight_decay, 1e-6)), setting,
          Random(seed_, node));
      for (const Id i :
           trainer_->positions(node, [&](Id row) { return folds_->part_of_row[row] == fold; })) {
        solver.margins(weights, i, std::span(margins).subspan(i * solver.width(), solver.width()));
      }
    });

    Judged judged{setting, {}};
    LogisticRegression<Scalar> pooled(2);
    std::vector each(children, pooled);
    for (const Id i : trainer_->positions(node, [&](Id row) {
           return folds_->is_judged[row] && folds_->part_of_row[row] < fold_count_;
         })) {
      for (std::size_t child = 0; child < children; ++child) {
        if ((rows[i].unknown >> child & 1U) == 0) {
          const std::array<Scalar, 2> terms{margins[i * solver.width() + child], 1};
          pooled.add(terms, (rows[i].on >> child & 1U) != 0, rows[i].weight);
          each[child].add(terms, (rows[i].on >> child & 1U) != 0, rows[i].weight);
          judged.examples += double{rows[i].weight};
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

  [[nodiscard]] Result choose() const {
    const std::size_t classifiers = trials_.front().losses.size();
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t usual = 0; usual < trials_.size(); ++usual) {
      double total = 0;
      for (std::size_t classifier = 0; classifier < classifiers; ++classifier) {
        total += choice(classifier, usual).first;
      }
      best = std::min(best, {total, usual});
    }
    Result result{trainer_->everywhere(trials_[best.second].setting), {}};
    for (const Judged& trial : trials_) {
      result.trials.push_back({.setting = trial.setting,
                               .held_out_score = trial.total() / std::max(trial.examples, 1.0)});
    }
    result.trials[best.second].weight = classifiers == 0 ? 1 : 0;
    for (std::size_t classifier = 0; const Id node : nodes_) {
      for (std::size_t at = result.settings.start(node); at < result.settings.start(node + 1);
           ++at) {
        TrialReport& chosen = result.trials[choice(classifier++, best.second).second];
        result.settings.joined()[at] = chosen.setting;
        chosen.weight += 1 / static_cast<double>(classifiers);
      }
    }
    return result;
  }

  const TreeTrainer<Scalar>* trainer_;
  const Folds* folds_;
  std::uint64_t seed_;
  ThreadPool* pool_;
  ProgressTracker* progress_;
  std::size_t fold_count_ = 1;
  std::vector<Id> nodes_;
  std::vector<Judged> trials_;
};

}  // namespace hashcrbm::detail
