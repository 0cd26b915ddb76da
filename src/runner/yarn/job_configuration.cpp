#include "runner/yarn/job_configuration.h"

#include <algorithm>
#include <array>
#include <pugixml.hpp>
#include <sstream>

#include "core/environment.h"
#include "core/secret_names.h"
#include "storage/hadoop_config.h"

namespace ladle::yarn {
namespace {

using Setting = std::pair<std::string_view, std::string_view>;

constexpr auto kDefaultSettings = std::to_array<Setting>({
    // The container holds our process beside Streaming's JVM, which only waits.
    {"mapreduce.map.memory.mb", "2048"},
    {"mapreduce.client.progressmonitor.pollinterval", "250"},
    {"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "250"},
    {"yarn.app.mapreduce.am.hard-kill-timeout-ms", "1000"},
});

constexpr auto kFixedSettings = std::to_array<Setting>({
    {"mapreduce.framework.name", "yarn"},
    {"mapreduce.job.reduces", "0"},
    {"mapreduce.input.lineinputformat.linespermap", "1"},
    {"stream.map.input.ignoreKey", "true"},
    {"stream.non.zero.exit.is.failure", "true"},
    {"stream.stderr.reporter.prefix", "reporter:"},
    // A second attempt would be one more connection than -m allows.
    {"mapreduce.map.speculative", "false"},
    // That would run the tasks one after another.
    {"mapreduce.job.ubertask.enable", "false"},
    // Sqoop's output was compressed by this, and Streaming's is empty.
    {"mapreduce.output.fileoutputformat.compress", "false"},
});

// Tasks get these from the setup. Oozie's hold the whole command line.
constexpr std::array kPrivatePrefixes = {"ladle.", "sqoop.",    "oozie.",  "db.",     "hive.",    "javax.jdo.", "fs.s3",
                                         "fs.gs.", "fs.azure.", "google.", "tmpjars", "tmpfiles", "tmparchives"};
// A task needs these to reach the setup.
constexpr std::array kPublicPrefixes = {"ladle.hdfs.", "ladle.storage."};
constexpr std::array kHadoopPrefixes = {"mapred", "yarn.", "fs.", "dfs.", "hadoop.", "ipc.", "io.", "ssl."};

bool starts_with_any(std::string_view name, std::span<const char* const> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

// Whoever HDFS takes this process for.
std::string acting_user() {
  const auto proxied = nonempty_variable("HADOOP_PROXY_USER");
  return proxied ? *proxied : hadoop_user();
}

// The cluster shows a job's configuration to others, and keeps it in its history.
bool is_fit_to_publish(std::string_view name, const std::string& value) {
  if (is_secret_name(name)) return false;
  if (starts_with_any(name, kPrivatePrefixes)) return starts_with_any(name, kPublicPrefixes);
  if (!starts_with_any(name, kHadoopPrefixes)) return masked(name, value) == value;
  // A password such as "hadoop" is also a part of many an address or queue, which the job cannot do without.
  std::string url = value;
  return !lower(value).contains("password=") && (!is_url(url) || hide_in_url(url, "").empty());
}

}  // namespace

std::string job_configuration(const YarnOptions& options, const std::string& folder) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("configuration");
  const auto add = [&](std::string_view name, std::string_view value) {
    pugi::xml_node property = root.append_child("property");
    property.append_child("name").text().set(name.data(), name.size());
    property.append_child("value").text().set(value.data(), value.size());
  };
  for (const auto& [name, value] : kDefaultSettings) add(name, value);
  // It would hide the site's mapred.child.java.opts, which is not just another name for it.
  if (!options.properties.get("mapred.child.java.opts")) add("mapreduce.map.java.opts", "-Xmx256m");
  add("mapreduce.job.name", options.job_name);
  for (const Properties* layer : {&options.properties, &options.own_properties}) {
    for (const auto& [name, value] : layer->entries()) {
      if (is_fit_to_publish(name, value)) add(name, value);
    }
  }
  if (!options.given_name.empty()) add("mapreduce.job.name", options.given_name);
  for (const auto& [name, value] : kFixedSettings) add(name, value);
  add(kFolderProperty, folder);
  add(kUserProperty, acting_user());
  std::ostringstream xml;
  document.save(xml);
  return xml.str();
}

}  // namespace ladle::yarn
