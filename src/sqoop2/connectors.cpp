#include "sqoop2/connectors.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "job/registry.h"
#include "sqoop2/declared_forms.h"
#include "sqoop2/other_connectors.h"

namespace ladle::sqoop2 {
namespace {

Connector jdbc_connector() {
  using enum InputType;
  return {
      .id = ConnectorId::kJdbc,
      .name = "generic-jdbc-connector",
      .java_class = "org.apache.sqoop.connector.jdbc.GenericJdbcConnector",
      .carried_out_by = kTableConnector,
      .link = {{"linkConfig",
                "Database connection",
                {{"linkConfig.jdbcDriver", kString, "Driver class",
                  "The JDBC driver's class. MySQL, PostgreSQL and SQLite are reached without it.", 128, true,
                  Role::kAddress},
                 {"linkConfig.connectionString", kString, "Connection String", "The database's JDBC URL.", 2000, true,
                  Role::kAddress},
                 {"linkConfig.username", kString, "Username", "The user to log in as.", 40},
                 {"linkConfig.password", kString, "Password", "It is stored encrypted, and never shown.", 40, false,
                  Role::kSecret},
                 {"linkConfig.fetchSize", kInteger, "Fetch Size", "How many rows a JDBC driver fetches at a time."},
                 {"linkConfig.jdbcProperties", kMap, "Connection Properties", "Further parameters of the connection.",
                  -1, false, Role::kAddress, "password,passphrase,pwd,secret,token"}}},
               {"dialect",
                "SQL Dialect",
                {{"dialect.identifierEnclose", kString, "Identifier enclose",
                  "Has no effect: names get the database's own quotes.", 5}}}},
      .from =
          {{"fromJobConfig",
            "Database source",
            {{"fromJobConfig.schemaName", kString, "Schema name", "The table's schema, if not the default.", 50},
             {"fromJobConfig.tableName", kString, "Table name", "The table to read, unless there is a statement.", 50},
             {"fromJobConfig.sql", kString, "SQL statement", "A query with ${CONDITIONS} in its WHERE clause.", 2000},
             {"fromJobConfig.columnList", kList, "Column names", "The table's columns to read, if not all."},
             {"fromJobConfig.partitionColumn", kString, "Partition column",
              "The column whose ranges the extractors share. A table's primary key does without.", 50},
             {"fromJobConfig.allowNullValueInPartitionColumn", kBoolean, "Partition column nullable",
              "Has no effect: rows with NULL in the partition column are always read."},
             {"fromJobConfig.boundaryQuery", kString, "Boundary query",
              "A query for the least and the greatest value of the partition column to read.", 50}}},
           {"incrementalRead",
            "Incremental read",
            {{"incrementalRead.checkColumn", kString, "Check column",
              "A number, date or timestamp that grows with each new row.", 50},
             {"incrementalRead.lastValue", kString, "Last value",
              "Only rows above it are read. Each successful run moves it."}}}},
      .to = {
          {"toJobConfig",
           "Database target",
           {{"toJobConfig.schemaName", kString, "Schema name", "The table's schema, if not the default.", 50},
            {"toJobConfig.tableName", kString, "Table name", "The table to insert into.", 2000, true},
            {"toJobConfig.columnList", kList, "Column names", "The columns to fill, in the order of a line's fields."},
            {"toJobConfig.stageTableName", kString, "Staging table",
             "An empty table like the target, which lets several connections load at once.", 2000},
            {"toJobConfig.shouldClearStageTable", kBoolean, "Clear stage table",
             "Whether to empty the staging table first."}}}}};
}

Connector hdfs_connector() {
  using enum InputType;
  return {
      .id = ConnectorId::kHdfs,
      .name = "hdfs-connector",
      .java_class = "org.apache.sqoop.connector.hdfs.HdfsConnector",
      .carried_out_by = kDirectoryConnector,
      .link = {{"linkConfig",
                "HDFS cluster",
                {{"linkConfig.uri", kString, "URI",
                  "The file system, in place of fs.defaultFS: hdfs://, s3a://, gs://, abfs:// or file:///.", 255, false,
                  Role::kAddress},
                 {"linkConfig.confDir", kString, "Conf directory",
                  "A folder of Hadoop's *-site.xml files on the server.", 255, false, Role::kAddress},
                 {"linkConfig.configOverrides", kMap,
                  "Additional configs:", "Hadoop's properties, and Ladle's own options as ladle.NAME.", -1, false,
                  Role::kAddress, "password,key,secret,token"}}}},
      .from =
          {{"fromJobConfig",
            "Input configuration",
            {{"fromJobConfig.inputDirectory", kString, "Input directory", "A directory, a file or a glob.", 255, true},
             {"fromJobConfig.overrideNullValue", kBoolean, "Override null value",
              "Whether the null value stands for NULL."},
             {"fromJobConfig.nullValue", kString, "Null value", "A field without quotes that stands for NULL.", 255}}},
           {"incremental",
            "Incremental import",
            {{"incremental.incrementalType", kEnum, "Incremental type", "NEW_FILES reads each file only once.", -1,
              false, Role::kPlain, "NONE,NEW_FILES"},
             {"incremental.lastImportedDate", kDateTime, "Last imported date",
              "Files that were modified up to then are left out. Each successful run moves it."}}}},
      .to = {{"toJobConfig",
              "Target configuration",
              {{"toJobConfig.overrideNullValue", kBoolean, "Override null value",
                "Whether to write the null value for NULL."},
               {"toJobConfig.nullValue", kString, "Null value", "What to write for NULL, without quotes.", 255},
               {"toJobConfig.outputFormat", kEnum, "File format", "Text, unless another is chosen.", -1, false,
                Role::kPlain, "TEXT_FILE,SEQUENCE_FILE,PARQUET_FILE"},
               {"toJobConfig.compression", kEnum, "Compression codec", "DEFAULT is deflate.", -1, false, Role::kPlain,
                "NONE,DEFAULT,DEFLATE,GZIP,BZIP2,LZO,LZ4,SNAPPY,CUSTOM"},
               {"toJobConfig.customCompression", kString, "Custom codec",
                "With CUSTOM: the class of one of Hadoop's codecs, such as ZStandardCodec.", 255},
               {"toJobConfig.outputDirectory", kString, "Output directory",
                "It must be absent or empty, unless rows are appended.", 255, true},
               {"toJobConfig.appendMode", kBoolean, "Append mode", "Whether to add files to those that are there."}}}}};
}

Connector kafka_connector() {
  using enum InputType;
  return {.id = ConnectorId::kKafka,
          .name = "kafka-connector",
          .java_class = "org.apache.sqoop.connector.kafka.KafkaConnector",
          .carried_out_by = "kafka",
          .link = {{"linkConfig",
                    "Kafka cluster",
                    {{"linkConfig.brokerList", kString, "Kafka brokers", "HOST:PORT, with commas between them.", 1024,
                      true, Role::kAddress},
                     {"linkConfig.zookeeperConnect", kString, "Zookeeper quorum",
                      "Has no effect: only the brokers are needed.", 255}}}},
          .to = {{"toJobConfig",
                  "Output configuration",
                  {{"toJobConfig.topic", kString, "Topic", "It gets a message for each row.", 255, true}}}}};
}

}  // namespace

std::span<const Connector> all_connectors() {
  static const std::vector<Connector> connectors = [] {
    std::vector<Connector> all = {jdbc_connector(), hdfs_connector(), kafka_connector()};
    all.append_range(other_connectors());
    for (const ladle::Connector* connector : ladle::all_connectors()) {
      if (connector->number != 0 && !std::ranges::contains(all, connector->name, &Connector::carried_out_by))
        all.push_back(declared_forms(*connector));
    }
    return all;
  }();
  return connectors;
}

std::vector<Input> hadoop_inputs() {
  const Form link = hdfs_connector().link;
  return {*find_input(link, "linkConfig.confDir"), *find_input(link, "linkConfig.configOverrides")};
}

const Connector& connector_of(ConnectorId id) {
  const Connector* connector = find_connector(std::to_string(std::to_underlying(id)));
  static const Connector missing{
      .id = ConnectorId{kFirstPluginNumber - 1}, .name = "missing-plug-in", .carried_out_by = "missing-plug-in"};
  if (connector == nullptr && std::to_underlying(id) >= kFirstPluginNumber) return missing;
  if (connector == nullptr)
    fail(ErrorKind::kData, "The store names connector {}, which this version of Ladle lacks.", std::to_underlying(id));
  return *connector;
}

const Connector* find_connector(std::string_view name) {
  for (const Connector& connector : all_connectors()) {
    if (connector.name == name || std::to_string(std::to_underlying(connector.id)) == name) return &connector;
  }
  return nullptr;
}

const Form& driver_form() {
  using enum InputType;
  static const Form form = {
      {"throttlingConfig",
       "Throttling resources",
       {{"throttlingConfig.numExtractors", kInteger, "Extractors", "The most connections that read rows; 10 if unset."},
        {"throttlingConfig.numLoaders", kInteger, "Loaders", "The most files, or connections that load rows."}}},
      {"jarConfig",
       "Classpath configuration",
       {{"jarConfig.extraJars", kList, "Extra mapper jars", "Jars on the server that hold JDBC drivers."}}}};
  return form;
}

const Input* find_input(const Form& form, std::string_view name) {
  for (const Config& config : form) {
    if (const auto input = std::ranges::find(config.inputs, name, &Input::name); input != config.inputs.end())
      return &*input;
  }
  return nullptr;
}

}  // namespace ladle::sqoop2
