#pragma once

#include <algorithm>
#include <hashcrbm/model/options.hpp>
#include <hashcrbm/posterior/decisions/decision_rule.hpp>
#include <optional>
#include <string>
#include <type_traits>

#include "binding.hpp"

// Options as Python's values, by their C++ names.
namespace hashcrbm::python {

template <class T>
concept Option = std::is_arithmetic_v<T> || NamedEnum<T>;

template <Option T>
py::object to_python(T value) {
  if constexpr (NamedEnum<T>) {
    return py::str(value_names(value).at(static_cast<std::size_t>(value)));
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
  if constexpr (NamedEnum<T>) {
    const auto names = value_names(option);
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
  Options::for_each(options, [&](const OptionInfo& info, auto& option) {
    from_python(info.name, values[info.name], option);
  });
  return options;
}

inline int threads_from(py::handle value) {
  int threads = 0;
  from_python("threads", value, threads);
  return threads;
}

inline py::dict values_of(const Options& options) {
  py::dict values;
  Options::for_each(options, [&](const OptionInfo& info, const auto& option) {
    values[info.name] = to_python(option);
  });
  return values;
}

/// For each option, its default, its help, and its values' names if it has any.
inline py::dict declared_options() {
  py::dict declared;
  const Options defaults;
  Options::for_each(defaults, [&](const OptionInfo& info, const auto& option) {
    using Value = typename decltype(std::optional(option))::value_type;
    py::object names = py::list();
    if constexpr (NamedEnum<Value>) {
      names = py::cast(value_names(Value{}));
    }
    declared[info.name] = py::make_tuple(to_python(option), info.help, names);
  });
  return declared;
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
