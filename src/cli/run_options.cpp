#include "cli/run_options.h"

#include "cli/own_inputs.h"
#include "core/log_layout.h"

namespace ladle::cli {

void apply_log_format(const std::optional<std::string>& format) {
  if (format == "json") {
    log::use_json();
  } else if (format && format != "text") {
    fail(ErrorKind::kUsage, "--log-format takes text or json.");
  }
}

void open_outputs(const Tool& tool, const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  refuse_outputs_over_inputs(arguments);
  invocation.report->open(arguments.value("report"), arguments.properties());
  const auto is_given = [&](const std::string& option) { return arguments.has(option); };
  if (std::ranges::none_of(split(tool.is_no_run_with, ' '), is_given))
    invocation.report->open_metrics(arguments.value("metrics-file"));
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
