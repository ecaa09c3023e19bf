#include "cli/program.hpp"

#include <filesystem>
#include <fstream>
#include <hashcrbm/hashtron/encoding.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "io/hashtron_json.hpp"
#include "support/catch.hpp"
#include "support/data_dir.hpp"

namespace hashtron_program_test {

using namespace hashcrbm;
using nlohmann::json;
using support::Outcome;

Hashtron parse_program(const std::string& text, int bits = 1) {
  std::istringstream in(text);
  return io::hashtron_from_json(in, "p.json", bits);
}

json recorded(const char* part) {
  return json::parse(std::ifstream(support::reference_dir() / "hashtron.json")).at(part);
}

/// Checks a program against a record's steps, and against its rows of [command, output].
void check_recorded(const Hashtron& program, const json& record, const char* table) {
  std::vector<Step> steps;
  for (const json& step : record.at("program_absolute")) {
    steps.push_back({.salt = step[0], .modulo = step[1]});
  }
  CHECK(program == Hashtron(steps, record.at("bits")));
  REQUIRE_FALSE(record.at(table).empty());
  for (const json& row : record.at(table)) {
    const std::string output = row[1].is_string() ? row[1].get<std::string>() : row[1].dump();
    CHECK(std::to_string(program(row[0].get<std::uint32_t>())) == output);
  }
}

/// Runs `hashtron`, which is built beside `hashcrbm`, in the folder of `files`.
Outcome run_hashtron(const support::Program& files, const std::string& arguments) {
  const auto program = std::filesystem::path(HASHCRBM_CLI_PATH).replace_filename("hashtron");
  const std::string command = "cd " + support::shell_word(files.path("")) + " && " +
                              support::shell_word(program) + " >stdout 2>stderr " + arguments;
  const int status = std::system(command.c_str());
  REQUIRE(WIFEXITED(status));
  return {.status = WEXITSTATUS(status), .out = files.read("stdout"), .err = files.read("stderr")};
}

void check_failure(const support::Program& files, const std::string& arguments, int status,
                   const std::string& cause) {
  CAPTURE(arguments);
  const Outcome outcome = run_hashtron(files, arguments);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, contains(cause));
}

TEST_CASE("a step gives upstream's hash vectors") {
  SKIP_WITHOUT(support::reference_dir());
  const json vectors = recorded("hash_vectors");
  REQUIRE(vectors.size() == 500);
  for (const json& row : vectors) {
    const Step step{.salt = row[1], .modulo = row[2]};
    CHECK(step(row[0].get<std::uint32_t>()) == row[3].get<std::uint32_t>());
  }
}

TEST_CASE("both Rosetta Code programs give their outputs") {
  SKIP_WITHOUT(support::reference_dir());
  const json records = recorded("rosetta");
  REQUIRE(records.size() == 2);
  for (const json& record : records) {
    std::vector<Delta> deltas;
    for (const json& step : record.at("program_rosetta")) {
      deltas.push_back({.salt = step[0], .modulo = step[1]});
    }
    const Hashtron program = from_deltas(deltas, DeltaForm::rosetta, record.at("bits"));
    check_recorded(program, record, "cases");
    CHECK(to_deltas(program, DeltaForm::rosetta) == deltas);
  }
}

TEST_CASE("upstream's chains give their outputs and their text, and its filters are refused") {
  SKIP_WITHOUT(support::reference_dir());
  const json records = recorded("upstream_programs");
  REQUIRE(records.size() == 8);
  for (const json& record : records) {
    INFO(record.at("name").dump());
    const auto text = record.at("upstream_json").get<std::string>();
    if (record.contains("quaternary_hex")) {
      CHECK_THROWS_WITH(parse_program(text), contains("quaternary"));
      continue;
    }
    const Hashtron program = parse_program(text, record.at("bits"));
    check_recorded(program, record, "truth_table");
    check_recorded(program, record, "untrained_outputs");
    CHECK(io::to_json(program) == text);
  }
}

TEST_CASE("JSON is read and written in upstream's form") {
  const Hashtron program({{5, 10}, {6, 14}, {1000, 2}});
  CHECK(io::to_json(program) == "[[5,10],[3,-4],[1006,12]]");
  CHECK(parse_program("[[5, 10],\n [3, -4], [1006, 12]]\n") == program);
  CHECK(io::to_json(Hashtron({{0, 2}})) == "[[0,2]]");
}

