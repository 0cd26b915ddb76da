#include "sqoop2/other_connectors.h"

#include <regex>

#include "job/registry.h"

namespace ladle::sqoop2 {
namespace {

constexpr std::string_view kIdle = "Has no effect: it only tuned Sqoop's speed.";
constexpr size_t kLongestDatasetUri = 1024;

Connector ftp_connector(ConnectorId id, std::string_view name, std::string_view java_class) {
  using enum InputType;
  return {
      .id = id,
      .name = name,
      .java_class = java_class,
      .carried_out_by = kDirectoryConnector,
      .link = {{"linkConfig",
                "FTP Server configuration",
                {{"linkConfig.server", kString, "Hostname", "The server's name or address.", 256, true, Role::kAddress},
                 {"linkConfig.port", kInteger, "Port", "21 for FTP and 22 for SFTP, if unset.", -1, false,
                  Role::kAddress},
                 {"linkConfig.username", kString, "Username", "The user to log in as.", 256, true},
                 {"linkConfig.password", kString, "Password", "It is stored encrypted, and never shown.", 256, false,
                  Role::kSecret}}}},
      .to = {
          {"toJobConfig",
           "Output configuration",
           {{"toJobConfig.outputDirectory", kString, "Output directory", "Each run adds files to it.", 260, true}}}}};
}

Connector kite_connector() {
  using enum InputType;
  constexpr std::string_view kUriHelp = "dataset:hdfs:/PATH, dataset:file:/PATH or dataset:hive:DATABASE/TABLE.";
  return {.id = ConnectorId::kKite,
          .name = "kite-connector",
          .java_class = "org.apache.sqoop.connector.kite.KiteConnector",
          .carried_out_by = kDirectoryConnector,
          .link = {{"linkConfig",
                    "Global configuration",
                    {{"linkConfig.authority", kString, "HDFS host and port",
                      "That of the NameNode or the metastore, for a URI that has none.", 255, false, Role::kAddress},
                     {"linkConfig.confDir", kString, "Hadoop conf directory",
                      "A folder of Hadoop's *-site.xml files on the server.", 255, false, Role::kAddress}}}},
          .from = {{"fromJobConfig",
                    "Source configuration",
                    {{"fromJobConfig.uri", kString, "Dataset URI", kUriHelp, 255, true}}}},
          .to = {{"toJobConfig",
                  "Target configuration",
                  {{"toJobConfig.uri", kString, "Dataset URI", kUriHelp, 255, true},
                   {"toJobConfig.fileFormat", kEnum, "File format", "That of the new dataset.", -1, true, Role::kPlain,
                    "CSV,AVRO,PARQUET"}}}}};
}

Connector oracle_connector() {
  using enum InputType;
  return {
      .id = ConnectorId::kOracle,
      .name = "oracle-jdbc-connector",
      .java_class = "org.apache.sqoop.connector.jdbc.oracle.OracleJdbcConnector",
      .carried_out_by = kTableConnector,
      .link = {{"connectionConfig",
                "Oracle connection configuration",
                {{"connectionConfig.connectionString", kString, "JDBC connection string", "The database's JDBC URL.",
                  128, true, Role::kAddress},
                 {"connectionConfig.username", kString, "Username", "The user to log in as.", 40},
                 {"connectionConfig.password", kString, "Password", "It is stored encrypted, and never shown.", 40,
                  false, Role::kSecret},
                 {"connectionConfig.jdbcProperties", kMap, "JDBC connection properties",
                  "Further parameters of the connection.", -1, false, Role::kAddress,
                  "password,passphrase,pwd,secret,token"},
                 {"connectionConfig.timeZone", kString, "Session time zone", "GMT, if unset."},
                 {"connectionConfig.actionName", kString, "Session action name", "Has no effect."},
                 {"connectionConfig.fetchSize", kInteger, "JDBC fetch size",
                  "How many rows the driver fetches at a time."},
                 {"connectionConfig.initializationStatements", kList, "Session initialization statements",
                  "They run on each connection."},
                 {"connectionConfig.jdbcUrlVerbatim", kBoolean, "Use JDBC connection string verbatim",
                  "Has no effect: it always is."},
                 {"connectionConfig.racServiceName", kString, "RAC service name",
                  "Has no effect: name the service in the connection string."}}}},
      .from = {{"fromJobConfig",
                "From Oracle configuration",
                {{"fromJobConfig.tableName", kString, "Table name", "TABLE or SCHEMA.TABLE.", 2000, true},
                 {"fromJobConfig.columns", kList, "Columns", "Those to read, if not all."},
                 {"fromJobConfig.consistentRead", kBoolean, "Consistent read",
                  "Whether to read at the SCN below. Otherwise all connections read at that of the start."},
                 {"fromJobConfig.consistentReadScn", kLong, "Consistent read SCN", "The present, if unset or 0."},
                 {"fromJobConfig.partitionList", kList, "Partitions", "Those to read, if not all."},
                 {"fromJobConfig.dataChunkMethod", kEnum, "Data chunk method", kIdle, -1, false, Role::kPlain,
                  "ROWID,PARTITION"},
                 {"fromJobConfig.dataChunkAllocationMethod", kEnum, "Data chunk allocation method", kIdle, -1, false,
                  Role::kPlain, "ROUNDROBIN,SEQUENTIAL,RANDOM"},
                 {"fromJobConfig.whereClauseLocation", kEnum, "Where clause location", kIdle, -1, false, Role::kPlain,
                  "SUBSPLIT,SPLIT"},
                 {"fromJobConfig.omitLobColumns", kBoolean, "Omit LOB columns",
                  "Whether to leave out large objects and LONG columns."},
                 {"fromJobConfig.queryHint", kString, "Query hint", kIdle, 2000},
                 {"fromJobConfig.conditions", kString, "Conditions", "What follows WHERE.", 2000}}}},
      .to = {
          {"toJobConfig",
           "To database configuration",
           {{"toJobConfig.tableName", kString, "Table name", "TABLE or SCHEMA.TABLE.", 2000, true},
            {"toJobConfig.columns", kList, "Columns", "The columns to fill, in the order of a line's fields."},
            {"toJobConfig.templateTable", kString, "Template table name", "It must be unset.", 2000},
            {"toJobConfig.partitioned", kBoolean, "Partitioned", "Has no effect without a template."},
            {"toJobConfig.nologging", kBoolean, "Nologging", kIdle},
            {"toJobConfig.updateKey", kList, "Update key columns", "Rows with these values are updated."},
            {"toJobConfig.updateMerge", kBoolean, "Merge updates", "Whether to insert the records that match no row."},
            {"toJobConfig.dropTableIfExists", kBoolean, "Drop table if exists", "Has no effect without a template."},
            {"toJobConfig.storageClause", kString, "Template table storage clause", "Has no effect without a template.",
             2000},
            {"toJobConfig.temporaryStorageClause", kString, "Temporary table storage clause", kIdle, 2000},
            {"toJobConfig.appendValuesHint", kEnum, "Append values hint usage", kIdle, -1, false, Role::kPlain,
             "AUTO,ON,OFF"},
            {"toJobConfig.parallel", kBoolean, "Parallel", kIdle}}}}};
}

/// dataset:KIND:[//AUTHORITY]PATH[?NAME=VALUE&...]
struct Dataset {
  explicit Dataset(const std::string& uri) {
    static const std::regex form(R"(dataset:(hdfs|file|hive):?(?://([^/?]*))?([^?]*)(?:\?(.*))?)");
    std::smatch parts;
    if (uri.size() > kLongestDatasetUri || !std::regex_match(uri, parts, form))
      fail(ErrorKind::kUsage, "A dataset's URI must start with dataset:hdfs:, dataset:file: or dataset:hive:.");
    std::tie(kind, authority, path) = std::tuple(parts.str(1), parts.str(2), parts.str(3));
    steps = split(path, '/');
    std::erase(steps, "");
    std::string space = steps.size() > 1 ? steps[steps.size() - 2] : "default";
    for (const std::string& parameter : split(parts.str(4), '&')) {
      const std::string value = percent_decode(parameter.substr(parameter.find('=') + 1));
      if (parameter.starts_with("namespace=")) space = value;
      if (parameter.starts_with("dataset=") && kind == "hive") steps = {value};
      if (parameter.starts_with("location=")) location = value;
    }
    if (steps.empty()) fail(ErrorKind::kUsage, "The dataset's URI has no name.");
    steps = {space, steps.back()};
  }

