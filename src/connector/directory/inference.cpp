#include "connector/directory/inference.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "connector/directory/file_rows.h"
#include "connector/file_columns.h"
#include "core/error.h"
#include "types/parse.h"

namespace ladle {
namespace {

// SQLite keeps a decimal of up to so many digits as a number.
constexpr int kSmallDecimal = 15;

bool has_needless_zero(const Numeral& number) {
  return number.whole.empty() || (number.whole.size() > 1 && number.whole.front() == '0');
}

/// What all of one column's values have been able to be so far.
class Evidence {
 public:
  void add(const Array& texts) {
    for (int64_t row = 0; row < texts.size() && !kinds_.empty(); ++row) {
      if (texts.is_null(row)) continue;
      const std::string_view text = texts.bytes(row);
      (text.empty() ? has_empty_ : has_values_) = true;
      if (!text.empty()) std::erase_if(kinds_, [&](Kind kind) { return !fits(kind, text); });
    }
  }

  /// After each file.
  void add(FileRows::Hint hint) {
    if (std::exchange(has_empty_, false) && hint.empty_is_string) kinds_.clear();
    // JSON has only strings for dates, and for the numbers that it lacks.
    if (hint.has_strings && !(hint.has_others && has_odd_numbers_))
      std::erase_if(kinds_, [](Kind kind) { return kind < Kind::kDate; });
  }

  Column column(std::string name) const {
    for (const Kind kind : has_values_ ? kinds_ : std::vector<Kind>()) {
      if (kind != Kind::kDecimal) return {.name = std::move(name), .kind = kind};
      const int digits = whole_ + scale_;
      if (digits <= kMaxPrecision)
        return decimal_column(std::move(name), JdbcType::kDecimal,
                              digits <= kSmallDecimal ? kSmallDecimal : kMaxPrecision, scale_);
    }
    return {.name = std::move(name)};
  }

 private:
  bool fits(Kind kind, std::string_view text) {
    if (kind == Kind::kBoolean) return text == "true" || text == "false";
    if (kind >= Kind::kDate) return fits_calendar(kind, text);
    const bool is_odd = text == "NaN" || text == "Infinity" || text == "-Infinity";
    has_odd_numbers_ = has_odd_numbers_ || is_odd;
    if (is_odd) return kind == Kind::kDouble;
    // A code such as 007 or +44 is no number.
    const auto number = parse_numeral(text);
    if (!number || has_needless_zero(*number) || text.front() == '+' || !is_digit(text.back())) return false;
    if (kind == Kind::kDouble)
      return (text.size() <= kSmallDecimal && number->exponent == 0) || is_a_double(*number, text);
    if (text.find_first_of("eE") != std::string_view::npos) return false;
    if (number->negative && text.find_first_of("123456789") == std::string_view::npos) return false;
    if (kind == Kind::kInt64) return parse_integer<int64_t>(text).has_value();
    whole_ = std::max(whole_, static_cast<int>(std::min<size_t>(number->whole.size(), 1000)));
    scale_ = std::max(scale_, static_cast<int>(std::min<size_t>(number->fraction.size(), 1000)));
    return true;
  }

  // A code such as 12E3 has no point and no sign in its exponent.
  static bool is_a_double(const Numeral& number, std::string_view text) {
    if (number.exponent != 0 && text.find_first_of(".+-", 1) == std::string_view::npos) return false;
    const auto real = parse_real<double>(text);
    const std::string shortest = fmt::format("{}", real.value_or(0));
    const auto printed = parse_numeral(shortest);
    return real && printed && same_number(*printed, number);
  }

  // Only the years that every database has.
  static bool fits_calendar(Kind kind, std::string_view text) {
    constexpr size_t kDateBytes = std::string_view("2024-01-31").size();
    if (text.size() < kDateBytes || text[4] != '-' || text.front() < '1' || text.front() > '9' || text.ends_with('C'))
      return false;
    const auto time = parse_timestamp(text);
    if (!time || !time->exact) return false;
    return kind == Kind::kDate ? text.size() == kDateBytes
                               : time->offset_seconds.has_value() == (kind == Kind::kInstant);
  }

  /// The best first.
  std::vector<Kind> kinds_{Kind::kBoolean, Kind::kInt64,     Kind::kDecimal, Kind::kDouble,
                           Kind::kDate,    Kind::kTimestamp, Kind::kInstant};
  bool has_values_ = false;
  bool has_empty_ = false;
  bool has_odd_numbers_ = false;
  int whole_ = 0;
  int scale_ = 0;
};

// In the order in which they first appear. Nothing if a file has types.
std::optional<Schema> named_columns_of(const FileSourceSpec& spec, std::span<const Location> files) {
  Schema columns;
  std::set<std::string> known;
  const auto add = [&](const std::string& name) {
    if (known.insert(lower(name)).second) columns.push_back({.name = name});
  };
  for (const Location& file : files) {
    const FileFormat format = format_of(*file.open(), spec.format);
    if (!is_any_text(format)) return std::nullopt;
    std::ranges::for_each((format == FileFormat::kJson ? names_in_json : names_in_header)(file, spec), add);
    for (const Partition& partition : partitions_of(file, spec.dataset)) {
      if (partition.is_inner && !columns.empty()) add(partition.key);
    }
  }
  return columns.empty() ? std::nullopt : std::optional(columns);
}

}  // namespace

std::optional<Schema> infer_columns(const FileSourceSpec& spec, std::span<const Location> files) {
  if (spec.format.types == TypeSystem::kSqoop2) return std::nullopt;
  if (!can_be_read_again(files))
    fail(ErrorKind::kUsage, "'{}' is a pipe, and a table is made only from files. Create the table first.",
         spec.dataset.shown());
  const std::optional<Schema> texts = named_columns_of(spec, files);
  if (!texts) return std::nullopt;
  std::map<std::string, Evidence> evidence;
  for (const Location& file : files) {
    const std::unique_ptr<FileRows> rows = open_rows({.location = file, .spec = spec, .expected = texts});
    const Schema& found = rows->schema();
    if (found.empty()) continue;
    LossLog losses(AllowedLosses().set());
    rows->read(losses, [&](const Batch& batch) {
      // Malformed records are for the load to report, or to set aside.
      std::vector<int64_t> sound(std::from_range, std::views::iota(int64_t{0}, batch.rows));
      for (const LossLog::Refusal& refusal : losses.take_refusals()) sound[refusal.row] = -1;
      const Batch kept = std::erase(sound, -1) > 0 ? take_rows(found, batch, sound) : batch;
      for (size_t i = 0; i < found.size(); ++i) evidence[found[i].name].add(kept.columns[i]);
    });
    for (size_t i = 0; i < found.size(); ++i) evidence[found[i].name].add(rows->hint(i));
  }
  Schema columns;
  for (const Column& text : *texts) columns.push_back(evidence[text.name].column(text.name));
  return columns;
}

}  // namespace ladle
