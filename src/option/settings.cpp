#include "option/settings.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "codegen/record_class.h"
#include "core/error.h"
#include "core/log.h"
#include "engine/throttle.h"
#include "format/codec_names.h"
#include "option/database.h"
#include "option/values.h"
#include "storage/local.h"
#include "types/zone.h"

namespace ladle {
namespace {

constexpr int kDefaultMappers = 4;
constexpr int kMostMappers = 1024;

std::string shown_zone(const Arguments& arguments) {
  const auto given = arguments.value("time-zone");
  std::string name = given.value_or(arguments.as_sqoop() ? sqoop_zone(arguments) : "UTC");
  [[maybe_unused]] const Zone exists(name);
  return name;
}

TypeSystem type_system(const Arguments& arguments, FileFormat format) {
  if (is_self_describing_text(format)) return TypeSystem::kLogical;
  if (arguments.has("sqoop2-files") && format != FileFormat::kParquet) return TypeSystem::kSqoop2;
  const std::string name = arguments.value("types").value_or(arguments.as_sqoop() ? "sqoop" : "logical");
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
  if (arguments.has("sqoop2-files")) return {.null_string = arguments.value("sqoop2-null")};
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
  if (arguments.has("as-csvfile")) return FileFormat::kCsv;
  if (arguments.has("as-jsonfile")) return FileFormat::kJson;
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

RetryPolicy retry_policy(const Arguments& arguments) {
  const auto within = [&](std::string_view option, int64_t usual, int64_t most) {
    const int64_t given = arguments.integer(option).value_or(usual);
    if (given < 0 || given > most) fail(ErrorKind::kUsage, "--{} takes 0 to {}.", option, most);
    return given;
  };
  RetryPolicy policy;
  policy.retries = static_cast<int>(within("retries", policy.retries, 100));
  policy.first_pause = std::chrono::seconds(within("retry-wait", policy.first_pause / std::chrono::seconds(1), 3600));
  return policy;
}

}  // namespace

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

TransferOptions transfer_options(const Arguments& arguments) {
  TransferOptions options{.mappings_may_miss = arguments.has("optional-mappings"),
                          .allowed_losses = parse_allowed_losses(arguments.text("allow-loss")),
                          .zone = shown_zone(arguments)};
  options.retry = retry_policy(arguments);
  for (const auto& [column, java_class] : parse_mapping(arguments.text("map-column-java"), "map-column-java")) {
    options.mappings.push_back({.column = column, .kind = kind_of_java_class(java_class)});
  }
  const RateLimits limits{.rows = rate_limit(arguments, "max-rows-per-second"),
                          .bytes = rate_limit(arguments, "max-bytes-per-second")};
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

FormatOptions format_options(const Arguments& arguments, const std::string& table) {
  const Properties& properties = arguments.properties();
  const FileFormat format = file_format(arguments);
  const auto decimal_default = [&](std::string_view part) {
    return static_cast<int>(std::clamp<int64_t>(
        properties.integer(fmt::format("sqoop.avro.logical_types.decimal.default.{}", part)).value_or(0), 0, 1000));
  };
  return {.format = format,
          .codec = codec(arguments, format),
          .deflate_level = properties.integer("avro.mapred.deflate.level").transform([](int64_t level) {
            return static_cast<int>(std::clamp<int64_t>(level, 1, 9));
          }),
          .types = type_system(arguments, format),
          .zone = shown_zone(arguments),
          .text = text_options(arguments),
          .record = {.table = table,
                     .class_name = record_class_name(arguments, table),
                     .real_decimals = properties.flag(fmt::format("sqoop.{}.logical_types.decimal.enable",
                                                                  format == FileFormat::kParquet ? "parquet" : "avro")),
                     .default_precision = decimal_default("precision"),
                     .default_scale = decimal_default("scale")}};
}

}  // namespace ladle
