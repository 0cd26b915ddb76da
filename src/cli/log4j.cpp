#include "cli/log4j.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "core/java_text.h"
#include "option/database.h"
#include "storage/hadoop_config.h"
#include "storage/local.h"

namespace ladle::cli {

bool site_logs_to_output() {
  const Properties system = java_properties({});
  const std::string named = system.get("log4j.configuration").value_or("log4j.properties");
  // In the order of Sqoop's class path.
  std::vector<std::string> files{child_of(hadoop_conf_directory(), named), child_of(sqoop_conf_directory(), named)};
  if (named.starts_with("file:")) files = {named.substr(5)};
  std::error_code ignored;
  const auto file = std::ranges::find_if(
      files, [&](const std::string& path) { return std::filesystem::is_regular_file(path, ignored); });
  if (file == files.end() || access(file->c_str(), R_OK) != 0) return false;

  Properties site = parse_java_properties(read_local_file(*file));
  // Hadoop's script always sets this one.
  const char* root = std::getenv("HADOOP_ROOT_LOGGER");
  site.set("hadoop.root.logger", root != nullptr ? root : "INFO,console");
  for (const auto& [name, value] : system.entries()) site.set(name, value);
  const auto is_output = [&](const std::string& appender) {
    const std::string key = "log4j.appender." + appender;
    const auto target =
        hadoop_value(site, key + ".target").or_else([&] { return hadoop_value(site, key + ".Target"); });
    return hadoop_value(site, key).value_or("").ends_with(".ConsoleAppender") &&
           lower(target.value_or("")) != "system.err";
  };
  return std::ranges::any_of(std::array{"rootLogger", "rootCategory", "logger.org.apache", "logger.org.apache.sqoop"},
                             [&](const char* logger) {
                               return std::ranges::any_of(hadoop_list(site, std::string("log4j.") + logger), is_output);
                             });
}

}  // namespace ladle::cli
