#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "core/strings.h"

namespace ladle {

/// Builds a page of metrics in Prometheus's text format.
class PrometheusText {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  /// Starts a metric, which is a counter if its name ends in _total and otherwise a gauge.
  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    text_ +=
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, name.ends_with("_total") ? "counter" : "gauge");
  }

  /// Adds a sample to the metric that was started last.
  void add(Labels labels, auto value) {
    text_ += name_;
    char before = '{';
    for (const auto& [name, text] : labels) {
      text_ += fmt::format("{}{}=\"{}\"", std::exchange(before, ','), name,
                           replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"));
    }
    text_ += fmt::format("{} {}\n", labels.size() == 0 ? "" : "}", value);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace ladle
