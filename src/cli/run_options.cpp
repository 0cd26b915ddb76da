#include "cli/run_options.h"

#include "cli/report.h"
#include "core/log_layout.h"

namespace ladle::cli {

RetryPolicy retry_policy(const Invocation& invocation) {
  const auto within = [&](std::string_view option, int64_t usual, int64_t most) {
    const int64_t given = invocation.arguments.integer(option).value_or(usual);
    if (given < 0 || given > most) fail(ErrorKind::kUsage, "--{} takes 0 to {}.", option, most);
    return given;
  };
  RetryPolicy policy;
  policy.retries = static_cast<int>(within("retries", policy.retries, 100));
  policy.first_pause = std::chrono::seconds(within("retry-wait", policy.first_pause / std::chrono::seconds(1), 3600));
  invocation.report->follow(policy);
  return policy;
}

void apply_log_format(const std::optional<std::string>& format) {
  if (format == "json") {
    log::use_json();
  } else if (format && format != "text") {
    fail(ErrorKind::kUsage, "--log-format takes text or json.");
  }
}

std::optional<std::string> glimpse_option(std::span<const std::string> words, std::string_view name) {
  const std::string option = fmt::format("--{}", name);
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    if (words[i].starts_with(option + "=")) return words[i].substr(option.size() + 1);
    if (words[i] == option && i + 1 < words.size() && (words[i + 1] == "-" || !words[i + 1].starts_with('-')))
      return words[i + 1];
  }
  return std::nullopt;
}

}  // namespace ladle::cli
