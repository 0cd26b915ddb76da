#include "cli/connector_command.h"

#include "cli/interruption.h"
#include "cli/row_table.h"
#include "connector/plugin/installed.h"
#include "connector/row_counter.h"
#include "core/console.h"
#include "core/process.h"
#include "core/random_name.h"
#include "db/drivers/drivers.h"
#include "job/registry.h"
#include "job/run.h"
#include "option/site.h"

namespace ladle::cli {
namespace {

constexpr int64_t kSampleRows = 4;
constexpr std::array kSampleStatements = {
    "CREATE TABLE sample (id BIGINT PRIMARY KEY, label TEXT, price DECIMAL(8,2), ratio DOUBLE, paid BOOLEAN, day DATE,"
    " changed DATETIME, bytes BLOB)",
    "INSERT INTO sample SELECT abs(random() % 1000000000000), * FROM (VALUES"
    " ('plain', 12.5, 0.1, 1, '2024-02-29', '2024-02-29 23:59:59.123456', x'00ff'),"
    " ('Zoë, \"😀\"' || char(10) || '\\', -0.01, -1e300, 0, '1000-01-01', '1969-12-31 00:00:00', x''),"
    " ('', 0, 0, 0, '9999-12-31', '2038-01-19 03:14:08', x'0a'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL))"};

std::string_view roles_of(bool is_source, bool is_sink) {
  if (is_source && is_sink) return "source, sink";
  return is_source ? "source" : "sink";
}

int list_connectors() {
  RowTable table({{"connector"}, {"is a"}, {"chosen by"}, {"program"}});
  const auto add = [&](std::initializer_list<std::string_view> cells) {
    for (const std::string_view cell : cells) table.add(cell);
  };
  // First, so that the registry sees what they say now.
  bool has_faults = false;
  const auto programs = plugin::installed_programs();
  for (const auto& [name, program] : programs) {
    try {
      plugin::describe(name, program, true);
    } catch (const Error&) {
      has_faults = true;  // The registry warns of it.
    }
  }
  size_t plugins = 0;
  for (const Connector* connector : all_connectors()) {
    std::string chooser;
    if (connector->source) chooser = connector->source->role.chosen_by;
    if (connector->sink) chooser = connector->sink->role.chosen_by;
    chooser = chooser.substr(0, chooser.find(' '));
    plugins += connector->claims ? 1 : 0;
    add({connector->name, roles_of(connector->source.has_value(), connector->sink.has_value()),
         chooser.empty() ? "-" : "--" + chooser,
         connector->claims ? programs.at(std::string(connector->name)).string() : "built in"});
  }
  table.flush();
  return !has_faults && plugins == programs.size() ? 0 : 1;
}

class CountingSink final : public Sink {
 public:
  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    return {.stored = offered, .open = [](const Packed&, const TaskContext&) { return std::make_unique<Counting>(); }};
  }
  CommitResult commit() override { return {}; }

 private:
  struct Counting final : Writer {
    std::unique_ptr<LaneWriter> open_lane(int /*lane*/) override { return std::make_unique<RowCounter>(); }
    Staged close() override { return {}; }
  };
};

/// Takes a plug-in through what jobs rely on. Each step throws an Error if the plug-in fails it.
class PluginTest {
 public:
  PluginTest(const Connector& plugin, Arguments options) : plugin_(plugin), options_(std::move(options)) {}

  void run() {
    if (!plugin_.sink) {
      const int64_t rows = count_rows(1);
      passed(rows == count_rows(4), fmt::format("Four readers get as many rows as one: {}.", with_commas(rows)));
      return;
    }
    const SinkRole& role = *plugin_.sink;
    const std::string token = write_sample(true);
    passed(true, fmt::format("It takes {} rows with values of every kind, and commits them.", kSampleRows));
    if (const auto& was_committed = role.tokens.was_committed) {
      passed(was_committed(options_, {.token = token, .target = address_}, stop_), "It knows that commit's token.");
      passed(!was_committed(options_, {.token = random_token(), .target = address_}, stop_), "It knows no other.");
    }
    const int64_t before = count_rows(1);
    write_sample(false);
    if (!plugin_.source) return;
    passed(before >= kSampleRows && count_rows(4) == before,
           "It reads those rows, and none of a job that did not commit.");
    write_sample(true);
    passed(count_rows(4) == before + kSampleRows, "It adds rows to those that are there.");
  }

 private:
  static void passed(bool holds, std::string_view claim) {
    if (!holds) fail(ErrorKind::kData, "This does not hold: {}", claim);
    print(fmt::format("ok  {}\n", claim));
    flush_output();
  }

  int64_t move_rows(Source& source, Sink& sink) const {
    source.begin(sink.demand());
    return transfer(source, sink, {}, stop_, nullptr, thread_runner()).written.rows;
  }

  int64_t count_rows(int readers) const {
    if (!plugin_.source) return 0;
    const SourceRole& role = *plugin_.source;
    role.role.check(options_, {.table = "sample"});
    const auto origin = role.make(options_, {.table = "sample"});
    CountingSink sink;
    return move_rows(*origin->open({.readers = readers}, stop_), sink);
  }

  // Returns the commit's token.
  std::string write_sample(bool commits) {
    const TemporaryFolder folder("ladle-connector");
    const std::string file = folder.path() / "sample.db";
    const auto database = db::connect_database(
        {.url = {.database = file}, .purpose = db::Purpose::kStatement, .create_file = true}, stop_);
    for (const char* statement : kSampleStatements) database->query(statement);
    const Arguments reading(all_options(), {.options = {{"connect", "sqlite:" + file}, {"table", "sample"}}});
    const PreparedJob job({.from = {.connector = std::string(kTableConnector), .options = reading},
                           .to = {.connector = std::string(plugin_.name), .options = options_},
                           .options = reading,
                           .table = "sample"});
    const std::unique_ptr<Source> source = job.origin().open(job.read_request(false), stop_);
    const std::string token = random_token();
    const auto issue = [&](const std::string& address) {
      address_ = address;
      return token;
    };
    const auto sink =
        job.destination().open({.mode = TargetMode::kAppend, .source = source->facts(), .issue_token = issue}, stop_);
    move_rows(*source, *sink);
    if (commits) sink->commit();
    return token;
  }

  const Connector& plugin_;
  Arguments options_;
  std::stop_token stop_ = stop_on_signals();
  std::string address_;
};

int test_plugin(const std::string& name, std::span<const std::string> words, bool as_sqoop) {
  const auto programs = plugin::installed_programs();
  if (!programs.contains(name))
    fail(ErrorKind::kUsage, "There is no plug-in '{}'. It must be an executable file in $LADLE_HOME/connectors.", name);
  plugin::describe(name, programs.at(name), true);
  const Connector& connector = connector_named(name);
  if (!connector.claims) fail(ErrorKind::kUsage, "'{}' is the name of a built-in connector.", name);
  print("ok  It describes itself.\n");
  Arguments options(all_options(), words, group::kBasic | group::kConnection | group::kImport | group::kTable,
                    as_sqoop);
  add_site_properties(options, true);
  PluginTest(connector, std::move(options)).run();
  return 0;
}

}  // namespace

int run_connector_command(std::span<const std::string> words, bool as_sqoop) {
  if (words.size() == 1 && words[0] == "list") return list_connectors();
  if (words.size() < 2 || words[0] != "test")
    fail(ErrorKind::kUsage, "Give 'connector list', or 'connector test NAME' with the plug-in's options.");
  return test_plugin(words[1], words.subspan(2), as_sqoop);
}

}  // namespace ladle::cli
