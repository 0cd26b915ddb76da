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

Quoting quoting_of(const TextOptions& given, bool from_spark, bool is_named_csv) {
  if (given.quotes == "none") return Quoting::kSqoop;
  if (!given.quotes.empty()) return given.quotes == "doubled" ? Quoting::kRfc4180 : Quoting::kBackslash;
  if (from_spark && given.escape == "\\") return Quoting::kBackslash;
  if (from_spark && given.escape.empty()) return Quoting::kSpark;
  if (!given.enclose.empty() || !given.escape.empty()) return Quoting::kSqoop;
  if (is_named_csv) return Quoting::kRfc4180;
  return given.own_delimiters ? Quoting::kSqoop : Quoting::kImported;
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
  const std::string name = lower(without_codec_extension(file_name));
  if (name.contains(".escaped"))
    return {.options = as_in_hive_table(options), .from_hadoop = true, .hive_escapes = true};
  Syntax syntax{.options = options,
                .from_hadoop = is_hadoop_name(name),
                .is_named_csv = name.ends_with(".csv") || name.ends_with(".tsv")};
  TextOptions& marks = syntax.options;
  static const std::regex spark_name(R"(part-.{0,200}[-.]c\d{3}\.csv)");
  const bool from_spark = std::regex_match(name, spark_name);
  if (from_spark && !marks.null_string) marks.null_string = "";
  syntax.quoting = quoting_of(options, from_spark, syntax.is_named_csv);
  if (marks.quotes == "none") marks.enclose.clear();
  if (name.ends_with(".tsv") && !options.own_delimiters) marks.field = "\t";
  if (syntax.quoting != Quoting::kSqoop) marks.escape.clear();
  if (syntax.quoting != Quoting::kSqoop && marks.enclose.empty()) marks.enclose = "\"";
  return syntax;
}

Syntax exact_csv(Syntax syntax) {
  TextOptions& marks = syntax.options;
  syntax.is_exact_csv = syntax.is_named_csv = true;
  if (marks.quotes.empty()) syntax.quoting = Quoting::kRfc4180;
  if (marks.enclose.empty() && syntax.quoting != Quoting::kSqoop) marks.enclose = "\"";
  if (!marks.null_string) marks.null_string = "";
  if (!marks.null_non_string) marks.null_non_string = "";
  return syntax;
}

}  // namespace ladle::text
