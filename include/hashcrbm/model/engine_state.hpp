#pragma once

#include <hashcrbm/fitting/checks.hpp>
#include <hashcrbm/fitting/fit_report.hpp>
#include <hashcrbm/model/fitted_model.hpp>
#include <optional>

namespace hashcrbm::detail {

/// The outcome of a fit. Copies of a model share it until one of them is fitted again.
template <Real Scalar>
struct EngineState {
  FitReport report;
  std::optional<Schema> schema;
  FittedModel<Scalar> model;

  /// Saves or loads it with the `options` of its fit, and checks both.
  static void archive_with(auto& self, auto& options, Archive auto& archive) {
    archive.sections("HashCRBM", [&](auto section) {
      section("options", options);
      section("report", self.report);
      section("schema", self.schema);
      FittedModel<Scalar>::list_sections(self.model, archive.loading, section);
    });
    options.validate();
    archive.require(self.model.is_consistent() && !self.report.trials.empty(),
                    "its parts do not fit together");
    archive.require(
        !self.schema || describes(*self.schema, self.model.scaler.inputs(), self.model.label_count),
        "its columns do not fit its weights");
  }
};

}  // namespace hashcrbm::detail
