#pragma once

#include <algorithm>
#include <array>
#include <hashcrbm/model/options.hpp>
#include <hashcrbm/posterior/decisions/decision_rule.hpp>
#include <optional>
#include <string>
#include <type_traits>

#include "binding.hpp"

// Options as Python's values, by their C++ names.
namespace hashcrbm::python {

/// The names of an enumeration's values, in order.
constexpr auto names_of(Decision /*any*/) {
  return std::array{"marginal", "joint", "f1", "macro_f1", "precision"};
}
constexpr auto names_of(Descent /*any*/) { return std::array{"adaptive", "sgd"}; }
constexpr auto names_of(Inputs /*any*/) { return std::array{"features", "kernel"}; }
constexpr auto names_of(Ranges /*any*/) { return std::array{"robust", "min_max"}; }
constexpr auto names_of(Retrieval /*any*/) {
  return std::array{"hash", "shortlist", "all", "both"};
}

template <class T>
concept Option = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <Option T>
py::object to_python(T value) {
  if constexpr (std::is_enum_v<T>) {
    return py::str(names_of(value).at(static_cast<std::size_t>(value)));
  } else {
    return py::cast(value);
  }
}

template <Option T>
py::object to_python(const std::optional<T>& value) {
  return value ? to_python(*value) : py::none();
}

/// Throws `InvalidInput`, which has `name`, for a value of another kind.
template <Option T>
void from_python(const char* name, py::handle value, T& option) {
  std::string expected = std::is_same_v<T, bool> ? "True or False"
                         : std::is_unsigned_v<T> ? "a whole number from 0"
                         : std::is_integral_v<T> ? "a whole number of 32 bits"
                                                 : "a number";
  if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(option);
    const auto found = std::ranges::find(names, std::string(py::str(value)));
    if (found != names.end()) {
      option = static_cast<T>(found - names.begin());
      return;
    }
    expected = "one of " + std::string(py::repr(py::cast(names)));
  } else if (py::detail::make_caster<T> caster;
             caster.load(value, std::is_floating_point_v<T> || (!std::is_same_v<T, bool> &&
                                                                PyIndex_Check(value.ptr()) != 0))) {
    option = py::detail::cast_op<T>(caster);
    return;
  }
  detail::require(false, name, " must be ", expected, ", but is ", std::string(py::repr(value)));
}

template <Option T>
void from_python(const char* name, py::handle value, std::optional<T>& option) {
  option.reset();
  if (!value.is_none()) {
    from_python(name, value, option.emplace());
  }
}

inline Options options_from(const py::dict& values) {
  Options options;
  const auto read = [&](const char* name, auto& option) {
    from_python(name, values[name], option);
  };
  Options::for_each(options, read);
  read("threads", options.threads);
  return options;
}

inline int threads_from(py::handle value) {
  int threads = 0;
  from_python("threads", value, threads);
  return threads;
}

inline py::dict values_of(const Options& options) {
  py::dict values;
  Options::for_each(
      options, [&](const char* name, const auto& option) { values[name] = to_python(option); });
  return values;
}

/// From None, a decision's name or a threshold.
inline DecisionRule rule_from(py::handle value) {
  if (py::isinstance<py::str>(value)) {
    Decision decision{};
    from_python("decision", value, decision);
    return decision;
  }
  std::optional<double> threshold;
  from_python("decision", value, threshold);
  return threshold ? DecisionRule(Threshold{*threshold}) : DecisionRule();
}

}  // namespace hashcrbm::python
