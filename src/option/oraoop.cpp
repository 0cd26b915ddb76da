#include "option/oraoop.h"

#include <algorithm>
#include <cctype>

#include "db/jdbc/vendor.h"
#include "option/values.h"
#include "storage/hadoop_config.h"

namespace ladle {
namespace {

constexpr std::string_view kPartitions = "oraoop.import.partitions";
constexpr std::string_view kScn = "oraoop.import.consistent.read.scn";

bool uses_oraoop(const Arguments& arguments) {
  const db::JdbcSettings named{.url = arguments.text("connect"), .manager = arguments.text("connection-manager")};
  return db::jdbc::vendor_of(named).name == db::jdbc::kOracle && !arguments.has("query") &&
         (arguments.has("direct") || named.manager.ends_with("OraOopConnManager")) &&
         !arguments.properties().flag("oraoop.disabled");
}

std::string given_scn(const Properties& properties) {
  const std::string text = hadoop_value(properties, kScn).value_or("0");
  const auto scn = parse_integer<uint64_t>(text);
  if (!scn) fail(ErrorKind::kUsage, "{} must be a whole number, not '{}'.", kScn, text);
  return *scn == 0 ? "" : std::to_string(*scn);
}

// {NAME|DEFAULT} stands for a property.
std::string with_properties(std::string statement, const Properties& properties) {
  for (size_t open = 0, close = 0;
       (close = statement.find('}', open = statement.find('{', open))) != std::string::npos;) {
    std::vector<std::string> parts = split(statement.substr(open + 1, close - open - 1), '|');
    parts.resize(2);
    const std::string value = properties.get(parts[0]).value_or(parts[1]);
    statement.replace(open, close - open + 1, value);
    open += value.size();
  }
  return statement;
}

// Oracle puts a name that has no quotes in upper case.
std::string as_oracle_name(std::string name) {
  if (name.size() > 2 && name.starts_with('"') && name.ends_with('"')) return name.substr(1, name.size() - 2);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return name;
}

}  // namespace

void apply_oraoop(const Arguments& arguments, db::JdbcSettings& settings) {
  if (!uses_oraoop(arguments)) return;
  const Properties& properties = arguments.properties();
  for (const std::string& statement :
       split(properties.get("oraoop.oracle.session.initialization.statements").value_or(""), ';')) {
    if (!trim(statement).empty() && !trim(statement).starts_with("--"))
      settings.first_statements.push_back(with_properties(std::string(trim(statement)), properties));
  }
  if (arguments.has("export-dir") || (arguments.has("hcatalog-table") && arguments.has("update-key"))) return;
  if (properties.flag("oraoop.import.consistent.read")) settings.moment = given_scn(properties);
  // The last value that such an import records is of the present, so it would skip the rows in between.
  if (!settings.moment.empty() && arguments.has("incremental"))
    fail(ErrorKind::kUsage, "An incremental import cannot read at a given SCN. Leave out {}.", kScn);
  settings.omits_large_objects = properties.flag("oraoop.import.omit.lobs.and.long");
  for (const std::string& partition : hadoop_list(properties, kPartitions))
    settings.partitions.push_back(as_oracle_name(partition));
}

void apply_oraoop(const Arguments& arguments, std::vector<std::string>& update_key, bool& upserts) {
  if (!uses_oraoop(arguments) || update_key.empty()) return;
  upserts = upserts || arguments.properties().flag("oraoop.export.merge");
  update_key.append_range(hadoop_list(arguments.properties(), "oraoop.update.key.extra.columns"));
}

std::vector<std::string> refused_oraoop_properties(const Arguments& arguments) {
  std::vector<std::string> refused;
  if (!uses_oraoop(arguments)) return refused;
  const Properties& properties = arguments.properties();
  if (hadoop_value(properties, "oraoop.template.table"))
    refused.emplace_back("a table that is made from a template (oraoop.template.table; create it with eval instead)");
  return refused;
}

bool oraoop_printed_times(const Arguments& arguments) {
  return uses_oraoop(arguments) && arguments.properties().flag("oraoop.timestamp.string", true);
}

}  // namespace ladle
