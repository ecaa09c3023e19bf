#pragma once

#include <hashcrbm/model/options.hpp>

namespace hashcrbm::detail {

/// Format version 1 lacks two options. A new fit gets today's defaults for them, unless the model
/// was trained as the paper's is. `kind` is that of the model's retriever.
inline void complete_version_1(Options& options, Retrieval kind) {
  options.open = options.descent != Descent::sgd;
  options.retriever = kind == Retrieval::hash && options.open ? Retrieval::both : kind;
}

}  // namespace hashcrbm::detail
