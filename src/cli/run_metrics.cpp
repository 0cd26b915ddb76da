#include "cli/run_metrics.h"

#include "core/prometheus.h"

namespace ladle::cli {
namespace {

struct OutcomeMetric {
  std::string_view name;
  std::string_view help;
};

// The first two are as the server has them, so that one alert serves both.
constexpr OutcomeMetric kLastSucceeded{"ladle_last_run_succeeded",
                                       "1 if the job's latest run succeeded, and 0 if it did not."};
constexpr OutcomeMetric kLastEnd{"ladle_last_run_end_timestamp_seconds", "When the job's latest run ended."};
constexpr OutcomeMetric kLastSuccess{"ladle_last_success_timestamp_seconds", "When a run of the job last succeeded."};
constexpr std::array kOutcomeMetrics = {kLastSucceeded, kLastEnd, kLastSuccess};

}  // namespace

RunMetrics::RunMetrics(std::string name, std::string_view earlier) : name_(std::move(name)) {
  for (const std::string& line : split(earlier, '\n')) {
    const auto* metric = std::ranges::find(kOutcomeMetrics, line.substr(0, line.find('{')), &OutcomeMetric::name);
    const auto value = parse_integer<int64_t>(line.substr(line.rfind(' ') + 1));
    if (metric != kOutcomeMetrics.end() && value) outcome_[metric->name] = *value;
  }
}

void RunMetrics::end(bool succeeded) {
  ended_ = now_millis();
  outcome_[kLastSucceeded.name] = succeeded ? 1 : 0;
  outcome_[kLastEnd.name] = *ended_ / 1000;
  if (succeeded) outcome_[kLastSuccess.name] = *ended_ / 1000;
}

std::string RunMetrics::text(const store::RunDetails& details, int64_t rows) const {
  PrometheusText page;
  const auto gauge = [&](std::string_view metric, std::string_view help, auto value) {
    page.begin(metric, help);
    page.add({{"name", name_}}, value);
  };
  gauge("ladle_run_running", "1 while the run is under way.", ended_ ? 0 : 1);
  gauge("ladle_run_start_timestamp_seconds", "When the run started.", started_ / 1000);
  gauge("ladle_run_update_timestamp_seconds", "When the run last wrote this file.", now_millis() / 1000);
  gauge("ladle_run_duration_seconds", "How long the run has taken.",
        static_cast<double>(ended_.value_or(now_millis()) - started_) / 1000);
  gauge("ladle_run_rows", "The rows that the run has read.", details.rows_read);
  gauge("ladle_run_expected_rows", "The source's estimate of its rows, or 0.", details.expected_rows);
  gauge("ladle_run_committed_rows", "The rows that the run has committed.", rows);
  gauge("ladle_run_committed_bytes", "The bytes that the run has committed.", details.count("bytes"));
  gauge("ladle_run_changed_values", "The values that were changed, as the job allows.", details.count("changed"));
  gauge("ladle_run_rejected_rows", "The records that were set aside.", details.count("rejected"));
  gauge("ladle_run_failed_tables", "The tables that failed, in a run of many.", details.count("failed_tables"));
  for (const auto& [metric, help] : kOutcomeMetrics) {
    if (outcome_.contains(metric)) gauge(metric, help, outcome_.at(metric));
  }
  return page.take();
}

}  // namespace ladle::cli
