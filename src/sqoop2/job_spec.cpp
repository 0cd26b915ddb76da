#include "sqoop2/job_spec.h"

#include "core/secret_names.h"
#include "db/query_shape.h"
#include "job/registry.h"
#include "option/shared.h"
#include "option/site.h"
#include "sqoop2/checks.h"
#include "sqoop2/other_connectors.h"
#include "storage/hadoop_config.h"
#include "storage/local.h"

namespace ladle::sqoop2 {
namespace {

constexpr int64_t kDefaultExtractors = 10;

void set_text(Arguments& arguments, std::string_view option, const std::string& value) {
  if (!value.empty()) arguments.set(option, value);
}

void set_flag(Arguments& arguments, std::string_view option, bool is_set) {
  if (is_set) arguments.set(option, "");
}

void add_all(const Properties& from, Properties& to) {
  for (const auto& [name, value] : from.entries()) to.set(name, value);
}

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

void name_table(const Values& values, std::string_view config, Arguments& options) {
  set_text(options, "schema-name", values.text(fmt::format("{}.schemaName", config)));
  set_text(options, "table", values.text(fmt::format("{}.tableName", config)));
  if (const auto columns = values.list(fmt::format("{}.columnList", config)); !columns.empty())
    options.set("column-names", pack(columns).bytes);
}

void read_table(const Job& job, bool loads_table, Arguments& options) {
  const Values& from = job.from;
  name_table(from, "fromJobConfig", options);
  set_text(options, "query", replace_all(trim(from.text("fromJobConfig.sql")), kConditionsMark, db::kConditions));
  if (const auto columns = job.to.list("toJobConfig.columnList");
      loads_table && !columns.empty() && !options.has("column-names") && !options.has("query"))
    options.set("column-names", pack(columns).bytes);
  set_text(options, "split-by", from.text("fromJobConfig.partitionColumn"));
  set_text(options, "check-column", from.text("incrementalRead.checkColumn"));
  if (options.has("check-column")) options.set("incremental", "append");
  // Sqoop filled the marks in with an increment's two ends, which bound the rows anyway.
  const std::string bounds = from.text("fromJobConfig.boundaryQuery");
  if (!options.has("incremental") || !bounds.contains('?')) set_text(options, "boundary-query", bounds);
}

void load_table(const Values& to, Arguments& options) {
  name_table(to, "toJobConfig", options);
  set_text(options, "staging-table", to.text("toJobConfig.stageTableName"));
  set_flag(options, "clear-staging-table", to.flag("toJobConfig.shouldClearStageTable"));
  options.set("commit", "atomic");
}

void use_sqoop2_files(const Values& values, std::string_view config, Arguments& options) {
  options.set("sqoop2-files", "");
  options.set("sqoop2-null", null_text(values, config));
  options.set("compression-codec", output_codec(values));
}

void read_directory(const Values& from, Arguments& options) {
  use_sqoop2_files(from, "fromJobConfig", options);
  options.set("export-dir", from.text("fromJobConfig.inputDirectory"));
  set_flag(options, "new-files", from.text("incremental.incrementalType") == "NEW_FILES");
}

void write_directory(const Values& to, Arguments& options) {
  use_sqoop2_files(to, "toJobConfig", options);
  options.set("target-dir", to.text("toJobConfig.outputDirectory"));
  set_flag(options, "as-parquetfile", output_format(to) == FileFormat::kParquet);
  set_flag(options, "as-sequencefile", output_format(to) == FileFormat::kSequence);
  set_flag(options, "append", to.flag("toJobConfig.appendMode"));
}

void write_topic(const Link& link, const Values& to, Arguments& options) {
  use_sqoop2_files(to, "toJobConfig", options);
  options.set("kafka-brokers", link.values.text("linkConfig.brokerList"));
  options.set("kafka-topic", to.text("toJobConfig.topic"));
  options.set("kafka-format", "text");
}

class Translation {
 public:
  Translation(const Job& job, const Link& from, const Link& to, const Site& site)
      : job_(job), from_(from), to_(to), site_(site), all_(link_properties(from)) {
    add_all(link_properties(to), all_);
    if (const auto jars = job.driver.list("jarConfig.extraJars"); !jars.empty()) all_.set("tmpjars", join(jars, ","));
  }

