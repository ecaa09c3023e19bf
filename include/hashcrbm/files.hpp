#pragma once

// Reads every kind of data file: CSV and TSV as well as ARFF and LIBSVM, gzipped or not. It needs
// libcsv and zlib, which the CMake target hashcrbm::files links.

#include <hashcrbm/data/make_dataset.hpp>
#include <hashcrbm/formats/read_table.hpp>
