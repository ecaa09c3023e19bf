#pragma once

#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/cluster.hpp>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/fitting/setting.hpp>
#include <hashcrbm/fitting/shared_options.hpp>
#include <hashcrbm/store/retriever.hpp>
#include <optional>
#include <string>

namespace hashcrbm {

/// How a `HashCRBM` is fitted. `fit` chooses what is left empty. `for_each`, below, says what each
/// field does and when to change it.
struct Options {
  int code_bits = 0;
  int radius = 1;
  std::optional<int> min_candidates = std::nullopt;
  Ranges ranges = Ranges::robust;
  bool scale_features = true;

  bool tune = true;
  std::optional<int> folds = std::nullopt;
  bool blend = true;
  std::optional<Inputs> inputs = std::nullopt;
  std::optional<double> smoothing = std::nullopt;

  int hidden_units = 32;
  Descent descent = Descent::adaptive;
  std::optional<double> learning_rate = std::nullopt;
  std::optional<double> dropout = std::nullopt;
  std::optional<double> weight_decay = std::nullopt;
  std::optional<int> batch_size = std::nullopt;
  int max_epochs = 200;
  bool early_stopping = true;

  std::uint64_t seed = 0;
  int threads = 0;
  Retrieval retriever = Retrieval::both;
  bool open = true;
  std::optional<double> precision = std::nullopt;
  /// Other processes that make the same call to `fit`, and share its work. It must outlive the
  /// fits.
  Cluster* cluster = nullptr;

  /// Calls `visit(info, field)` for each field but `cluster`.
  static void for_each(auto& self, OptionVisitor auto visit) {
    visit(
        {"open", "Predict new label sets too. Off, it is the paper's closed model of stored sets"},
        self.open);
    visit({"precision",
           "Set thresholds so that this share of each label's predictions is right, such as 0.9, "
           "and make them the model's own decision"},
          self.precision);
    visit({"retriever", "Where stored candidate sets come from"}, self.retriever);
    visit({"code_bits", "The width of the hash code, or 0 to choose it", 0, max_code_bits},
          self.code_bits);
    visit({"radius", "Bit flips that are always within the Hamming ball", 0, max_code_bits},
          self.radius);
    visit({"min_candidates",
           "About how many stored sets are scored for a row: more for recall, fewer for speed. "
           "Unset, 32, or all of up to 256; in a closed model, 512 or 256",
           0, INT32_MAX},
          self.min_candidates);
    visit({"ranges", "How the hash measures each axis. Keep it robust if there are outliers"},
          self.ranges);
    visit({"tune", "Choose among settings. Off, it is a single plain fit"}, self.tune);
    visit({"folds",
           "How many parts of the rows are held out in turn. Fewer train faster. They calibrate an "
           "open model, and a closed one averages their models",
           1, 100},
          self.folds);
    visit({"blend", "Count the votes of the nearest training rows"}, self.blend);
    visit({"inputs", "Use only one label model: the linear tree, the kernel or the boosted tables"},
          self.inputs);
    visit({"smoothing", "Keeps probabilities off 0 and 1. The open model needs none", 0, 0.5},
          self.smoothing);
    visit({"descent", "The RBM's optimiser. The paper's is sgd"}, self.descent);
    detail::for_each_shared_option(self, visit);
  }

  /// Calls `visit(name, member pointer, what it needs)` for each option that the others leave with
  /// no effect, whether or not it is set.
  void for_each_idle(std::invocable<const char*, int Options::*, std::string> auto visit) const {
    const auto needs = [&](bool is_met, const char* name, auto member, const std::string& need) {
      is_met ? void() : visit(name, member, need);
    };
    const std::string open_model = "the open model";
    const std::string a_hash = detail::option_name("retriever") + " hash or both";
    const bool hashes = retriever == Retrieval::hash || retriever == Retrieval::both;
    needs(hashes, "code_bits", &Options::code_bits, a_hash);
    needs(hashes, "radius", &Options::radius, a_hash);
    needs(hashes, "ranges", &Options::ranges, a_hash);
    needs(open && hashes, "blend", &Options::blend, open ? a_hash : open_model);
    needs(open || inputs.value_or(Inputs::features) == Inputs::features, "inputs", &Options::inputs,
          open_model + " for a kernel or tables");
    needs(open, "cluster", &Options::cluster, open_model);
    needs(open || early_stopping || folds <= 1, "folds", &Options::folds,
          "early stopping in a closed model, which otherwise holds no rows out");
    needs(retriever != Retrieval::all, "min_candidates", &Options::min_candidates,
          "a retriever other than all");
    needs(retriever != Retrieval::shortlist || min_candidates != 0, "min_candidates",
          &Options::min_candidates, "to be at least 1, as the length of the shortlist");
  }

  /// The method of Mnih, Larochelle and Hinton (2011) unchanged: the closed model, radius exactly
  /// 1, min/max ranges, unscaled features, and plain SGD with early stopping, at the best of their
  /// four learning rates.
  static Options paper() {
    return {.min_candidates = 1,
            .ranges = Ranges::min_max,
            .scale_features = false,
            .folds = 1,
            .inputs = Inputs::features,
            .smoothing = 0.0,
            .hidden_units = 128,
            .descent = Descent::sgd,
            .dropout = 0.0,
            .weight_decay = 0.0,
            .max_epochs = 1000,
            .retriever = Retrieval::hash,
            .open = false};
  }

  /// Throws `InvalidInput` for the first option that is out of range.
  void check_ranges() const {
    detail::check_each_option(*this);
    detail::require(!precision || (*precision > 0 && *precision < 1),
                    detail::option_name("precision"), " must be between 0 and 1, but is ",
                    precision.value_or(0));
  }

  /// The same, and for one that differs from its default but would have no effect.
  void validate() const {
    check_ranges();
    for_each_idle([&](const char* name, auto member, const std::string& need) {
      detail::require(this->*member == Options{}.*member, detail::option_name(name), " needs ",
                      need);
    });
  }

  /// Gives each option that would have no effect its default.
  void reset_idle() {
    for_each_idle(
        [&](const char*, auto member, const auto&) { this->*member = Options{}.*member; });
  }

  [[nodiscard]] RetrievalOptions retrieval(Index rows, std::size_t label_sets) const {
    const int usual = rows > 10'000 && label_sets <= 5000 ? 256 : 512;
    return {.hash = {.code_bits = code_bits, .ranges = ranges, .seed = seed},
            .ball = {.radius = radius, .min_candidates = min_candidates.value_or(usual)}};
  }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_options("Options", self, archive);
  }
};

}  // namespace hashcrbm
