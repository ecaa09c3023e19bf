#pragma once

#include <bit>
#include <cstdint>
#include <hashcrbm/fitting/fit_rows.hpp>
#include <hashcrbm/fitting/row_groups.hpp>
#include <hashcrbm/model/options.hpp>
#include <string>
#include <vector>

namespace hashcrbm::detail {

/// Throws unless every process of `options.cluster`, if there is one, has these rows and options.
/// Otherwise they would join the parts of different models.
HASHCRBM_COLD inline void require_same_fit(const FitRows& rows, const Options& options) {
  if (options.cluster == nullptr) {
    return;
  }
  const FeatureView& X = rows.inputs();
  const Labels& Y = rows.labels();
  std::uint64_t digest = 0;
  const auto add = [&](std::uint64_t part) { digest = mix(digest + part) + 1; };
  FeatureView::Scratch scratch;
  for (Index row = 0; row < X.rows(); ++row) {
    add(digest_of(X.row(row, scratch)));
    add(std::bit_cast<std::uint64_t>(Y.weight(row)) + Y.group(row));
    for (const Ids labels : {Y.on(row), Y.unknown(row)}) {
      add(labels.size());
      for (const Id label : labels) {
        add(label);
      }
    }
  }
  ArchiveWriter fit;
  fit(digest, std::int64_t{X.cols()}, std::int64_t{Y.cols()}, std::uint64_t{rows.validation_rows()},
      options);
  const std::vector<std::string> all = options.cluster->exchange(fit.bytes());
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    require(all[rank] == all[0], "fit: every rank needs the same rows and options, but rank ", rank,
            " has others than rank 0");
  }
}

}  // namespace hashcrbm::detail
