#pragma once

#include <hashcrbm/hashtron/hashtron.hpp>
#include <istream>
#include <string>

// A Hashtron in the JSON of neurlang/classifier: a list of [salt, modulo] in `DeltaForm::upstream`.
// It does not hold the number of output bits.
namespace hashcrbm::io {

std::string to_json(const Hashtron& program);

/// Throws `FileError`. `source` is what messages call the stream.
Hashtron hashtron_from_json(std::istream& in, const std::string& source, int bits);

}  // namespace hashcrbm::io
