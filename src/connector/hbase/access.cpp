#include "connector/hbase/access.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "storage/hadoop_config.h"

namespace ladle::hbase {
namespace {

constexpr std::string_view kQuorum = "hbase.zookeeper.quorum";
constexpr std::string_view kRestHost = "hbase.rest.host";
constexpr std::string_view kEveryHost = "0.0.0.0";
constexpr int64_t kUsualCellLimit = int64_t{10} << 20;

std::filesystem::path site_file() {
  const auto variable = [](const char* name) -> std::string {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
  };
  std::filesystem::path folder = variable("HBASE_CONF_DIR");
  if (folder.empty()) folder = variable("HBASE_HOME").empty() ? "/etc/hbase/conf" : variable("HBASE_HOME") + "/conf";
  return folder / "hbase-site.xml";
}

std::vector<std::string> quorum_hosts(const Properties& properties) {
  std::vector<std::string> hosts = hadoop_list(properties, kQuorum);
  for (std::string& host : hosts) {
    if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  }
  return hosts;
}

}  // namespace

void check_url(std::string_view url) {
  const size_t host = url.find("://") + 3;
  if ((!url.starts_with("http://") && !url.starts_with("https://")) || host == url.size() || url[host] == '/' ||
      url.find_first_of("@?# \t\r\n") != std::string_view::npos) {
    fail(ErrorKind::kUsage,
         "--hbase-url takes the address of HBase's REST gateway, such as http://HOST:8080, with no login or query in "
         "it.");
  }
}

Properties with_site(const Properties& job) {
  Properties merged;
  if (const std::filesystem::path file = site_file(); std::filesystem::exists(file)) {
    merged.set(kQuorum, "localhost");  // HBase's own default.
    load_hadoop_xml(file, merged);
  }
  // A job that names another cluster must not write through the gateway of the site's.
  const std::vector<std::string> own = quorum_hosts(job);
  if (!own.empty() && std::ranges::find_first_of(own, quorum_hosts(merged)) == own.end())
    merged.set(kRestHost, kEveryHost);
  for (const auto& [name, value] : job.entries()) merged.set(name, value);
  return merged;
}

std::vector<std::string> gateway_urls(const Properties& properties) {
  const std::string named = hadoop_value(properties, kRestHost).value_or(std::string(kEveryHost));
  std::vector<std::string> urls = named == kEveryHost ? quorum_hosts(properties) : std::vector{named};
  const bool tls = is_java_true(hadoop_value(properties, "hbase.rest.ssl.enabled").value_or(""));
  for (std::string& url : urls) {
    url = fmt::format("{}://{}:{}", tls ? "https" : "http", url,
                      hadoop_value(properties, "hbase.rest.port").value_or("8080"));
  }
  return urls;
}

int64_t largest_cell(const Properties& properties) {
  int64_t largest = INT32_MAX;
  for (const char* name : {"hbase.client.keyvalue.maxsize", "hbase.server.keyvalue.maxsize"}) {
    const std::string text = hadoop_value(properties, name).value_or(std::to_string(kUsualCellLimit));
    const auto limit = parse_integer<int64_t>(text);
    if (!limit) fail(ErrorKind::kUsage, "{} takes a number of bytes, not '{}'.", name, text);
    if (*limit > 0) largest = std::min(largest, *limit);
  }
  return largest;
}

}  // namespace ladle::hbase
