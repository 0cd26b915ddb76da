#include "cli/jdbc_settings.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "cli/oraoop.h"
#include "core/error.h"
#include "db/jdbc/vendor.h"

namespace ladle::cli {
namespace {

constexpr int64_t kLargestFetch = 1'000'000;

bool goes_through_jdbc(const Arguments& arguments) {
  const std::string url = arguments.text("connect");
  return trim(url).starts_with("jdbc:") &&
         (!db::engine_of(url) || arguments.text("connection-manager").ends_with(".GenericJdbcManager"));
}

}  // namespace

Properties java_properties(const Properties& hadoop) {
  std::string options;
  for (const char* variable : {"JAVA_TOOL_OPTIONS", "HADOOP_OPTS", "HADOOP_CLIENT_OPTS"}) {
    if (const char* value = std::getenv(variable)) options += fmt::format(" {}", value);
  }
  for (const char* property : {"mapred.child.java.opts", "mapred.map.child.java.opts", "mapreduce.map.java.opts"}) {
    options += " " + hadoop.get(property).value_or("");
  }
  Properties properties;
  std::istringstream words(replace_all(replace_all(options, "\"", ""), "'", ""));
  for (std::string word; words >> word;) {
    const size_t equals = word.find('=');
    if (word.starts_with("-D") && equals != std::string::npos && equals > 2)
      properties.set(word.substr(2, equals - 2), word.substr(equals + 1));
  }
  return properties;
}

void add_jvm_settings(const Properties& hadoop, db::JdbcSettings& settings) {
  settings.system_properties = java_properties(hadoop);
  for (const std::string& jar : split(hadoop.get("tmpjars").value_or(""), ',')) {
    if (!jar.empty()) settings.jars.push_back(jar.starts_with("file:") ? jar.substr(5) : jar);
  }
}

std::optional<std::string_view> jdbc_vendor(const Arguments& arguments) {
  if (!goes_through_jdbc(arguments)) return std::nullopt;
  return db::jdbc::vendor_of(database_url(arguments).jdbc).name;
}

db::Url database_url(const Arguments& arguments) {
  if (!goes_through_jdbc(arguments)) return db::parse_url(arguments.text("connect"));
  db::Url url = db::jdbc_url(arguments.text("connect"));
  url.jdbc.driver = arguments.text("driver");
  url.jdbc.manager = arguments.text("connection-manager");
  url.jdbc.fetch_size =
      static_cast<int>(std::clamp<int64_t>(arguments.integer("fetch-size").value_or(0), 0, kLargestFetch));
  add_jvm_settings(arguments.properties(), url.jdbc);
  apply_oraoop(arguments, url.jdbc);
  return url;
}

}  // namespace ladle::cli
