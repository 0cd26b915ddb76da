#include "sqoop2/checks.h"

#include <algorithm>
#include <filesystem>

#include "connector/kafka/sink.h"
#include "core/secret_names.h"
#include "core/strings.h"
#include "db/url.h"
#include "format/codec_names.h"
#include "format/sqoop2/csv.h"
#include "sqoop2/other_connectors.h"
#include "sqoop2/secrets.h"
#include "storage/locator/locate.h"

namespace ladle::sqoop2 {
namespace {

constexpr size_t kLongestEntityName = 255;
constexpr size_t kLongestUrl = 4096;
constexpr int64_t kMostExtractors = 1024;
constexpr const char* kMaskedUrl = "The URL has asterisks in place of its password. Enter the password again.";
constexpr std::array<std::string_view, 8> kWordsInPaths = {"all",    "status",  "start", "stop",
                                                           "enable", "disable", ".",     ".."};

// Reports the usage Error that `step` may throw.
void report_failure_of(Problems& problems, std::string_view key, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    problems.error(key, error.what());
  }
}

void check_required(const Form& form, const Values& values, Problems& problems) {
  for (const Config& config : form) {
    for (const Input& input : config.inputs) {
      if (input.required && trim(values.text(input.name)).empty())
        problems.error(input.name, fmt::format("{} can't be null nor empty.", input.label));
    }
  }
}

void check_url(const Values& values, std::string_view key, Problems& problems, void (*parse)(const std::string&)) {
  const std::string url = values.text(key);
  if (url.size() > kLongestUrl) {
    problems.error(key, fmt::format("A URL may have up to {} bytes.", kLongestUrl));
  } else if (is_masked(url)) {
    problems.error(key, kMaskedUrl);
  } else if (!url.empty()) {
    report_failure_of(problems, key, [&] { parse(url); });
  }
}

void check_urls_in_maps(const Values& values, Problems& problems) {
  for (const auto& [name, value] : values.entries.items()) {
    if (!value.is_object()) continue;
    for (const auto& [key, setting] : values.map(name)) {
      if (is_url(setting) && is_masked(setting)) problems.error(name, fmt::format("{}: {}", key, kMaskedUrl));
    }
  }
}

void check_database_url(const std::string& url) {
  if (!url.starts_with("jdbc:")) fail(ErrorKind::kUsage, "The connection string must start with 'jdbc:'.");
  if (db::engine_of(url)) db::parse_url(url);
}

void check_file_system_uri(const std::string& uri) {
  Properties properties;
  properties.set("fs.defaultFS", uri);
  if (const auto scheme = unreachable_file_system("/", properties))
    fail(ErrorKind::kUsage, "Ladle cannot reach files on {}.", *scheme);
}

void check_table_source(const Values& from, Problems& problems) {
  const auto has = [&](std::string_view name) { return !trim(from.text(name)).empty(); };
  const bool has_sql = has("fromJobConfig.sql");
  const auto complain = [&](const std::string& message) { problems.error("fromJobConfig", message); };
  if (has("fromJobConfig.tableName") == has_sql) {
    complain(has_sql ? "Both table name and SQL cannot be specified." : "Either table name or SQL must be specified.");
  } else if (has_sql) {
    if (!from.text("fromJobConfig.sql").contains(kConditionsMark))
      problems.error("fromJobConfig.sql", fmt::format("The SQL statement must contain {}.", kConditionsMark));
    if (!has("fromJobConfig.partitionColumn")) complain("A partition column is required with a SQL statement.");
    if (has("fromJobConfig.schemaName")) complain("Both schema name and SQL cannot be specified.");
    if (!from.list("fromJobConfig.columnList").empty()) complain("Both column names and SQL cannot be specified.");
  }
  if (has("incrementalRead.checkColumn") != has("incrementalRead.lastValue"))
    problems.error("incrementalRead", "A check column and a last value need each other.");
}

void check_directory_target(const Values& to, Problems& problems) {
  report_failure_of(problems, "toJobConfig.nullValue", [&] { null_text(to, "toJobConfig"); });
  report_failure_of(problems, "toJobConfig.compression", [&] { output_codec(to); });
}

}  // namespace

