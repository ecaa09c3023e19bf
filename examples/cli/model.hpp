#pragma once

#include <filesystem>
#include <functional>
#include <hashcrbm/evaluation/cross_validate.hpp>
#include <hashcrbm/formats/input_file.hpp>
#include <hashcrbm/model/full_crbm.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <optional>
#include <variant>

#include "chosen_retriever.hpp"

// The calls that compile the models' algorithms, gathered so that only model.cpp does.
namespace hashcrbm::cli {

using HashModel = HashCRBM<float, Dynamic, ChosenRetriever>;
using FullModel = FullCRBM<float>;
using Model = std::variant<HashModel, FullModel>;
using PosteriorVisitor = std::function<void(Index row, const Posterior<float>&)>;

void fit_model(Model& model, const Dataset& data, const ProgressCallback& on_progress);

void save_model(const Model& model, const std::filesystem::path& path);

Model load_any_model(InputFile& file);

Model load_model(const std::filesystem::path& path, int threads);

/// Throws `FileError` if the model has none.
const Schema& schema_of(const Model& model);

void for_each_posterior(const HashModel& model, const Features<double>& X,
                        const std::optional<Labels>& known, const PosteriorVisitor& visit);

LabelMatrix predict_labels(const FullModel& model, const Features<double>& X, Decision decision);
Matrix<float> predict_probabilities(const FullModel& model, const Features<double>& X);

Evaluation cross_validate_model(const Model& model, const Table& table,
                                const LabelSelection& labels, const FoldOptions& folds,
                                const ProgressCallback& on_progress);

Evaluation evaluate_model(const Model& model, const Dataset& data);

}  // namespace hashcrbm::cli
