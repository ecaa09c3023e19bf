#pragma once

// windows.h defines these as macros. They are put back at the end.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <hashcrbm/boltzmann/deep_belief_network.hpp>
#include <hashcrbm/boltzmann/deep_boltzmann_machine.hpp>
#include <hashcrbm/boltzmann/factored_crbm.hpp>
#include <hashcrbm/boltzmann/full_crbm.hpp>
#include <hashcrbm/boltzmann/time_series_crbm.hpp>
#include <hashcrbm/crbm/softplus_scorer.hpp>
#include <hashcrbm/evaluation/cross_validate.hpp>
#include <hashcrbm/hashtron/binary_classifier.hpp>
#include <hashcrbm/hashtron/encoding.hpp>
#include <hashcrbm/hashtron/hashtron_directory.hpp>
#include <hashcrbm/hashtron/learn_hashtron.hpp>
#include <hashcrbm/hashtron/perceptron.hpp>
#include <hashcrbm/hashtron/sharded_hashtron.hpp>
#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/explain.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/model/model_file.hpp>
#include <hashcrbm/model/tagger.hpp>
#include <hashcrbm/store/shortlist_retriever.hpp>
#include <hashcrbm/tables/columns/row_encoder.hpp>
#include <hashcrbm/tables/formats/arff.hpp>
#include <hashcrbm/tables/formats/libsvm.hpp>
#include <hashcrbm/tables/join_tables.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <hashcrbm/tables/make_table.hpp>
#include <hashcrbm/version.hpp>

#pragma pop_macro("max")
#pragma pop_macro("min")
