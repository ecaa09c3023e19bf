#include <exception>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/text.hpp>
#include <string>

#include "binding.hpp"

// NOLINTNEXTLINE(*-const-correctness, *-use-anonymous-namespace): the macro's own code
PYBIND11_MODULE(_core, module) {
  // A fault in a table is a `FileError` too, so saving and loading raise `OSError` themselves.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 sets the signature
  pybind11::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) {
        std::rethrow_exception(thrown);
      }
    } catch (const hashcrbm::Error& error) {
      pybind11::set_error(PyExc_ValueError, error.what());
    }
  });
  hashcrbm::python::bind_rows(module);
  hashcrbm::python::bind_schema(module);
  hashcrbm::python::bind_model(module);
}
