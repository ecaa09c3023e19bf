#pragma once

#include <concepts>
#include <cstdint>
#include <hashcrbm/core/option_name.hpp>
#include <hashcrbm/core/thread_pool.hpp>

namespace hashcrbm {

/// An enumeration with a function `value_names` beside it, which lists its values' names in order.
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires(T value) { value_names(value); };

/// The declaration of an option. Checks, model files, the program and the binding all read it.
struct OptionInfo {
  const char* name;
  const char* help;
  double low = 0;  ///< A number must be from `low` to `high`, unless they are equal.
  double high = 0;
  bool is_saved = true;  ///< False if it belongs to the machine, and not to the model.
};

/// What `for_each` calls with each option's declaration and field, whatever the field's type.
template <class Visit>
concept OptionVisitor = std::invocable<Visit, const OptionInfo&, int&>;

namespace detail {

/// Declares the fields that `Options` and `SamplingOptions` both have.
void for_each_shared_option(auto& self, auto visit) {
  visit({"scale_features",
         "Bring the features to one scale. Turn it off if their relative sizes carry meaning and "
         "are near 1"},
        self.scale_features);
  visit({"hidden_units", "The RBM's size. Smaller is faster", 0, 65536}, self.hidden_units);
  visit({"learning_rate",
         "The RBM's step size. Lower it if the loss swings, or is lowest at epoch 1", 1e-12, 100},
        self.learning_rate);
  visit({"dropout", "The share of inputs hidden in training. Helps with many redundant features", 0,
         0.99},
        self.dropout);
  visit({"weight_decay",
         "The L2 penalty on the inputs' weights, against the sum of the rows' losses. Helps with "
         "few rows",
         0, 1e9},
        self.weight_decay);
  visit({"batch_size", "Rows in a step of the RBM", 1, 65536}, self.batch_size);
  visit({"max_epochs", "The RBM's most passes over the rows", 1, INT32_MAX}, self.max_epochs);
  visit({"early_stopping", "Stop training the RBM when its loss on held-out rows stops falling"},
        self.early_stopping);
  visit({"seed", "The same seed gives the same model, on any number of threads"}, self.seed);
  visit({"threads", "Threads to use, or 0 for one for each core", 0, max_threads, false},
        self.threads);
}

template <class T>
void check_option(const OptionInfo& info, const T& value) {
  if constexpr (NamedEnum<T>) {
    require(static_cast<std::size_t>(value) < value_names(value).size(), info.name,
            " has no value ", static_cast<int>(value));
  } else if constexpr (!std::is_arithmetic_v<T>) {  // An optional.
    value ? check_option(info, *value) : void();
  } else if (info.low < info.high) {
    require_within(option_name(info.name).c_str(), value, static_cast<T>(info.low),
                   static_cast<T>(info.high));
  }
}

template <class AnyOptions>
void check_each_option(const AnyOptions& options) {
  AnyOptions::for_each(options,
                       [](const OptionInfo& info, auto value) { check_option(info, value); });
}

template <class AnyOptions>
void archive_options(const char* type, AnyOptions& options, auto& archive) {
  archive.key_values(type, [&](auto entry) {
    AnyOptions::for_each(options, [&](const OptionInfo& info, auto& field) {
      info.is_saved ? entry(info.name, field) : void();
    });
  });
}

}  // namespace detail
}  // namespace hashcrbm
