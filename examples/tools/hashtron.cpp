// Learns a Hashtron from a table, or runs one. docs/hashtron.md is its manual.
#include <CLI/CLI.hpp>
#include <bit>
#include <hashcrbm/hashtron/learn_hashtron.hpp>
#include <hashcrbm/tables/formats/csv_rows.hpp>
#include <hashcrbm/tables/values/words.hpp>
#include <iostream>

#include "io/file_arguments.hpp"
#include "io/hashtron_json.hpp"
#include "io/run_program.hpp"
#include "io/text.hpp"

namespace {

using hashcrbm::CsvRow;
using hashcrbm::excerpt;
using hashcrbm::FileError;
using hashcrbm::TruthTable;
using hashcrbm::io::concatenate;

std::optional<std::uint64_t> parse_up_to(std::string_view text, std::uint64_t limit) {
  const auto value = hashcrbm::parse_whole(text);
  // In 1.000 the point may separate thousands.
  return value && *value <= limit && (*value == 0 || !text.ends_with(".000")) ? value
                                                                              : std::nullopt;
}

std::string not_a_number(std::string_view text, std::uint64_t limit) {
  return concatenate(excerpt(text), " is not a whole number from 0 to ", limit, " in plain digits");
}

std::size_t find_column(const CsvRow& header, std::string_view name, const std::string& path) {
  const auto is_it = [&](const std::string& field) {
    return hashcrbm::io::to_lower(field) == name;
  };
  if (std::ranges::count_if(header.fields, is_it) != 1) {
    throw FileError(
        concatenate(path, ", line ", header.line, ": the header needs one column called ", name));
  }
  return static_cast<std::size_t>(std::ranges::find_if(header.fields, is_it) -
                                  header.fields.begin());
}

std::uint64_t read_number(const CsvRow& row, std::size_t column, std::uint64_t limit,
                          const std::string& path) {
  if (const auto value = parse_up_to(row.fields[column], limit)) {
    return *value;
  }
  throw FileError(concatenate(path, ", line ", row.line, ", column ", column + 1, ": ",
                              not_a_number(row.fields[column], limit)));
}

// An output may also be a word for yes or no.
std::uint64_t read_output(const CsvRow& row, std::size_t column, const std::string& path) {
  const std::string& text = row.fields[column];
  if (const auto flag = hashcrbm::parse_flag(text); flag && !hashcrbm::parse_number(text)) {
    return *flag ? 1 : 0;
  }
  return read_number(row, column, UINT64_MAX, path);
}

// Reads the columns `command` and `output`, in either order and among any others.
std::vector<TruthTable::Row> read_rows(const std::string& argument) {
  std::vector<TruthTable::Row> rows;
  std::vector<std::size_t> columns;
  hashcrbm::InputFile file = hashcrbm::io::open_input(argument);
  const std::string& path = file.name();
  hashcrbm::read_csv_rows(file.stream(), path, [&](const CsvRow& row) {
    if (columns.empty()) {
      columns = {find_column(row, "command", path), find_column(row, "output", path)};
    } else {
      rows.push_back(
          {.command = static_cast<std::uint32_t>(read_number(row, columns[0], UINT32_MAX, path)),
           .output = read_output(row, columns[1], path)});
    }
  });
  if (rows.empty()) {
    throw FileError(path + ": it has no rows");
  }
  return rows;
}

void learn(const std::string& table, const std::string& output, int bits,
           const hashcrbm::HashtronOptions& options) {
  if (hashcrbm::io::is_same_file(table, output)) {
    throw CLI::ValidationError("--output", "it would replace the table");
  }
  const std::vector<TruthTable::Row> rows = read_rows(table);
  if (bits == 0) {
    bits = static_cast<int>(
        std::bit_width(std::ranges::max(rows, {}, &TruthTable::Row::output).output | 1U));
  }
  hashcrbm::io::Output file(output);  // A bad path is reported before the search, not after it.
  const hashcrbm::Hashtron program = hashcrbm::learn_hashtron({rows, bits}, options);
  file.stream() << hashcrbm::io::to_json(program);
  file.commit();
  std::cerr << "Saved " << program.steps().size() << " steps to "
            << (hashcrbm::io::is_standard_stream(output) ? "standard output" : output)
            << ". Run it with --bits " << bits << ".\n";
}

void run(const std::string& path, int bits, const std::vector<std::string>& arguments) {
  std::vector<std::uint32_t> commands;
  for (const std::string& text : arguments) {
    const auto command = parse_up_to(text, UINT32_MAX);
    if (!command) {
      throw CLI::ValidationError("COMMAND", not_a_number(text, UINT32_MAX));
    }
    commands.push_back(static_cast<std::uint32_t>(*command));
  }
  hashcrbm::InputFile file = hashcrbm::io::open_input(path);
  for (const std::uint64_t output :
       hashcrbm::io::hashtron_from_json(file.stream(), file.name(), bits)(commands)) {
    std::cout << output << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  return hashcrbm::io::run_program(
      "hashtron", "Maps integer commands to bits with a chain of hashes.", [&](CLI::App& app) {
        std::string table;
        std::string program;
        std::vector<std::string> commands;
        int bits = 0;
        hashcrbm::HashtronOptions options;
        const CLI::Range widths(1, hashcrbm::max_output_bits);
        app.require_subcommand(1);
        app.footer("A file named - is standard input or output.");

        CLI::App& learning = *app.add_subcommand("learn", "Learn a program from a table");
        learning.add_option("TABLE", table, "A CSV file with the columns command and output")
            ->required();
        learning.add_option("-o,--output", program, "Where to save the program, as JSON")
            ->required();
        learning.add_option("--bits", bits, "Output bits; by default those of the largest output")
            ->check(widths);
        learning.add_option("--effort", options.effort, "Salts to try for each step")
            ->check(CLI::Range(16, 1 << 20));
        learning.add_option("--threads", options.threads, "Threads, or 0 for one for each core")
            ->check(CLI::Range(0, 1024));
        learning.callback([&] { learn(table, program, bits, options); });

        CLI::App& running =
            *app.add_subcommand("run", "Write the output of each command, one to a line");
        running.add_option("PROGRAM", program, "A program in JSON")->required();
        running.add_option("COMMAND", commands, "Whole numbers")->required();
        running.add_option("--bits", bits, "Output bits; 1 by default")->check(widths);
        running.callback([&] { run(program, std::max(bits, 1), commands); });

        app.parse(argc, argv);
      });
}