TEST_CASE("malformed JSON is refused with the file's name") {
  for (const char* text : {"", "[[0,2]", "[[0,2]]x", "{}", "[]", "[0,2]", "[[0]]", "[[0,2,3]]",
                           "[[0,2.5]]", "[[null,2]]", "[[-1,2]]", "[[0,0]]", "[[0,2],[0,2]]",
                           "[[4294967296,2]]", "[[0,9],[0,18446744073709551615]]", "[[0,1e999]]"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_program(text), FileError);
    CHECK_THROWS_WITH(parse_program(text), StartsWith("p.json: "));
  }
}

TEST_CASE("hashtron runs what it has learned") {
  const support::Program files;
  files.write("t.csv", "command,output\n0,0\n3,1\n4,2\n9,3\n49,7\n");
  const Outcome learned = run_hashtron(files, "learn t.csv -o p.json");
  CHECK(learned.status == 0);
  CHECK_THAT(learned.err, contains("--bits 3"));
  CHECK(run_hashtron(files, "run p.json --bits 3 49 0 3 4 9").out == "7\n0\n1\n2\n3\n");
  CHECK(run_hashtron(files, "run p.json 49 4").out == "1\n0\n");
}

TEST_CASE("hashtron reads a table as a spreadsheet saves it") {
  const support::Program files;
  files.write("t.csv",
              "\xEF\xBB\xBFOutput;note;Command\r\nTRUE;a;4294967295\r\nno;b;7.0\r\n1;c;8\r\n");
  REQUIRE(run_hashtron(files, "learn t.csv -o p.json --effort 16").status == 0);
  CHECK(run_hashtron(files, "run p.json 4294967295 7 8").out == "1\n0\n1\n");
}

TEST_CASE("hashtron says what is wrong with a table, and keeps the earlier program") {
  const support::Program files;
  files.write("p.json", "[[0,2]]");
  const auto check = [&](const std::string& table, const std::string& cause) {
    files.write("t.csv", table);
    check_failure(files, "learn t.csv -o p.json", 1, cause);
    CHECK(files.read("p.json") == "[[0,2]]");
  };
  check("key,output\n1,1\n", "one column called command");
  check("command,output\n", "no rows");
  check("command,output\n5,1\n5,0\n", "command 5 has two outputs");
  check("command,output\n70000,2\n", "command 70000 is above 65535");
  for (const std::string command : {"-1", "1.5", "1.000", "f", "4294967296"}) {
    check("command,output\n" + command + ",1\n", "t.csv, line 2, column 1");
  }
  check("command,output\n1,1.000\n", "t.csv, line 2, column 2");
}

TEST_CASE("hashtron tells bad usage from bad files") {
  const support::Program files;
  files.write("t.csv", "command,output\n1,1\n");
  files.write("p.json", "[[0,2]]");
  files.write("filter.json", R"([[777,100000],"0c49"])");
  check_failure(files, "", 2, "subcommand");
  check_failure(files, "learn t.csv -o ./t.csv", 2, "would replace the table");
  check_failure(files, "run p.json --bits 65 1", 2, "--bits");
  check_failure(files, "run p.json 1 4294967296", 2, "not a whole number");
  check_failure(files, "run p.json 1.000", 2, "not a whole number");
  check_failure(files, "learn t.csv -o absent/p.json", 1, "absent/p.json");
  check_failure(files, "run absent.json 1", 1, "cannot read absent.json");
  check_failure(files, "run filter.json 1", 1, "quaternary");
}

TEST_CASE("hashtron takes a dash for standard input and output") {
  const support::Program files;
  files.write("t.csv", "command,output\n1,1\n2,0\n7,1\n");
  files.write("p.json", run_hashtron(files, "learn - -o - <t.csv").out);
  CHECK(run_hashtron(files, "run - 1 2 7 <p.json").out == "1\n0\n1\n");
  check_failure(files, "run - 1 <t.csv", 1, "standard input: it is not JSON");
  check_failure(files, "learn - -o t.csv <t.csv", 2, "would replace");
}

}  // namespace hashtron_program_test
