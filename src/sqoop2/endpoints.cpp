#include "sqoop2/endpoints.h"

#include <algorithm>
#include <random>

#include "connector/formats.h"
#include "connector/kafka/destination.h"
#include "core/secret_names.h"
#include "core/strings.h"
#include "db/query_shape.h"
#include "sqoop2/checks.h"
#include "sqoop2/repository.h"
#include "storage/hadoop_config.h"
#include "storage/local.h"
#include "storage/locator/locate.h"

namespace ladle::sqoop2 {
namespace {

// All but its last five digits, which a file's number takes the place of.
std::string most_of_a_uuid() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:07x}", random(), random() >> 16, random() >> 20,
                     0x8000 | (random() >> 18), random() >> 4);
}

bool holds_anything(const Location& directory) {
  const auto found = directory.files->stat(directory.path);
  return found && (!found->is_directory || !directory.files->list(directory.path).empty());
}

class PromisingTableSink final : public TableSink {
 public:
  PromisingTableSink(std::unique_ptr<TableSink> table, Delivery delivery, std::stop_token stop)
      : table_(std::move(table)), delivery_(std::move(delivery)), stop_(std::move(stop)) {}

  std::optional<Schema> expected() const override { return table_->expected(); }
  void set_model(TableModel model) override { table_->set_model(std::move(model)); }
  Schema prepare(const Schema& offered) override { return table_->prepare(offered); }
  Converter converter(size_t column, const Column& from, const Column& stored, const Zone& zone) const override {
    return table_->converter(column, from, stored, zone);
  }
  std::unique_ptr<TaskWriter> open_writer(int task) override { return table_->open_writer(task); }
  void flush() override { table_->flush(); }
  db::LoadCounts counts() const override { return table_->counts(); }
  std::string remarks() const override { return table_->remarks(); }
  bool has_type(const db::TargetColumn& column) override { return table_->has_type(column); }
  bool can_start_over() const override { return table_->can_start_over(); }

  void commit() override {
    flush();
    throw_if_stopped(stop_);
    delivery_.receipt(std::string(kWithoutReceipt));
    table_->commit();
  }

 private:
  std::unique_ptr<TableSink> table_;
  Delivery delivery_;
  std::stop_token stop_;
};

class TableDestination final : public Destination {
 public:
  TableDestination(db::ConnectOptions database, TargetSpec target)
      : database_(std::move(database)), target_(std::move(target)) {}

  std::string shown() const override { return "the table " + target_.table; }

  std::unique_ptr<Sink> open(Delivery delivery, const std::stop_token& stop) const override {
    std::unique_ptr<TableSink> table = make_table_sink(database_, target_, delivery.tasks, nullptr, stop);
    return std::make_unique<PromisingTableSink>(std::move(table), std::move(delivery), stop);
  }

 private:
  db::ConnectOptions database_;
  TargetSpec target_;
};

}  // namespace

Properties link_properties(const Link& link) {
  Properties properties;
  if (const std::string folder = link.values.text("linkConfig.confDir"); !folder.empty()) {
    const Location conf = local_location(folder);
    for (const FileInfo& file : conf.files->list(conf.path)) {
      if (file.name.ends_with("-site.xml")) load_hadoop_xml(conf.child(file.name).path, properties);
    }
  }
  for (const auto& [name, value] : link.values.map("linkConfig.configOverrides"))
    properties.set(name, is_secret_name(name) ? Secret(value).reveal() : value);
  if (const std::string uri(trim(link.values.text("linkConfig.uri"))); !uri.empty())
    properties.set("fs.defaultFS", uri);
  return properties;
}

db::ConnectOptions database_of(const Link& link, const Site& site, const Properties& properties) {
  const Values& values = link.values;
  db::ConnectOptions options =
      site.database(properties, values.text("linkConfig.connectionString"), values.text("linkConfig.jdbcDriver"),
                    std::max<int64_t>(values.integer("linkConfig.fetchSize").value_or(0), 0));
  for (const auto& [name, value] : values.map("linkConfig.jdbcProperties")) options.url.set_parameter(name, value);
  if (const std::string user = values.text("linkConfig.username"); !user.empty()) options.url.user = user;
  if (const std::string password = values.text("linkConfig.password"); !password.empty())
    options.url.password = Secret(password);
  return options;
}

TableSpec table_source(const Values& from) {
  const std::string bounds = from.text("fromJobConfig.boundaryQuery");
  // Sqoop filled these in with an increment's two ends, which bound the rows anyway.
  const bool takes_increment = !from.text("incrementalRead.checkColumn").empty() && bounds.contains('?');
  return {.schema = from.text("fromJobConfig.schemaName"),
          .table = from.text("fromJobConfig.tableName"),
          .columns = from.list("fromJobConfig.columnList"),
          .query = replace_all(trim(from.text("fromJobConfig.sql")), kConditionsMark, db::kConditions),
          .split_by = from.text("fromJobConfig.partitionColumn"),
          .boundary_query = takes_increment ? "" : bounds,
          .names_ignore_case = true};
}

TargetSpec table_target(const Values& to) {
  return {.schema = to.text("toJobConfig.schemaName"),
          .table = to.text("toJobConfig.tableName"),
          .columns = to.list("toJobConfig.columnList"),
          .names_ignore_case = true,
          .staging_table = to.text("toJobConfig.stageTableName"),
          .clear_staging_table = to.flag("toJobConfig.shouldClearStageTable")};
}

FormatOptions output_options(const Values& to, FormatOptions options) {
  options.format = output_format(to);
  options.codec = output_codec(to);
  options.text = {.null_string = null_text(to, "toJobConfig")};
  if (options.format != FileFormat::kParquet) options.types = TypeSystem::kSqoop2;
  return options;
}

DirectorySpec output_directory(const Values& to, const Properties& properties, FormatOptions format,
                               const std::stop_token& stop) {
  DirectorySpec spec{.target = locate(to.text("toJobConfig.outputDirectory"), properties),
                     .mode = TargetMode::kAppend,
                     .format = std::move(format),
                     .inline_lob_limit = INT64_MAX,
                     .basename = most_of_a_uuid(),
                     .task_mark = "",
                     .mark_success = false};
  if (to.flag("toJobConfig.appendMode")) return spec;
  if (!spec.target.files->stat(spec.target.path)) {
    spec.mode = TargetMode::kCreate;
  } else if (holds_anything(spec.target)) {
    // This undoes what a killed run had half published.
    const StagedDirectory settled(spec.target, TargetMode::kAppend, stop);
    if (holds_anything(spec.target)) {
      fail(ErrorKind::kUsage, "The output directory '{}' is not empty. To add to it, set the job's append mode.",
           spec.target.shown());
    }
  }
  return spec;
}

std::shared_ptr<const Destination> topic_destination(const Link& link, const Job& job, const Properties& properties,
                                                     const FormatOptions& format) {
  return kafka::make_destination({.access = {.brokers = link.values.text("linkConfig.brokerList"),
                                             .config_file = properties.get("ladle.kafka-config").value_or(""),
                                             .properties = properties},
                                  .topic = job.to.text("toJobConfig.topic"),
                                  // Another server may have a job of the same id.
                                  .origin = fmt::format("server job {} of {}", job.id, job.creation_date),
                                  .lines = make_format(format),
                                  .partition_per_task = true});
}

std::shared_ptr<const Destination> table_destination(db::ConnectOptions database, TargetSpec target) {
  return std::make_shared<TableDestination>(std::move(database), std::move(target));
}

}  // namespace ladle::sqoop2