void check_name(const std::string& name) {
  if (name.size() > kLongestEntityName || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    fail(ErrorKind::kUsage, "A name must be one line of up to {} bytes.", kLongestEntityName);
  if (std::ranges::contains(kWordsInPaths, name))
    fail(ErrorKind::kUsage, "'{}' cannot be a name, as it has a meaning in the API's paths.", name);
}

void check_link(const Link& link, Problems& problems) {
  check_required(connector_of(link.connector).link, link.values, problems);
  for (const char* key : {"linkConfig.connectionString", "connectionConfig.connectionString"})
    check_url(link.values, key, problems, check_database_url);
  check_urls_in_maps(link.values, problems);
  check_url(link.values, "linkConfig.uri", problems, check_file_system_uri);
  check_url(link.values, "linkConfig.brokerList", problems,
            [](const std::string& list) { kafka::check_brokers(list); });
  if (link.values.integer("linkConfig.fetchSize").value_or(0) < 0)
    problems.warning("linkConfig.fetchSize", "A negative fetch size has no effect: rows are always streamed.");
  const std::string folder = link.values.text("linkConfig.confDir");
  if (std::error_code ignored; !folder.empty() && !std::filesystem::is_directory(folder, ignored))
    problems.error("linkConfig.confDir", fmt::format("The server has no directory '{}'.", folder));
}

void check_job(const Job& job, ConnectorId from, ConnectorId to, JobProblems& problems) {
  auto& [of_from, of_to, of_driver] = problems;
  check_required(connector_of(from).from, job.from, of_from);
  check_required(connector_of(to).to, job.to, of_to);
  if (from == ConnectorId::kJdbc) check_table_source(job.from, of_from);
  report_failure_of(of_from, "fromJobConfig.nullValue", [&] { null_text(job.from, "fromJobConfig"); });
  if (to == ConnectorId::kHdfs) check_directory_target(job.to, of_to);
  check_url(job.from, "fromJobConfig.uri", of_from, check_kite_uri);
  check_url(job.to, "toJobConfig.uri", of_to, check_kite_uri);
  check_oracle_target(job.to, of_to);
  if (const std::string topic = job.to.text("toJobConfig.topic"); !topic.empty())
    report_failure_of(of_to, "toJobConfig.topic", [&] { kafka::check_topic(topic); });
  if (job.to.flag("toJobConfig.shouldClearStageTable") && job.to.text("toJobConfig.stageTableName").empty())
    of_to.error("toJobConfig", "There is no staging table to clear.");
  for (const std::string_view name : {"throttlingConfig.numExtractors", "throttlingConfig.numLoaders"}) {
    if (const int64_t count = job.driver.integer(name).value_or(1); count < 1 || count > kMostExtractors)
      of_driver.error(name, fmt::format("The number must be from 1 to {}.", kMostExtractors));
  }
}

FileFormat output_format(const Values& to) {
  const std::string name = to.text("toJobConfig.outputFormat");
  if (name == "PARQUET_FILE") return FileFormat::kParquet;
  return name == "SEQUENCE_FILE" ? FileFormat::kSequence : FileFormat::kText;
}

std::string output_codec(const Values& to) {
  const std::string chosen = to.text("toJobConfig.compression");
  const std::string custom(trim(to.text("toJobConfig.customCompression")));
  if ((chosen == "CUSTOM") == custom.empty())
    fail(ErrorKind::kUsage, "A custom codec and the compression CUSTOM need each other.");
  if (chosen.empty()) return "none";
  std::string name = custom.empty() ? chosen : custom;
  const std::optional<Codec> codec = codec_named(name);
  if (!codec)
    fail(ErrorKind::kUsage, "Ladle has no codec {}. It has gzip, deflate, bzip2, snappy, lz4, zstd and LZO.", name);
  if (codec == Codec::kBzip2 && output_format(to) == FileFormat::kParquet)
    fail(ErrorKind::kUsage, "Parquet cannot be compressed with bzip2.");
  return name;
}

std::optional<std::string> null_text(const Values& values, std::string_view config) {
  if (!values.flag(fmt::format("{}.overrideNullValue", config))) return std::nullopt;
  std::string text = values.text(fmt::format("{}.nullValue", config));
  sqoop2_format::check_null_text(text);
  return text;
}

}  // namespace ladle::sqoop2
