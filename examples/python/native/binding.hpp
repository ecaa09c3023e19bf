#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <concepts>
#include <cstddef>

// The parts of the module hashcrbm._core. hashcrbm/_core.pyi lists what they define.
namespace hashcrbm::python {

namespace py = pybind11;

/// An array of another type or layout is copied to this one.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// Up to this many rows reuse scratch space, which the GIL guards. For more, the GIL is released.
inline constexpr std::ptrdiff_t few_rows = 16;

template <std::invocable Work>
auto without_gil(Work work) {
  const py::gil_scoped_release unlocked;
  return work();
}

void bind_rows(py::module_& module);
void bind_schema(py::module_& module);
void bind_model(py::module_& module);

}  // namespace hashcrbm::python
