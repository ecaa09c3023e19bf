#pragma once

#include <filesystem>
#include <hashcrbm/boltzmann/full_crbm.hpp>
#include <hashcrbm/evaluation/cross_validate.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/model/model_file.hpp>
#include <hashcrbm/tables/formats/input_file.hpp>
#include <variant>

// What the commands do alike with either kind of model.
namespace hashcrbm::cli {

using HashModel = HashCRBM<float>;
using FullModel = FullCRBM<float>;
using Model = std::variant<HashModel, FullModel>;

void fit_model(Model& model, const Dataset& data, const std::optional<Dataset>& validation,
               const ProgressCallback& on_progress);

void save_model(const Model& model, const std::filesystem::path& path);

ModelFile read_model_file(InputFile& file);

/// Whichever kind the file holds.
Model load_any_model(const ModelFile& file);

Model load_model(const std::filesystem::path& path, int threads);

/// Throws `FileError` if the model has none.
const Schema& schema_of(const Model& model);

Evaluation cross_validate_model(const Model& model, const Table& table,
                                const LabelSelection& labels, const ColumnOptions& columns,
                                const FoldOptions& folds, const ProgressCallback& on_progress);

Evaluation evaluate_model(const Model& model, const Dataset& data,
                          const EvaluationOptions& options);

}  // namespace hashcrbm::cli
