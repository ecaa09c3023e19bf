#include <hashcrbm/core/random.hpp>
#include <hashcrbm/tables/values/tag_list.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace tag_list_test {

using Strings = std::vector<std::string>;

Strings tags_of(const std::string& cell, const std::string& separator = "") {
  hashcrbm::detail::TagList list;
  list.read(cell, separator);
  Strings tags;
  for (std::size_t i = 0; i < list.size(); ++i) {
    tags.emplace_back(list[i]);
  }
  return list.fault().empty() ? tags : Strings{"fault"};
}

TEST_CASE("a list of tags is the same in every language's spelling") {
  for (const char* const cell : {"sun|deep sea",
                                 "sun; deep sea;",
                                 "sun,deep sea",
                                 "sun\ndeep sea",
                                 "sun、deep sea",
                                 "sun، deep sea",
                                 "'sun', 'deep sea'",
                                 R"(["sun","deep sea"])",
                                 "['sun', 'deep sea', None]",
                                 "[u'sun', u'deep sea']",
                                 "[sun, deep sea]",
                                 "('sun', 'deep sea')",
                                 "{'sun', 'deep sea'}",
                                 R"({sun,"deep sea",NULL})",
                                 "['sun'\n 'deep sea']",
                                 R"(c("sun", "deep sea"))",
                                 "frozenset({'sun', 'deep sea'})",
                                 "array(['sun', 'deep sea'], dtype='<U8')",
                                 "[np.str_('sun'), np.str_('deep sea')]",
                                 "<sun><deep sea>",
                                 "<sun> <deep sea>",
                                 "__label__sun __label__deep sea",
                                 "__label__sun,__label__deep sea"}) {
    CAPTURE(cell);
    CHECK(tags_of(cell) == Strings{"sun", "deep sea"});
  }
  for (const char* const cell : {"(1, 2)", "[1 2]", "c(1, 2)", "[np.int64(1), np.int64(2)]"}) {
    CAPTURE(cell);
    CHECK(tags_of(cell) == Strings{"1", "2"});
  }
  for (const char* const cell : {"", "[]", "[ ]", "()", "{}", "set()", "character(0)", "c()"}) {
    CAPTURE(cell);
    CHECK(tags_of(cell).empty());
  }
}

TEST_CASE("marks that belong to a tag stay in it") {
  CHECK(tags_of("['a', 'c;d', 'e, f']") == Strings{"a", "c;d", "e, f"});
  CHECK(tags_of(R"(a,"b|c")") == Strings{"a", "b|c"});
  CHECK(tags_of("'80s|men's|'90s") == Strings{"'80s", "men's", "'90s"});
  CHECK(tags_of("Nuts (almond, pecan), f(x)") == Strings{"Nuts (almond, pecan)", "f(x)"});
  CHECK(tags_of(":(|:)") == Strings{":(", ":)"});
  CHECK(tags_of("[new]|[old]") == Strings{"[new]", "[old]"});
  CHECK(tags_of("(none)") == Strings{"(none)"});
  CHECK(tags_of("[No Finding]") == Strings{"No Finding"});
  CHECK(tags_of("[2020 election]") == Strings{"2020 election"});
  CHECK(tags_of("<18") == Strings{"<18"});
  CHECK(tags_of("a, b::c", "::") == Strings{"a, b", "c"});
  CHECK(tags_of(R"(['caf\xe9', "it's", 'C:\dir'])") == Strings{"café", "it's", R"(C:\dir)"});
}

TEST_CASE("objects, inner lists and shortened lists are no lists of tags") {
  for (const char* const cell :
       {R"({"choices": ["a"]})", "[{'id': 1, 'name': 'a'}]", "[['a'], ['b']]", "{'a': 1, 'b': 0}",
        "{a: 1}", "{a=1, b=0}", "[('a', 0.5)]", "['a' 'b' ... 'z']"}) {
    CAPTURE(cell);
    CHECK(tags_of(cell) == Strings{"fault"});
  }
}

TEST_CASE("any tags that a JSON library writes are read back") {
  const Strings pieces{"a", "\"", "'", "\\", ",", "|",  "]",  "[",  "(",
                       ")", "{",  ":", " x", "é", "語", "😀", "\tb"};
  hashcrbm::Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    Strings tags(random.below(4));
    for (std::string& tag : tags) {
      tag = random.below(2) == 0 ? "t" : ",";
      for (auto left = random.below(5); left > 0; --left) {
        tag += pieces[random.below(pieces.size())];
      }
    }
    const std::string cell = nlohmann::json(tags).dump(trial % 3 - 1, ' ', trial % 2 == 0);
    CAPTURE(cell);
    REQUIRE(tags_of(cell) == tags);
  }
}

}  // namespace tag_list_test
