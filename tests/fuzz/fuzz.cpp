// libFuzzer targets. HASHCRBM_FUZZ names one: arff, libsvm, csv, text, tags or model. Any bytes
// must give a result that is safe to use, or a hashcrbm::Error.
#include <cstdlib>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/model/model_file.hpp>
#include <hashcrbm/tables/formats/arff.hpp>
#include <hashcrbm/tables/formats/csv.hpp>
#include <hashcrbm/tables/formats/fasttext.hpp>
#include <hashcrbm/tables/formats/libsvm.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <hashcrbm/tables/make_table.hpp>
#include <hashcrbm/text.hpp>
#include <map>
#include <sstream>

namespace {

namespace fuzz {

using hashcrbm::Table;

void use(const Table& table, const hashcrbm::LabelSelection& labels) {
  hashcrbm::meka_labels(table);
  const hashcrbm::Schema schema = hashcrbm::infer_schema(table, labels);
  hashcrbm::encode_features(table, schema);
  hashcrbm::encode_labels(table, schema);
}

void arff(std::istringstream& in) {
  use(hashcrbm::read_arff(in, "fuzz"), hashcrbm::LastColumns{1});
}

void libsvm(std::istringstream& in) {
  use(hashcrbm::read_libsvm(in, "fuzz"), hashcrbm::libsvm_labels());
}

void csv(std::istringstream& in) {
  const hashcrbm::LastColumns labels{1 + in.view().size() % 2};
  use(hashcrbm::read_csv(in, "fuzz"), labels);
}

void text(std::istringstream& in) {
  hashcrbm::detail::folded(in.view());
  use(hashcrbm::read_fasttext(in, "fuzz"), hashcrbm::fasttext_labels());
}

/// Carriage returns part the cells, of an input and of the tags. No tag of the training rows may be
/// unseen.
void tags(std::istringstream& in) {
  std::vector<std::vector<hashcrbm::Value>> rows;
  for (std::string line; std::getline(in, line, '\r');) {
    rows.push_back({0.5, in.view().size() % 3 == 0 ? line : "", line});
  }
  hashcrbm::ColumnOptions options;
  if (in.view().size() % 4 == 0) {
    options.tag_separator = in.view().substr(0, 1 + in.view().size() / 4 % 2);
  }
  const Table table = hashcrbm::make_table({"x", "input", "tags"}, rows);
  if (count_unseen_labels(table, make_dataset(table, hashcrbm::LastColumns{1}, options).schema) >
      0) {
    std::abort();
  }
}

// The checksum would stop nearly every change, so the fields are also read without it.
void model(std::istringstream& in) {
  using Model = hashcrbm::HashCRBM<float, hashcrbm::Dynamic>;
  constexpr std::size_t header_size = 24;
  if (in.view().size() % 8 == 0) {
    hashcrbm::load<Model>(in);
  }
  Model loaded;
  hashcrbm::ArchiveReader(in.view().substr(std::min(header_size, in.view().size())))(loaded);
  auto predictor = loaded.row_predictor();
  const hashcrbm::Matrix<double> x = hashcrbm::Matrix<double>::Ones(1, loaded.feature_count());
  predictor.predict(x, hashcrbm::Decision::f1);
  predictor.predict_proba(x);
}

}  // namespace fuzz
}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = [] {
    const std::map<std::string, void (*)(std::istringstream&)> targets{
        {"arff", fuzz::arff}, {"libsvm", fuzz::libsvm}, {"csv", fuzz::csv},
        {"text", fuzz::text}, {"tags", fuzz::tags},     {"model", fuzz::model}};
    const char* const name = std::getenv("HASHCRBM_FUZZ");
    return targets.at(name != nullptr ? name : "model");
  }();
  std::istringstream in(std::string(data, data + size));
  try {
    target(in);
  } catch (const hashcrbm::Error&) {
    return 0;
  }
  return 0;
}
