#include "cli/merge_tool.h"

#include <fmt/format.h>

#include "cli/interruption.h"
#include "connector/directory/merge_tool.h"
#include "connector/files.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "option/settings.h"
#include "option/values.h"
#include "storage/locator/locate.h"

namespace ladle::cli {

int run_merge_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto path = [&](std::string_view option) { return locate(arguments.text(option), arguments.properties()); };
  const auto record = jar_record_class(arguments);
  MergeSpec spec{.newer = path("new-data"),
                 .older = path("onto"),
                 .result = directory_spec(arguments, ""),
                 .columns = record.transform([](const auto& found) { return found.schema; }),
                 .key = parse_list(arguments.text("merge-key")),
                 .allowed_losses = parse_allowed_losses(arguments.text("allow-loss"))};
  spec.result.target = path("target-dir");
  spec.result.format.text = reading_text_options(arguments, record);
  // The tool has no option for a codec, so any comes from Hadoop's properties.
  if (spec.result.format.codec != Codec::kNone) spec.codec = spec.result.format.codec;

  const Stopwatch stopwatch;
  invocation.report->set_ends(spec.newer.shown(), spec.result.target.shown());
  const MergeResult result = run_merge(spec, stop_on_signals());
  invocation.report->set_merge(result);
  log::note(
      fmt::format("Merged into {} in {:.2f} s. {}", spec.result.target.shown(), stopwatch.seconds(), describe(result)));
  return 0;
}

}  // namespace ladle::cli
