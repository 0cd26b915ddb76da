#include "cli/query_tools.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/interruption.h"
#include "core/characters.h"
#include "core/console.h"
#include "core/log.h"
#include "db/drivers/drivers.h"
#include "option/database.h"
#include "option/settings.h"

namespace ladle::cli {
namespace {

constexpr int64_t kWidestCell = 20;

std::unique_ptr<db::Connection> connect(const Invocation& invocation) {
  db::ConnectOptions options = connect_options(invocation.arguments);
  options.purpose = db::Purpose::kStatement;
  return db::connect_database(options, stop_on_signals());
}

// Scripts cut these lines at the bars, so a long value is never shortened.
std::string line_of(const db::Row& cells, const std::vector<int64_t>& widths) {
  std::string line = "| ";
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string text = cells[i].value_or("(null)");
    // Java's length: one for each character, and one more beyond the basic plane.
    const auto length = static_cast<int64_t>(count_characters(text)) +
                        std::ranges::count_if(text, [](char c) { return (c & 0xF8) == 0xF0; });
    line.append(text).append(std::max<int64_t>(widths[i] - length, 0), ' ').append(" | ");
  }
  return line + "\n";
}

int print_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) print(name + "\n");
  return 0;
}

}  // namespace

int run_eval_tool(const Invocation& invocation) {
  std::vector<int64_t> widths;
  std::string rule = "-\n";
  const auto start = [&](const std::vector<db::Heading>& headings) {
    db::Row labels;
    for (const db::Heading& heading : headings) {
      widths.push_back(std::min(heading.width, kWidestCell));
      labels.emplace_back(heading.label);
      rule.insert(0, widths.back() + 3, '-');
    }
    print(rule + line_of(labels, widths) + rule);
  };
  const auto changed =
      connect(invocation)
          ->evaluate(invocation.arguments.text("query"),
                     {.start = start, .row = [&](const db::Row& row) { print(line_of(row, widths)); }});
  if (!changed) {
    print(rule);
  } else if (invocation.arguments.as_sqoop()) {
    log::sqoop_line("tool.EvalSqlTool", fmt::format("{} row(s) updated.", *changed));
  } else {
    log::note(fmt::format("{} row(s) updated.", *changed));
  }
  return 0;
}

int run_list_databases_tool(const Invocation& invocation) { return print_names(connect(invocation)->list_databases()); }

int run_list_tables_tool(const Invocation& invocation) {
  return print_names(connect(invocation)->list_tables(schema_option(invocation.arguments), false));
}

}  // namespace ladle::cli
