#pragma once

#include <hashcrbm/data/arff.hpp>
#include <hashcrbm/data/libsvm.hpp>
#include <hashcrbm/data/make_dataset.hpp>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/model/model_file.hpp>
#include <hashcrbm/scoring/softplus_scorer.hpp>
