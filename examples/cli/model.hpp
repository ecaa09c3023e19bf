#pragma once

#include <filesystem>
#include <functional>
#include <hashcrbm/evaluation/cross_validate.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <optional>

// The calls that compile the model's algorithms, gathered so that only model.cpp does.
namespace hashcrbm::cli {

using Model = HashCRBM<float, Dynamic>;
using PosteriorVisitor = std::function<void(Index row, const Posterior<float>&)>;

Model fit_model(const Dataset& data, const Options& options, const ProgressCallback& on_progress);

void save_model(const Model& model, const std::filesystem::path& path);

Model load_any_model(const std::filesystem::path& path);

/// The model that is returned has a schema.
Model load_model(const std::filesystem::path& path, int threads);

void for_each_posterior(const Model& model, const Features<double>& X,
                        const std::optional<Labels>& known, const PosteriorVisitor& visit);

Evaluation cross_validate_model(const Table& table, const LabelSelection& labels,
                                const Options& options, const FoldOptions& folds,
                                const ProgressCallback& on_progress);

Evaluation evaluate_model(const Model& model, const Dataset& data);

}  // namespace hashcrbm::cli
