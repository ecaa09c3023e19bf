#include "model.hpp"

#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/model_file.hpp>

#include "make_model.hpp"

namespace hashcrbm::cli {
namespace {

/// Loads whichever kind the file holds.
struct EitherModel {
  Model model;

  template <Archive A>
  static void fields(auto& self, A& archive) {
    if constexpr (A::loading) {
      if (archive.upcoming_name() == "FullCRBM") {
        self.model = FullModel{};
      }
    }
    std::visit([&](auto& held) { archive(held); }, self.model);
  }
};

}  // namespace

void fit_model(Model& model, const Dataset& data, const ProgressCallback& on_progress) {
  std::visit([&](auto& held) { held.fit(data, on_progress); }, model);
}

void save_model(const Model& model, const std::filesystem::path& path) {
  std::visit([&](const auto& held) { save(held, path); }, model);
}

Model load_any_model(const std::filesystem::path& path) { return load<EitherModel>(path).model; }

Model load_model(const std::filesystem::path& path, int threads) {
  check_options(Options{.threads = threads});
  Model model = load_any_model(path);
  std::visit([&](auto& held) { held.set_threads(threads); }, model);
  return model;
}

const Schema& schema_of(const Model& model) {
  const auto& schema =
      std::visit([](const auto& held) -> const auto& { return held.schema(); }, model);
  if (!schema) {
    throw FileError("the model was fitted on matrices, so it has no column names to match");
  }
  return *schema;
}

void for_each_posterior(const HashModel& model, const Features<double>& X,
                        const std::optional<Labels>& known, const PosteriorVisitor& visit) {
  if (known) {
    model.for_each_posterior(X, *known, visit);
  } else {
    model.for_each_posterior(X, visit);
  }
}

LabelMatrix predict_labels(const FullModel& model, const Features<double>& X, Decision decision) {
  return model.predict(X, decision);
}

Matrix<float> predict_probabilities(const FullModel& model, const Features<double>& X) {
  return model.predict_proba(X);
}

Evaluation cross_validate_model(const Model& model, const Table& table,
                                const LabelSelection& labels, const FoldOptions& folds,
                                const ProgressCallback& on_progress) {
  return std::visit(
      [&](const auto& held) { return cross_validate(held, table, labels, folds, on_progress); },
      model);
}

Evaluation evaluate_model(const Model& model, const Dataset& data) {
  return std::visit([&](const auto& held) { return evaluate(held, data.X, data.Y); }, model);
}

}  // namespace hashcrbm::cli