  JobSpec spec() const {
    JobSpec spec{.from = end_of(from_, job_.from), .to = end_of(to_, job_.to), .options = site_.arguments(all_)};
    Arguments& from = spec.from.options;
    switch (from_.connector) {
      case ConnectorId::kJdbc: read_table(job_, to_.connector == ConnectorId::kJdbc, from); break;
      case ConnectorId::kHdfs: read_directory(job_.from, from); break;
      case ConnectorId::kKite: use_kite_dataset(from_, job_.from, false, spec.from); break;
      case ConnectorId::kOracle: use_oracle_table(from_, job_.from, false, from); break;
      default: take_declared_inputs(connector_of(from_.connector).from, job_.from, from);
    }
    Arguments& to = spec.to.options;
    switch (to_.connector) {
      case ConnectorId::kJdbc: load_table(job_.to, to); break;
      case ConnectorId::kHdfs: write_directory(job_.to, to); break;
      case ConnectorId::kKafka: write_topic(to_, job_.to, to); break;
      case ConnectorId::kKite: use_kite_dataset(to_, job_.to, true, spec.to); break;
      case ConnectorId::kOracle: use_oracle_table(to_, job_.to, true, to); break;
      case ConnectorId::kFtp:
      case ConnectorId::kSftp:
        use_sqoop2_files(job_.to, "toJobConfig", to);
        write_to_ftp(job_.to, to);
        break;
      default: take_declared_inputs(connector_of(to_.connector).to, job_.to, to);
    }
    spec.table = from.text("table");
    set_job_options(to, spec.options);
    return spec;
  }

 private:
  Endpoint end_of(const Link& link, const Values& inputs) const {
    const std::string name(connector_of(link.connector).carried_out_by);
    if (name == kTableConnector) {
      Properties own = all_;
      add_link_properties(link, inputs, own);
      return {.connector = name, .options = database_options(link, site_.arguments(own))};
    }
    // Each link's files are reached with its own properties alone, so that its keys go nowhere else.
    Properties own;
    for (const Option& option : all_options()) {
      const std::string property = fmt::format("ladle.{}", option.name);
      if (const auto value = all_.get(property);
          value && std::ranges::contains(general_options(), option.section, &OptionSet::title))
        own.set(property, *value);
    }
    add_all(link_properties(link), own);
    add_link_properties(link, inputs, own);
    Endpoint end{.connector = name, .options = site_.arguments(own)};
    take_declared_inputs(connector_of(link.connector).link, link.values, end.options);
    return end;
  }

  void set_job_options(const Arguments& to, Arguments& options) const {
    // Each lane both extracts and loads.
    const int64_t extractors = job_.driver.integer("throttlingConfig.numExtractors").value_or(kDefaultExtractors);
    const int64_t lanes = std::min(extractors, job_.driver.integer("throttlingConfig.numLoaders").value_or(extractors));
    options.set("num-mappers", std::to_string(lanes));
    options.set("mapreduce-job-name", "Sqoop: " + job_.name);
    // Another server may have a job of the same id.
    options.set("identity", fmt::format("server job {} of {}", job_.id, job_.creation_date));
    // A link serves many jobs, of which only some have the column.
    options.set("map-column-java", options.properties().get("ladle.map-column-java"));
    options.set("optional-mappings", "");
    for (const char* mode : {"merge-key", "replace"}) options.set(mode, to.value(mode));
    set_flag(options, "append",
             to.has("append") || (!job_.position_input().empty() && to_.connector != ConnectorId::kHdfs));
  }

  static void take_declared_inputs(const Form& form, const Values& values, Arguments& options) {
    for (const Config& config : form) {
      for (const Input& input : config.inputs) {
        if (input.option.empty()) continue;
        input.type == InputType::kBoolean ? set_flag(options, input.option, values.flag(input.name))
                                          : set_text(options, input.option, values.text(input.name));
      }
    }
  }

  const Job& job_;
  const Link& from_;
  const Link& to_;
  const Site& site_;
  /// For the job as a whole.
  Properties all_;
};

}  // namespace

Arguments Site::arguments(const Properties& own) const {
  // None is a command's own, which would go into a cluster's record of the job.
  Arguments arguments(all_options(), {.defaults = own.entries(), .as_sqoop = as_sqoop});
  arguments.add_defaults(properties);
  add_site_properties(arguments, false);
  return arguments;
}

Arguments database_options(const Link& link, Arguments arguments) {
  const Values& values = link.values;
  const std::string config = link.connector == ConnectorId::kOracle ? "connectionConfig." : "linkConfig.";
  arguments.set("connect", values.text(config + "connectionString"));
  set_text(arguments, "driver", values.text(config + "jdbcDriver"));
  arguments.set("fetch-size", std::to_string(std::max<int64_t>(values.integer(config + "fetchSize").value_or(0), 0)));
  Properties::Entries parameters(std::from_range, values.map(config + "jdbcProperties"));
  if (const std::string user = values.text(config + "username"); !user.empty()) parameters["user"] = user;
  if (const std::string password = values.text(config + "password"); !password.empty())
    parameters["password"] = password;
  arguments.set("parameters", pack(parameters).bytes);
  return arguments;
}

JobSpec job_spec(const Job& job, const Link& from, const Link& to, const Site& site) {
  return Translation(job, from, to, site).spec();
}

}  // namespace ladle::sqoop2
