#include "option/url_parameters.h"

#include <algorithm>
#include <filesystem>

#include "db/drivers/drivers.h"
#include "db/jdbc/jvm.h"
#include "option/database.h"
#include "option/settings.h"
#include "types/zone.h"

namespace ladle {
namespace {

// The jar that the site's Sqoop used may still lie where it was.
bool has_connector_5(const Properties& hadoop) {
  db::JdbcSettings settings;
  add_jvm_settings(hadoop, settings);
  const auto is_it = [](const std::filesystem::path& jar) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(jar, ignored).filename().string().starts_with("mysql-connector-java-5.");
  };
  std::vector<std::string> entries = std::exchange(settings.jars, {});
  entries.append_range(db::jdbc::driver_class_path(settings));
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    if (!entry.ends_with('*')) return is_it(entry);
    std::error_code ignored;
    return std::ranges::any_of(std::filesystem::directory_iterator(entry.substr(0, entry.size() - 1), ignored), is_it);
  });
}

// As given, where the driver would have used it.
std::string converting_zone(const Arguments& arguments, const db::Url& url) {
  const Properties& parameters = url.parameters;
  const auto named_zone = db::driver_of(url).named_zone;
  std::string zone = named_zone != nullptr ? named_zone(url) : "";
  if (zone.empty() || equal_ignoring_case(zone, "local") || !parameters.flag("preserveinstants", true)) return "";
  // Version 5.1 converted only when asked to.
  const bool asks = parameters.flag("usetimezone") || !parameters.flag("uselegacydatetimecode", true);
  return asks || parameters.get("connectiontimezone") || !has_connector_5(arguments.properties()) ? zone : "";
}

bool are_one_zone(const std::string& a, const std::string& b) {
  return a == b || (Zone(a).fixed_offset() && Zone(a).fixed_offset() == Zone(b).fixed_offset());
}

bool is_obeyed(const Arguments& arguments, const std::string& zone) {
  return arguments.as_sqoop() && !arguments.has("time-zone") && !equal_ignoring_case(zone, "server");
}

}  // namespace

std::string connectors_zone(const Arguments& arguments, const db::Url& url, const std::string& own_zone) {
  std::string zone = converting_zone(arguments, url);
  return zone.empty() || !is_obeyed(arguments, zone) || are_one_zone(zone, own_zone) ? "" : zone;
}

std::vector<std::string> idle_parameters(const Arguments& arguments) {
  if (!db::engine_of(arguments.text("connect"))) return {};
  const db::Url url = url_with_parameters(arguments);
  std::vector<std::string> lines;
  for (const auto& [name, harmless] : db::driver_of(url).idle_parameters) {
    const auto value = url.parameters.get(lower(name));
    if (value && !harmless.contains(" " + lower(*value) + " "))
      lines.push_back(fmt::format("The URL's {}={} changed values under Sqoop, and has no effect here.", name, *value));
  }
  const std::string zone = converting_zone(arguments, url);
  if (!zone.empty() && !is_obeyed(arguments, zone) && zone != sqoop_zone(arguments)) {
    lines.push_back(
        fmt::format("The URL's time zone, {}, moved timestamps under Sqoop, and does not here. A DATETIME keeps its "
                    "fields, and a TIMESTAMP its instant.",
                    zone));
  }
  return lines;
}

}  // namespace ladle
