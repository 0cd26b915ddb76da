#include "storage/hadoop_config.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <pugixml.hpp>
#include <set>

#include "core/error.h"
#include "core/home.h"
#include "storage/local.h"

namespace ladle {
namespace {

// Hadoop's own limit on substitutions. It also ends a circle of includes.
constexpr int kDeepest = 20;

std::string configuration_directory(const char* variable, std::initializer_list<const char*> homes,
                                    std::string_view below_home, std::string_view usual) {
  if (const char* directory = std::getenv(variable)) return directory;
  for (const char* home : homes) {
    if (const char* directory = std::getenv(home)) return child_of(directory, below_home);
  }
  return std::string(usual);
}

class SiteReader {
 public:
  explicit SiteReader(Properties& properties) : properties_(properties) {}

  void read_file(const std::string& path, int depth = 0) {
    if (depth > kDeepest) fail(ErrorKind::kUsage, "'{}' includes itself.", path);
    const std::string xml = read_local_file(path);
    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(xml.data(), xml.size(), pugi::parse_default | (depth > 0 ? pugi::parse_fragment : 0));
    if (!parsed)
      fail(ErrorKind::kUsage, "'{}' is not valid XML at byte {}: {}.", path, parsed.offset, parsed.description());
    if (depth == 0 && !document.child("configuration"))
      fail(ErrorKind::kUsage, "'{}' is not a Hadoop configuration: it has no <configuration> element.", path);
    read_children(document, path, depth);
  }

 private:
  static std::string_view local_name(pugi::xml_node node) {
    const std::string_view name = node.name();
    return name.substr(name.find(':') + 1);
  }

  void read_children(pugi::xml_node parent, const std::string& path, int depth) {
    for (const pugi::xml_node node : parent.children()) {
      if (local_name(node) == "property") read_property(node);
      if (local_name(node) == "include") read_included(node, path, depth + 1);
      if (local_name(node) == "configuration" && depth <= kDeepest) read_children(node, path, depth + 1);
    }
  }

  void read_property(pugi::xml_node property) {
    const auto field = [&](const char* name) { return property.attribute(name).as_string(property.child_value(name)); };
    const std::string name(trim(field("name")));
    if (!finals_.contains(name)) properties_.set(name, field("value"));
    if (trim(field("final")) == "true") finals_.insert(name);
  }

  void read_included(pugi::xml_node include, const std::string& path, int depth) {
    std::string_view link = include.attribute("href").as_string();
    if (link.starts_with("file:")) link.remove_prefix(5);
    const std::filesystem::path included = std::filesystem::path(path).parent_path() / link;
    const pugi::xml_node fallback =
        include.find_child([](pugi::xml_node node) { return local_name(node) == "fallback"; });
    if (!fallback.empty() && !std::filesystem::exists(included)) {
      if (depth <= kDeepest) read_children(fallback, path, depth);
    } else {
      read_file(included, depth);
    }
  }

  Properties& properties_;
  std::set<std::string> finals_;
};

std::optional<std::string> variable(const Properties& properties, const std::string& name) {
  if (name == "user.name") return account_name();
  if (name == "user.home") return variable(properties, "env.HOME");
  if (!name.starts_with("env.")) return properties.get(name);
  const size_t end = name.find_first_of(":-");
  const char* value = std::getenv(name.substr(0, end).substr(4).c_str());
  if (end == std::string::npos) return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
  const bool stands_in = value == nullptr || (name[end] == ':' && *value == '\0');
  return stands_in ? name.substr(name.find('-', end) + 1) : value;
}

}  // namespace

void load_hadoop_xml(const std::string& path, Properties& properties) { SiteReader(properties).read_file(path); }

void load_hadoop_site(Properties& properties, std::span<const std::string> further) {
  SiteReader reader(properties);
  const std::string hadoop = hadoop_conf_directory();
  for (const std::string& path :
       {child_of(hadoop, "core-site.xml"), std::string("/usr/share/aws/emr/emrfs/conf/emrfs-site.xml"),
        child_of(hadoop, "emrfs-site.xml"), child_of(hadoop, "hdfs-site.xml"), child_of(hadoop, "mapred-site.xml"),
        child_of(sqoop_conf_directory(), "oraoop-site.xml"), child_of(sqoop_conf_directory(), "sqoop-site.xml")}) {
    if (std::filesystem::exists(path)) reader.read_file(path);
  }
  for (const std::string& path : further) reader.read_file(path);
}

std::string hadoop_conf_directory() {
  return configuration_directory("HADOOP_CONF_DIR", {"HADOOP_COMMON_HOME", "HADOOP_HOME"}, "etc/hadoop",
                                 "/etc/hadoop/conf");
}

std::string sqoop_conf_directory() {
  return configuration_directory("SQOOP_CONF_DIR", {"SQOOP_HOME"}, "conf", "/etc/sqoop/conf");
}

std::optional<std::string> hadoop_value(const Properties& properties, std::string_view name) {
  std::string text = properties.get(name).value_or("");
  for (int steps = 0;; ++steps) {
    const size_t close = text.find('}', text.find("${"));
    if (close == std::string::npos) break;
    const size_t open = text.rfind("${", close);
    const auto value = variable(properties, text.substr(open + 2, close - open - 2));
    if (!value) break;
    if (steps == kDeepest) fail(ErrorKind::kUsage, "The property {} is defined in terms of itself.", name);
    text.replace(open, close - open + 1, *value);
  }
  return trim(text).empty() ? std::nullopt : std::optional<std::string>(trim(text));
}

std::vector<std::string> hadoop_list(const Properties& properties, std::string_view name) {
  std::vector<std::string> items;
  for (const std::string& item : split(hadoop_value(properties, name).value_or(""), ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

std::optional<int64_t> hadoop_size(const Properties& properties, std::string_view name) {
  const auto text = hadoop_value(properties, name);
  if (!text) return std::nullopt;
  const size_t power = std::string_view("kmgt").find(lower(*text).back()) + 1;
  const auto count = parse_integer<int64_t>(std::string_view(*text).substr(0, text->size() - (power > 0 ? 1 : 0)));
  if (!count || *count <= 0 || *count > INT64_MAX >> (10 * power))
    fail(ErrorKind::kUsage, "{} must be a size such as 134217728 or 128m, not '{}'.", name, *text);
  return *count << (10 * power);
}

std::string hadoop_user() {
  const char* name = std::getenv("HADOOP_USER_NAME");
  return name != nullptr && *name != '\0' ? name : account_name();
}

}  // namespace ladle
