#pragma once

#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/model/model_file.hpp>
#include <hashcrbm/scoring/softplus_scorer.hpp>
