#include "cli/kafka_options.h"

#include <cstdlib>
#include <filesystem>

#include "cli/jdbc_settings.h"
#include "cli/settings.h"
#include "cli/table_mark.h"
#include "cli/values.h"
#include "connector/kafka/destination.h"
#include "core/error.h"
#include "core/secret_names.h"

namespace ladle::cli {
namespace {

// A saved job's next run may need the file, and may start in another folder.
std::string absolute_or_empty(const std::string& path) {
  return path.empty() ? "" : std::filesystem::absolute(path).string();
}

std::string jaas_file(Properties properties) {
  if (const char* options = std::getenv("KAFKA_OPTS")) properties.set("mapreduce.map.java.opts", options);
  return java_properties(properties).get("java.security.auth.login.config").value_or("");
}

// What the job reads, and not from which value on, which changes with every run.
std::string kafka_origin(const Invocation& invocation, const std::string& table) {
  const Arguments& arguments = invocation.arguments;
  std::string url = arguments.text("connect");
  hide_in_url(url, "");
  std::vector<std::string> parts = {url, extra_options(invocation).schema, table};
  for (const char* option : {"username", "query", "where", "columns", "check-column"})
    parts.push_back(arguments.text(option));
  return join(parts, "\n");
}

}  // namespace

void check_kafka_options(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("query") && arguments.text("kafka-topic").contains(kTableMark))
    fail(ErrorKind::kUsage, "A --query has no name to put for {} in --kafka-topic.", kTableMark);
  kafka::check_topic(with_table(arguments.text("kafka-topic"), "t"));
  if (const auto brokers = arguments.value("kafka-brokers")) {
    kafka::check_brokers(*brokers);
  } else if (!arguments.has("kafka-config") && !arguments.properties().get("kafka.bootstrap.servers")) {
    fail(ErrorKind::kUsage, "--kafka-topic needs --kafka-brokers.");
  }
  if (arguments.has("kafka-key") && parse_list(arguments.text("kafka-key")).empty())
    fail(ErrorKind::kUsage, "--kafka-key names no column.");
  const FormatOptions format = format_options(invocation, "");
  if (format.format != FileFormat::kText)
    fail(ErrorKind::kUsage,
         "Messages to Kafka are text or, with --kafka-format json, JSON. Leave out the --as- option.");
  kafka::compression_type(format.codec);
}

std::shared_ptr<const Destination> kafka_destination(const Invocation& invocation, const std::string& table) {
  const Arguments& arguments = invocation.arguments;
  return kafka::make_destination({.access = {.brokers = arguments.text("kafka-brokers"),
                                             .config_file = absolute_or_empty(arguments.text("kafka-config")),
                                             .jaas_file = absolute_or_empty(jaas_file(arguments.properties())),
                                             .properties = arguments.properties()},
                                  .topic = with_table(arguments.text("kafka-topic"), table),
                                  .origin = kafka_origin(invocation, table),
                                  .id_suffix = imports_all_tables(arguments) ? "-" + table : "",
                                  .json = arguments.text("kafka-format") == "json",
                                  .key = parse_list(arguments.text("kafka-key"))});
}

std::vector<std::string> kafka_differences(const Invocation& /*invocation*/) {
  return {
      "Rows wait in $TMPDIR until all have been read, and then go to Kafka in one transaction. A consumer needs "
      "isolation.level=read_committed to be spared the messages of a run that fails while it sends."};
}

}  // namespace ladle::cli
