#pragma once

#include <hashcrbm/data/arff.hpp>
#include <hashcrbm/data/libsvm.hpp>
#include <hashcrbm/data/make_dataset.hpp>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/hashtron/binary_classifier.hpp>
#include <hashcrbm/hashtron/encoding.hpp>
#include <hashcrbm/hashtron/hashtron_directory.hpp>
#include <hashcrbm/hashtron/learn_hashtron.hpp>
#include <hashcrbm/hashtron/perceptron.hpp>
#include <hashcrbm/hashtron/sharded_hashtron.hpp>
#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/model/model_file.hpp>
#include <hashcrbm/scoring/softplus_scorer.hpp>
