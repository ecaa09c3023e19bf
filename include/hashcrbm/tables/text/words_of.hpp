#pragma once

#include <hashcrbm/tables/text/terms.hpp>
#include <hashcrbm/tables/values/name_index.hpp>
#include <hashcrbm/tables/values/unicode_rules.hpp>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

/// A text's distinct words, each with the features that would go if it did.
inline std::vector<Word> words_of(std::string_view text, const Vocabulary& vocabulary) {
  TermReader reader;
  reader.read(text);
  const std::vector<TermReader::Place>& places = reader.words();
  std::vector<Word> words;
  NameIndex spellings;
  Id previous = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::string spelling = reader.spelling(places[i]);
    const Id word = spellings.insert(spelling);
    words.resize(spellings.size(), {spelling, {}});
    const std::size_t end =
        i + 1 < places.size() ? places[i + 1].first_term : reader.terms().size();
    for (std::size_t at = places[i].first_term; at < end; ++at) {
      if (const auto feature = vocabulary.find(reader.terms()[at])) {
        words[word].features.push_back(*feature);
        if (kind_of(reader.terms()[at]) == static_cast<std::size_t>(TermKind::pair)) {
          words[previous].features.push_back(*feature);
        }
      }
    }
    previous = word;
  }
  return words;
}

}  // namespace hashcrbm::detail