  std::string kind;
  std::string authority;
  std::string path;
  /// The namespace and the name.
  std::vector<std::string> steps;
  /// Of an external table.
  std::string location;
};

std::string dataset_uri(const Values& job) {
  return job.text(job.has("toJobConfig.uri") ? "toJobConfig.uri" : "fromJobConfig.uri");
}

std::string authority_of(const Link& link, const Dataset& dataset) {
  return dataset.authority.empty() ? link.values.text("linkConfig.authority") : dataset.authority;
}

void add_ftp_properties(const Link& link, Properties& properties) {
  const bool is_sftp = link.connector == ConnectorId::kSftp;
  const std::string scheme = is_sftp ? "sftp" : "ftp";
  const std::string host(trim(link.values.text("linkConfig.server")));
  const std::string user = link.values.text("linkConfig.username");
  properties.set("fs.defaultFS", fmt::format("{}://{}:{}", scheme, host,
                                             link.values.integer("linkConfig.port").value_or(is_sftp ? 22 : 21)));
  properties.set(fmt::format("fs.{}.user.{}", scheme, host), user);
  if (const std::string password = link.values.text("linkConfig.password"); !password.empty())
    properties.set(fmt::format("fs.{}.password.{}{}", scheme, host, is_sftp ? "." + user : ""),
                   Secret(password).reveal());
}

void add_oracle_properties(const Link& link, const Values& job, Properties& properties) {
  if (const std::string zone = link.values.text("connectionConfig.timeZone"); !zone.empty())
    properties.set("oracle.sessionTimeZone", zone);
  properties.set("oraoop.oracle.session.initialization.statements",
                 join(link.values.list("connectionConfig.initializationStatements"), ";"));
  properties.set("oraoop.import.partitions", join(job.list("fromJobConfig.partitionList"), ","));
  properties.set("oraoop.import.consistent.read", job.flag("fromJobConfig.consistentRead") ? "true" : "false");
  properties.set("oraoop.import.consistent.read.scn",
                 std::to_string(job.integer("fromJobConfig.consistentReadScn").value_or(0)));
  properties.set("oraoop.import.omit.lobs.and.long", job.flag("fromJobConfig.omitLobColumns") ? "true" : "false");
}

}  // namespace

std::vector<Connector> other_connectors() {
  return {kite_connector(),
          ftp_connector(ConnectorId::kFtp, "ftp-connector", "org.apache.sqoop.connector.ftp.FtpConnector"),
          ftp_connector(ConnectorId::kSftp, "sftp-connector", "org.apache.sqoop.connector.sftp.SftpConnector"),
          oracle_connector()};
}

void add_link_properties(const Link& link, const Values& job, Properties& properties) {
  if (link.connector == ConnectorId::kFtp || link.connector == ConnectorId::kSftp) add_ftp_properties(link, properties);
  if (link.connector == ConnectorId::kOracle) add_oracle_properties(link, job, properties);
  if (link.connector != ConnectorId::kKite) return;
  const Dataset dataset(dataset_uri(job));
  if (const std::string authority = authority_of(link, dataset); dataset.kind == "hive" && !authority.empty())
    properties.set("hive.metastore.uris", "thrift://" + authority);
}

void write_to_ftp(const Values& to, Arguments& options) {
  options.set("target-dir", to.text("toJobConfig.outputDirectory"));
  options.set("append", "");
}

void check_kite_uri(const std::string& uri) { std::ignore = Dataset(uri); }

void use_kite_dataset(const Link& link, const Values& job, bool is_target, Endpoint& end) {
  const Dataset dataset(dataset_uri(job));
  const std::string format = job.text("toJobConfig.fileFormat");
  Arguments& options = end.options;
  if (format == "AVRO") options.set("as-avrodatafile", "");
  if (format == "PARQUET") options.set("as-parquetfile", "");
  if (dataset.kind == "hive") {
    end.connector = "hive";
    options.set(is_target ? "hive-database" : "hcatalog-database", dataset.steps.front());
    options.set(is_target ? "hive-table" : "hcatalog-table", dataset.steps.back());
    if (!is_target) return;
    for (const char* flag : {"hive-import", "create-hive-table"}) options.set(flag, "");
    if (!dataset.location.empty()) options.set("external-table-dir", dataset.location);
    return;
  }
  const std::string authority = dataset.kind == "hdfs" ? authority_of(link, dataset) : "";
  const std::string root =
      dataset.path.starts_with('/') || !authority.empty() ? fmt::format("{}://{}/", dataset.kind, authority) : "";
  options.set(is_target ? "target-dir" : "export-dir", root + dataset.path);
  // In Kite's CSV, NULL is an empty field.
  if (is_target && format != "CSV") return;
  for (const char* option : {"null-string", "null-non-string"})
    options.set(is_target ? option : fmt::format("input-{}", option), "");
}

void use_oracle_table(const Link& link, const Values& job, bool is_target, Arguments& options) {
  const std::string config = is_target ? "toJobConfig" : "fromJobConfig";
  options.set("table", job.text(config + ".tableName"));
  if (const auto columns = job.list(config + ".columns"); !columns.empty()) options.set("columns", join(columns, ","));
  if (const std::string conditions = job.text("fromJobConfig.conditions"); !trim(conditions).empty())
    options.set("where", conditions);
  if (const auto key = job.list("toJobConfig.updateKey"); !key.empty()) {
    options.set("update-key", join(key, ","));
    if (job.flag("toJobConfig.updateMerge")) options.set("update-mode", "allowinsert");
  }
  if (is_target) options.set("commit", "atomic");
  // That is how Sqoop 1 chose the same connector.
  if (link.values.text("connectionConfig.connectionString").starts_with("jdbc:oracle:")) options.set("direct", "");
}

void check_oracle_target(const Values& to, Problems& problems) {
  if (!trim(to.text("toJobConfig.templateTable")).empty())
    problems.error("toJobConfig.templateTable",
                   "Ladle makes no table from a template. Create the table, and unset this.");
}

}  // namespace ladle::sqoop2
