#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/clock.h"
#include "store/run.h"

namespace ladle::cli {

/// Makes the text of a --metrics-file. docs/reports.md lists the metrics.
class RunMetrics {
 public:
  /// `name` is the label of every sample. `earlier` is the file that the last run left, whose outcome stands until this
  /// run has one.
  RunMetrics(std::string name, std::string_view earlier);

  void end(bool succeeded);
  /// `rows` are those that have been committed.
  std::string text(const store::RunDetails& details, int64_t rows) const;

 private:
  std::string name_;
  int64_t started_ = now_millis();
  std::optional<int64_t> ended_;
  /// The values of the metrics about runs that have ended, by their names.
  std::map<std::string_view, int64_t> outcome_;
};

}  // namespace ladle::cli
