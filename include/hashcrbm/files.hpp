#pragma once

// Reads every kind of data file: CSV, TSV and fastText's as well as ARFF and LIBSVM, gzipped or
// not. It needs libcsv, zlib and utf8proc, which the CMake target hashcrbm::files links.

#include <hashcrbm/tables/formats/read_table.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <hashcrbm/text.hpp>
