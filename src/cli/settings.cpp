#include "cli/settings.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/jdbc_settings.h"
#include "cli/password.h"
#include "cli/run_options.h"
#include "cli/url_parameters.h"
#include "cli/values.h"
#include "codegen/record_class.h"
#include "core/error.h"
#include "core/log.h"
#include "db/jdbc/vendor.h"
#include "engine/throttle.h"
#include "format/codec_names.h"
#include "storage/local.h"
#include "types/zone.h"

namespace ladle::cli {
namespace {

constexpr int kDefaultMappers = 4;
constexpr int kMostMappers = 1024;

void add_parameters(const std::string& path, db::Url& url) {
  const Properties parameters = parse_java_properties(read_local_file(path));
  for (const auto& [name, value] : parameters.entries()) url.set_parameter(name, value);
}

bool has_independent_readers(const Arguments& arguments) {
  const std::string mode = arguments.value("snapshot").value_or("shared");
  if (mode != "shared" && mode != "none") fail(ErrorKind::kUsage, "--snapshot takes shared or none, not '{}'.", mode);
  return mode == "none";
}

std::string shown_zone(const Invocation& invocation) {
  const auto given = invocation.arguments.value("time-zone");
  std::string name = given.value_or(invocation.as_sqoop ? sqoop_zone(invocation.arguments) : "UTC");
  [[maybe_unused]] const Zone exists(name);
  return name;
}

TypeSystem type_system(const Invocation& invocation) {
  const std::string name = invocation.arguments.value("types").value_or(invocation.as_sqoop ? "sqoop" : "logical");
  if (name != "sqoop" && name != "logical") fail(ErrorKind::kUsage, "--types takes logical or sqoop, not '{}'.", name);
  return name == "sqoop" ? TypeSystem::kSqoop : TypeSystem::kLogical;
}

// `prefix` is "" for the options that write and "input-" for those that read, where NUL means "as written".
void take_delimiters(const Arguments& arguments, std::string_view prefix, TextOptions& text) {
  const std::string nul(1, '\0');
  const auto take = [&](std::string_view name, std::string& delimiter, bool optional) {
    const std::string option = fmt::format("{}{}", prefix, name);
    if (!arguments.has(option)) return false;
    text.own_delimiters = true;
    const std::string given = parse_delimiter(arguments.text(option), option);
    if (given != nul || prefix.empty()) delimiter = given == nul && optional ? "" : given;
    return given != nul;
  };
  take("fields-terminated-by", text.field, false);
  take("lines-terminated-by", text.record, false);
  take("escaped-by", text.escape, true);
  if (take("optionally-enclosed-by", text.enclose, true)) text.enclose_all = false;
  if (take("enclosed-by", text.enclose, true)) text.enclose_all = true;
}

std::optional<std::string> java_literal(const Arguments& arguments, std::string_view option) {
  return arguments.value(option).transform([&](const std::string& given) { return parse_java_literal(given, option); });
}

TextOptions text_options(const Arguments& arguments) {
  TextOptions text;
  take_delimiters(arguments, "", text);
  if (arguments.has("mysql-delimiters")) text = {.enclose = "'", .escape = "\\", .own_delimiters = true};
  text.null_string = java_literal(arguments, "null-string");
  text.null_non_string = java_literal(arguments, "null-non-string");
  text.hive_replacement = java_literal(arguments, "hive-delims-replacement").transform(codegen::unescape_replacement);
  if (arguments.has("hive-drop-import-delims")) text.hive_replacement = "";
  return text;
}

FileFormat file_format(const Arguments& arguments) {
  if (arguments.has("as-orcfile")) return FileFormat::kOrc;
  if (arguments.has("as-parquetfile")) return FileFormat::kParquet;
  if (arguments.has("as-avrodatafile")) return FileFormat::kAvro;
  return arguments.has("as-sequencefile") && !arguments.has("as-textfile") ? FileFormat::kSequence : FileFormat::kText;
}

// Sqoop's text and SequenceFiles also obeyed Hadoop's own properties.
std::optional<std::string> codec_name(const Arguments& arguments) {
  const FileFormat format = file_format(arguments);
  if (arguments.has("compression-codec") || (format != FileFormat::kText && format != FileFormat::kSequence))
    return arguments.value("compression-codec");
  const Properties& properties = arguments.properties();
  if (arguments.has("compress") ||
      !properties.flag("mapreduce.output.fileoutputformat.compress", properties.flag("mapred.output.compress")))
    return std::nullopt;
  return properties.get("mapreduce.output.fileoutputformat.compress.codec")
      .value_or(properties.get("mapred.output.compression.codec").value_or("deflate"));
}

Codec codec(const Arguments& arguments, FileFormat format) {
  const auto given = codec_name(arguments);
  if (!given && (format == FileFormat::kParquet || format == FileFormat::kOrc)) return Codec::kSnappy;
  if (!given && !arguments.has("compress")) return Codec::kNone;
  if (!given) return format == FileFormat::kAvro ? Codec::kDeflate : Codec::kGzip;
  if (const auto named = codec_named(*given)) return *named;
  fail(ErrorKind::kUsage,
       "--compression-codec takes gzip, deflate, bzip2, snappy, lz4, zstd, lzo, lzop or none, not '{}'.", *given);
}

double rate_limit(const Arguments& arguments, std::string_view option) {
  const int64_t rate = arguments.integer(option).value_or(0);
  if (rate < 0) fail(ErrorKind::kUsage, "--{} takes a positive number, or 0 for no limit, not {}.", option, rate);
  return static_cast<double>(rate);
}

}  // namespace

void check_connection_options(const Invocation& invocation) {
  if (!invocation.arguments.has("connect")) fail(ErrorKind::kUsage, "Error: Required argument --connect is missing.");
  check_password_options(invocation.arguments);
  // A mainframe's address is no URL, and a JDBC driver's is its own to judge.
  const std::string url = invocation.arguments.text("connect");
  if (db::engine_of(url) || (!url.starts_with("jdbc:") && !invocation.arguments.has("dataset"))) db::parse_url(url);
  has_independent_readers(invocation.arguments);
  extra_options(invocation);
}

// Sqoop's Oracle connector set it for itself.
std::string sqoop_zone(const Arguments& arguments) {
  const Properties& properties = arguments.properties();
  if (jdbc_vendor(arguments) == db::jdbc::kOracle) return properties.get("oracle.sessionTimeZone").value_or("GMT");
  return java_properties(properties).get("user.timezone").value_or(Zone::local_name());
}

db::Url url_with_parameters(const Arguments& arguments) {
  db::Url url = database_url(arguments);
  // A pipe can be read only once.
  if (const auto path = arguments.value("connection-param-file"); path && std::filesystem::is_regular_file(*path))
    add_parameters(*path, url);
  return url;
}

db::ConnectOptions connect_options(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const ExtraOptions extra = extra_options(invocation);
  db::ConnectOptions options{.url = database_url(arguments),
                             .client_zone = sqoop_zone(arguments),
                             .independent_readers = has_independent_readers(arguments),
                             .holds_locks = arguments.text("lock-policy") == "hold",
                             .as_sqoop = invocation.as_sqoop};
  options.url.jdbc.table_hints = extra.table_hints;
  options.url.jdbc.identity_insert = extra.identity_insert;
  if (const auto user = arguments.value("username")) options.url.user = *user;
  if (const auto password = read_password(arguments)) options.url.password = password;
  if (const auto path = arguments.value("connection-param-file")) add_parameters(*path, options.url);
  // Sqoop's MySQL connector took a YEAR for a number. Its generic one, which --driver chose, asked Connector/J.
  if (invocation.as_sqoop && options.url.engine == db::Engine::kMySql) {
    const bool is_generic = arguments.has("driver") && !arguments.has("connection-manager");
    const bool is_date = is_generic && options.url.parameters.flag("yearisdatetype", true);
    options.url.set_parameter("yearIsDateType", is_date ? "true" : "false");
  }
  options.connectors_zone = connectors_zone(invocation, options.url, options.client_zone);
  // Sqoop added this to the URL when it imported a table.
  if (allows_what_sqoop_did(parse_allowed_losses(arguments.text("allow-loss"))) && !arguments.has("query") &&
      options.url.engine == db::Engine::kMySql && !options.url.parameters.get("zerodatetimebehavior"))
    options.url.set_parameter("zeroDateTimeBehavior", "convertToNull");
  return options;
}

int mappers(const Arguments& arguments) {
  const int64_t given = arguments.integer("num-mappers").value_or(0);
  return given < 1 ? kDefaultMappers : static_cast<int>(std::min<int64_t>(given, kMostMappers));
}

void warn_of_odd_mappers(const Arguments& arguments) {
  const int used = mappers(arguments);
  if (const int64_t given = arguments.integer("num-mappers").value_or(used); given != used)
    log::warning(
        fmt::format("-m must be at {} {}, so {} is used.", given < 1 ? "least" : "most", given < 1 ? 1 : used, used));
}

ExtraOptions extra_options(const Invocation& invocation) {
  const std::vector<std::string>& extra = invocation.arguments.extra();
  const auto engine = db::engine_of(invocation.arguments.text("connect"));
  const bool takes_schema = !engine || engine == db::Engine::kPostgres;
  const bool sql_server = jdbc_vendor(invocation.arguments) == db::jdbc::kSqlServer;
  ExtraOptions options;
  for (size_t i = 0; i < extra.size(); ++i) {
    const std::string name = extra[i].substr(0, extra[i].find('='));
    const auto is = [&](const std::string& option) { return name == "--" + option || name == "-" + option; };
    const auto value = [&] {
      if (name == extra[i] && i + 1 == extra.size())
        fail(ErrorKind::kUsage, "Missing argument for option: {}", name.substr(name.find_first_not_of('-')));
      return name == extra[i] ? extra[++i] : extra[i].substr(name.size() + 1);
    };
    if (takes_schema && is("schema")) {
      options.schema = value();
    } else if (sql_server && is("table-hints")) {
      options.table_hints = value();
    } else if (sql_server && is("identity-insert")) {
      options.identity_insert = true;
    } else if (name.starts_with("--") && name != "--") {
      options.ignored.push_back(fmt::format("{} (after --)", name));
    }
  }
  return options;
}

std::string schema_option(const Invocation& invocation) {
  ExtraOptions options = extra_options(invocation);
  if (!options.ignored.empty()) log::warning(fmt::format("These have no effect: {}.", join(options.ignored, ", ")));
  return std::move(options.schema);
}

TransferOptions transfer_options(const Invocation& invocation) {
  TransferOptions options{.allowed_losses = parse_allowed_losses(invocation.arguments.text("allow-loss")),
                          .zone = shown_zone(invocation)};
  options.retry = retry_policy(invocation);
  for (const auto& [column, java_class] :
       parse_mapping(invocation.arguments.text("map-column-java"), "map-column-java")) {
    options.mappings.push_back({.column = column, .kind = kind_of_java_class(java_class)});
  }
  const RateLimits limits{.rows = rate_limit(invocation.arguments, "max-rows-per-second"),
                          .bytes = rate_limit(invocation.arguments, "max-bytes-per-second")};
  if (limits.any()) options.throttle = std::make_shared<Throttle>(limits);
  return options;
}

std::string record_class_name(const Arguments& arguments, const std::string& table) {
  if (const auto name = arguments.value("class-name")) return *name;
  const std::string name = table.empty() ? "QueryResult" : java_name(table);
  return arguments.has("package-name") ? arguments.text("package-name") + "." + name : name;
}

std::optional<codegen::RecordClass> jar_record_class(const Arguments& arguments) {
  if (!arguments.has("jar-file")) return std::nullopt;
  return codegen::read_record_class(arguments.text("jar-file"), arguments.text("class-name"));
}

TextOptions input_text_options(const Arguments& arguments) {
  TextOptions text = text_options(arguments);
  take_delimiters(arguments, "input-", text);
  text.quotes = arguments.text("input-quotes");
  text.null_string = java_literal(arguments, "input-null-string");
  text.null_non_string = java_literal(arguments, "input-null-non-string");
  return text;
}

TextOptions reading_text_options(const Arguments& arguments, const std::optional<codegen::RecordClass>& record) {
  TextOptions text = input_text_options(arguments);
  const TextOptions written = text_options(arguments);
  if (!text.null_string) text.null_string = written.null_string;
  if (!text.null_non_string) text.null_non_string = written.null_non_string;
  if (!record) return text;
  TextOptions merged = text.own_delimiters ? text : record->input;
  merged.quotes = text.quotes;
  merged.null_string = text.null_string ? text.null_string : record->input.null_string;
  merged.null_non_string = text.null_non_string ? text.null_non_string : record->input.null_non_string;
  return merged;
}

TableSpec table_spec(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  return {.schema = schema_option(invocation),
          .table = arguments.text("table"),
          .columns = parse_list(arguments.text("columns")),
          .where = std::string(trim(arguments.text("where"))),
          .query = arguments.text("query"),
          .split_by = arguments.text("split-by"),
          .boundary_query = arguments.text("boundary-query"),
          .split_limit = arguments.integer("split-limit").value_or(0),
          .one_reader_without_key = arguments.has("autoreset-to-one-mapper"),
          .independent_readers = has_independent_readers(arguments),
          .names_ignore_case = arguments.has("driver"),
          .direct = arguments.has("direct")};
}

FormatOptions format_options(const Invocation& invocation, const std::string& table) {
  const Arguments& arguments = invocation.arguments;
  const Properties& properties = arguments.properties();
  const FileFormat format = file_format(arguments);
  const auto decimal_default = [&](std::string_view part) {
    return static_cast<int>(std::clamp<int64_t>(
        properties.integer(fmt::format("sqoop.avro.logical_types.decimal.default.{}", part)).value_or(0), 0, 1000));
  };
  return {.format = format,
          .codec = codec(arguments, format),
          .deflate_level =
              static_cast<int>(std::clamp<int64_t>(properties.integer("avro.mapred.deflate.level").value_or(6), 1, 9)),
          .types = type_system(invocation),
          .zone = shown_zone(invocation),
          .text = text_options(arguments),
          .record = {.table = table,
                     .class_name = record_class_name(arguments, table),
                     .real_decimals = properties.flag(fmt::format("sqoop.{}.logical_types.decimal.enable",
                                                                  format == FileFormat::kParquet ? "parquet" : "avro")),
                     .default_precision = decimal_default("precision"),
                     .default_scale = decimal_default("scale")}};
}

}  // namespace ladle::cli
