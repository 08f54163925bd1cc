#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace tollgate {

/// Writes Prometheus's text format.
class PrometheusWriter {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  /// `prefix` begins every name.
  explicit PrometheusWriter(std::string_view prefix) : prefix_(prefix) {}

  void family(std::string_view name, std::string_view type, std::string_view help);

  /// Writes a sample of the last family. `suffix` is added to the family's name.
  template <typename Number>
  void sample(const Number& value, Labels labels = {}, std::string_view suffix = {}) {
    text += fmt::format("{}{}{} {}\n", name_, suffix, format_labels(labels), value);
  }

  template <typename Number>
  void single(std::string_view name, std::string_view type, std::string_view help, const Number& value) {
    family(name, type, help);
    sample(value);
  }

  std::string text;

 private:
  static std::string format_labels(Labels labels);

  std::string_view prefix_;
  std::string name_;
};

}  // namespace tollgate
