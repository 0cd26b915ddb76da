#include "connector/kafka/connector.h"

#include <cstdlib>
#include <filesystem>

#include "connector/files.h"
#include "connector/kafka/sink.h"
#include "connector/table_mark.h"
#include "core/error.h"
#include "option/database.h"
#include "option/settings.h"
#include "option/shared.h"
#include "option/values.h"

namespace ladle {
namespace {

using namespace group;

// clang-format off
constexpr auto kDeclared = std::to_array<Option>({
    {"kafka-topic", "NAME", kImport | kNew, "Send each row to this topic; {table} stands for the source's name"},
    {"kafka-brokers", "LIST", kImport | kOurs, "HOST:PORT of one or more brokers"},
    {"kafka-config", "FILE", kImport | kOurs, "The client's properties, such as its login; also -D kafka.NAME=VALUE"},
    Option{"kafka-format", "FORM", kImport | kOurs, "text, or json for an object with a member for each column"}.one_of("text json"),
    {"kafka-key", "LIST", kImport | kNew, "The columns of each message's key"},
});
// clang-format on

// A saved job's next run may need the file, and may start in another folder.
std::string absolute_or_empty(const std::string& path) {
  return path.empty() ? "" : std::filesystem::absolute(path).string();
}

// Kafka's own tools take Java's options from $KAFKA_OPTS. They are parsed here as if they were a task's.
std::string jaas_file(Properties properties) {
  if (const char* options = std::getenv("KAFKA_OPTS")) properties.set("mapreduce.map.java.opts", options);
  return java_properties(properties).get("java.security.auth.login.config").value_or("");
}

void check_kafka_sink(const Arguments& arguments, const Situation& situation) {
  if (situation.table.empty() && !situation.takes_all_tables && arguments.text("kafka-topic").contains(kTableMark))
    fail(ErrorKind::kUsage, "A --query has no name to put for {} in --kafka-topic.", kTableMark);
  kafka::check_topic(with_table(arguments.text("kafka-topic"), "t"));
  if (const auto brokers = arguments.value("kafka-brokers")) {
    kafka::check_brokers(*brokers);
  } else if (!arguments.has("kafka-config") && !arguments.properties().get("kafka.bootstrap.servers")) {
    fail(ErrorKind::kUsage, "--kafka-topic needs --kafka-brokers.");
  }
  if (arguments.has("kafka-key") && parse_list(arguments.text("kafka-key")).empty())
    fail(ErrorKind::kUsage, "--kafka-key names no column.");
  const FormatOptions format = format_options(arguments, "");
  if (format.format != FileFormat::kText)
    fail(ErrorKind::kUsage,
         "Messages to Kafka are text or, with --kafka-format json, JSON. Leave out the --as- option.");
  kafka::compression_type(format.codec);
}

kafka::MessageForm form_of(const Arguments& arguments) {
  if (arguments.text("kafka-format") == "json") return kafka::MessageForm::kJson;
  return arguments.has("sqoop2-files") ? kafka::MessageForm::kLine : kafka::MessageForm::kText;
}

class TopicDestination final : public Destination {
 public:
  TopicDestination(const Arguments& arguments, const Situation& situation)
      : spec_{.access = {.brokers = arguments.text("kafka-brokers"),
                         .config_file = absolute_or_empty(arguments.text("kafka-config")),
                         .jaas_file = absolute_or_empty(jaas_file(arguments.properties())),
                         .properties = arguments.properties()},
              .topic = with_table(arguments.text("kafka-topic"), situation.table),
              .id_suffix = situation.takes_all_tables ? "-" + situation.table : "",
              .form = form_of(arguments),
              .format = directory_spec(arguments, situation.table).format,
              .key = parse_list(arguments.text("kafka-key"))} {
    kafka::check_topic(spec_.topic);
  }

  std::string shown() const override { return "the Kafka topic " + spec_.topic; }
  bool can_be_shared() const override { return true; }

  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const override {
    return kafka::open_sink(spec_, std::move(request), stop);
  }

 private:
  kafka::Spec spec_;
};

bool is_token_in_kafka(const Arguments& arguments, const Promise& promise, const std::stop_token& stop) {
  return kafka::was_published(promise.target, promise.token, arguments.properties(), stop);
}

std::unique_ptr<Writer> open_kafka_writer(const Packed& details, const TaskContext& context) {
  return kafka::open_message_writer(details, context, nullptr);
}

std::vector<std::string> kafka_differences(const Arguments& /*arguments*/, const Situation& /*situation*/) {
  return {
      "Rows wait in $TMPDIR until all have been read, and then go to Kafka in one transaction. A consumer needs "
      "isolation.level=read_committed to be spared the messages of a run that fails while it sends."};
}

}  // namespace

const Connector& kafka_connector() {
  static const Connector connector{
      .name = "kafka",
      .title = "Kafka",
      .number = 4,
      .options = {{"Kafka", kDeclared}},
      .sink = SinkRole{.role = {.chosen_by = "kafka-topic",
                                .takes = {&kWritingText},
                                .also_takes = "as-textfile compress compression-codec",
                                .runs_on_yarn = true,
                                .check = check_kafka_sink,
                                .differences = kafka_differences},
                       .tokens = {.scheme = kafka::kScheme, .was_committed = is_token_in_kafka},
                       .syncing = {.takes_events = true, .commits_cheaply = true},
                       .make = make_as<TopicDestination, Destination>,
                       .open_writer = open_kafka_writer}};
  return connector;
}

}  // namespace ladle
