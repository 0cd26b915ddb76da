#include "format/text/syntax.h"

#include <algorithm>
#include <regex>

#include "core/strings.h"
#include "format/compressed_stream.h"

namespace ladle::text {
namespace {

// part-00000, ANYTHING-m-00000, or Hive's 000000_0.
bool is_hadoop_name(std::string_view name) {
  const auto digits_at = [name](size_t at, size_t count) {
    return at + count <= name.size() && std::ranges::all_of(name.substr(at, count), is_digit);
  };
  const auto has_task = [&](std::string_view mark) {
    return name.contains(mark) && digits_at(name.rfind(mark) + mark.size(), 5);
  };
  return name.starts_with("part-") || has_task("-m-") || has_task("-r-") ||
         (digits_at(0, 6) && digits_at(7, 1) && name[6] == '_');
}

TextOptions as_in_hive_table(const TextOptions& options) {
  return {.field = options.own_delimiters ? options.field : "\1",
          .record = options.record,
          .escape = "\\",
          .own_delimiters = true,
          .null_string = options.null_string.value_or(std::string(kBackslashNull)),
          .null_non_string = options.null_non_string.value_or(std::string(kBackslashNull))};
}

}  // namespace

Syntax syntax_of(std::string_view file_name, const TextOptions& options) {
  std::string name = lower(file_name);
  name.resize(name.size() - extension_of(codec_of_file(file_name)).size());
  if (name.contains(".escaped"))
    return {.options = as_in_hive_table(options), .from_hadoop = true, .hive_escapes = true};
  Syntax syntax{.options = options,
                .from_hadoop = is_hadoop_name(name),
                .is_named_csv = name.ends_with(".csv") || name.ends_with(".tsv")};
  TextOptions& marks = syntax.options;
  static const std::regex spark_name(R"(part-.{0,200}[-.]c\d{3}\.csv)");
  const bool from_spark = std::regex_match(name, spark_name);
  if (from_spark && !marks.null_string) marks.null_string = "";
  if (marks.quotes == "none") {
    marks.enclose.clear();
  } else if (marks.quotes == "backslash" || (marks.quotes.empty() && from_spark && marks.escape == "\\")) {
    syntax.quoting = Quoting::kBackslash;
  } else if (marks.quotes == "doubled") {
    syntax.quoting = Quoting::kRfc4180;
  } else if (from_spark && marks.escape.empty()) {
    syntax.quoting = Quoting::kSpark;
  } else if (!marks.enclose.empty() || !marks.escape.empty()) {
    return syntax;
  } else if (syntax.is_named_csv) {
    syntax.quoting = Quoting::kRfc4180;
  } else if (!options.own_delimiters) {
    syntax.quoting = Quoting::kImported;
  }
  if (name.ends_with(".tsv") && !options.own_delimiters) marks.field = "\t";
  if (syntax.quoting != Quoting::kSqoop) marks.escape.clear();
  if (syntax.quoting != Quoting::kSqoop && marks.enclose.empty()) marks.enclose = "\"";
  return syntax;
}

}  // namespace ladle::text
