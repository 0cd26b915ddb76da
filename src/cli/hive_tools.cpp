#include "cli/hive_tools.h"

#include "cli/interruption.h"
#include "cli/transfer_tools.h"
#include "connector/files.h"
#include "connector/hive/connector.h"
#include "connector/hive/creation.h"
#include "core/console.h"
#include "core/log.h"
#include "option/settings.h"

namespace ladle::cli {

int run_create_hive_table_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string source = arguments.text("table");
  const HiveSpec spec = hive_spec(arguments, source);
  const Schema columns = offered_columns(import_job(arguments).from, stop_on_signals());
  const hive::Table table = hive_table_for_plain_text(spec, columns, format_options(arguments, source));
  if (arguments.has("hive-ddl-only")) {
    print(hive::create_statement(table, spec.creation == HiveCreation::kIfMissing) + ";\n");
    return 0;
  }
  const bool created = create_hive_table(spec, table, stop_on_signals());
  log::sqoop_line("hive.HiveImport", "Hive import complete.");
  log::note(created ? fmt::format("Created the Hive table {}.", spec.name.shown())
                    : fmt::format("The Hive table {} exists, and is left as it is.", spec.name.shown()));
  return 0;
}

std::string hive_script(const Arguments& arguments, const std::string& source, const Schema& columns, bool loads) {
  HiveSpec spec = hive_spec(arguments, source);
  spec.types_may_miss = !arguments.has("table") && !arguments.has("query");
  const hive::Table table = new_hive_table(spec, columns, directory_spec(arguments, source).format);
  std::string script;
  if (spec.creation == HiveCreation::kReplace)
    script = fmt::format("DROP TABLE IF EXISTS {};\n", hive::quote_name(spec.name));
  script +=
      hive::create_statement(table, spec.creation != HiveCreation::kNew && spec.creation != HiveCreation::kReplace) +
      ";\n";
  if (!loads) return script;
  return script +
         hive::load_statement(table, static_partition(spec.partition, table), target_directory(arguments, source).uri(),
                              spec.overwrite) +
         ";\n";
}

int print_hive_script(const JobSpec& spec) {
  Endpoint from = spec.from;
  if (spec.takes_all_tables) from.options.set("optional-mappings", "");
  print(hive_script(spec.options, spec.table, offered_columns(from, stop_on_signals()),
                    !spec.options.has("hcatalog-table")));
  return 0;
}

}  // namespace ladle::cli
