#pragma once

#include <hashcrbm/tables/values/decimal.hpp>
#include <hashcrbm/tables/values/name_index.hpp>
#include <hashcrbm/tables/values/value_index.hpp>
#include <vector>

namespace hashcrbm::detail {

/// For each spelling, the position of the commonest one that means the same: they are alike under
/// `fold`, or are 7 and 7.0. Case alone tells apart codes of a letter or two, such as A and a, if
/// each is common.
inline std::vector<Id> main_spellings(const NameCounts& spellings, ValueIndex::Fold fold) {
  NameIndex keys;
  std::vector<Id> mains(spellings.size());
  std::vector<Id> commonest;
  for (Id i = 0; i < mains.size(); ++i) {
    const Id key = mains[i] = keys.insert(fold(without_zero_fraction(spellings.names[i])));
    commonest.resize(keys.size(), i);
    commonest[key] = spellings.counts[i] > spellings.counts[commonest[key]] ? i : commonest[key];
  }
  for (Id i = 0; i < mains.size(); ++i) {
    const Id main = commonest[mains[i]];
    const std::string_view spelling = spellings.names[i];
    const bool is_code = spelling.size() <= 2 && !spelling.empty() && is_letter(spelling.front());
    mains[i] = is_code && 4 * spellings.counts[i] >= spellings.counts[main] ? i : main;
  }
  return mains;
}

}  // namespace hashcrbm::detail
