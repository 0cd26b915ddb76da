#include "connector/table/incremental/time_column.h"

#include <array>

#include "core/error.h"
#include "types/parse.h"
#include "types/print.h"
#include "types/zone.h"

namespace ladle {
namespace {

// No clock has been put back by more than this.
constexpr int64_t kLongestStepBack = 3 * int64_t{3600} * kMicrosPerSecond;

std::string timestamp_text(Time time) {
  std::array<char, kLongestPrinted + kPadding> text{};
  return {text.data(), print_timestamp(text.data(), time, false)};
}

std::string seconds_text(Time time) {
  std::array<char, kLongestPrinted + kPadding> text{};
  return {text.data(), print_decimal(text.data(), time, 6)};
}

// MySQL compares a TIMESTAMP by its local time, which goes back each autumn. Its seconds since 1970 never do.
std::string in_utc(const std::string& timestamp) {
  return fmt::format("(CAST('1970-01-01' AS DATETIME(6)) + INTERVAL UNIX_TIMESTAMP({}) SECOND)", timestamp);
}

}  // namespace

TimeColumn::TimeColumn(const CheckedRows& rows, std::string zone)
    : rows_(rows),
      dialect_(rows.connection().dialect()),
      zone_(std::move(zone)),
      holds_instants_(rows.is_shown_locally() ||
                      (!dialect_.compares_local_times && rows.column().kind == Kind::kInstant)),
      sql_(rows.is_shown_locally() ? in_utc(rows.sql()) : db::fill(dialect_.sortable_time, rows.sql())) {
  if (dialect_.times_are_text()) check_texts();
}

void TimeColumn::check_texts() {
  const auto example = [&](const std::string& condition) {
    const std::string dated = fmt::format("NOT ({}) AND ({})", undated(), condition);
    return db::first_column(
        rows_.connection().first_rows(rows_.selection().rows.selecting(rows_.sql()).where(dated), 1));
  };
  sorts_by_day_ =
      example(fmt::format("{} NOT GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-*' OR {} IS NULL", rows_.sql(), sql_)).empty();
  if (sorts_by_day_) return;
  if (const auto unreadable = example(sql_ + " IS NULL"); !unreadable.empty()) {
    fail(ErrorKind::kData,
         "The check column '{}' holds '{:.40}', which is no time in a form that can be ordered. Write it as 2024-01-31 "
         "23:59:00, or convert the column in a --query.",
         name(), unreadable.front());
  }
}

std::string TimeColumn::value_of(const std::string& expression) const {
  return db::text_at(rows_.connection().query("SELECT " + expression).at(0), 0);
}

// Outside its years, MySQL gives 0 or NULL. No row is there either, so any nearby instant will do.
Time TimeColumn::to_instant(Time local) const {
  if (!rows_.is_shown_locally()) return Zone(zone_).to_instant(local).instant;
  const Time instant = parse(value_of(in_utc(fmt::format("'{}'", timestamp_text(local)))));
  return instant > 0 ? instant : local;
}

Time TimeColumn::to_local(Time instant) const {
  if (!rows_.is_shown_locally()) return Zone(zone_).to_local(instant);
  const Time local = parse(value_of(fmt::format("FROM_UNIXTIME({})", seconds_text(instant))));
  return local != kNever ? local : instant;
}

Time TimeColumn::parse(const std::optional<std::string>& text) const {
  const auto parsed = text ? parse_timestamp(*text) : std::nullopt;
  const auto local = parsed ? parsed->local_micros() : std::nullopt;
  if (!parsed || !local || *local < kFirstTime || *local > kLastTime) return kNever;
  if (parsed->offset_seconds) return *local - (*parsed->offset_seconds * kMicrosPerSecond);
  return holds_instants_ && !rows_.is_shown_locally() ? to_instant(*local) : *local;
}

Time TimeColumn::parse_position(const std::string& text) const {
  if (text.find_first_not_of("0-:. ") == std::string::npos) return kNever;
  const std::optional<int> offset = parse_timestamp(text).value_or(ParsedTimestamp{}).offset_seconds;
  if (offset.value_or(0) != 0 && !holds_instants_)
    fail(ErrorKind::kUsage, "--last-value '{}' has an offset, which '{}' cannot be compared with.", text, name());
  Time time = parse(text);
  // Sqoop left the reading to the server, which knows more forms.
  if (time == kNever && !dialect_.times_are_text()) {
    time =
        parse(value_of(fmt::format("CAST({} AS {})", rows_.connection().literal(text, {}), dialect_.timestamp_type)));
  }
  if (time == kNever)
    fail(ErrorKind::kUsage, "--last-value must be a time such as '2024-01-31 23:59:00', and not '{}'.", text);
  return rows_.is_shown_locally() && !offset ? to_instant(time) : time;
}

std::string TimeColumn::exact(Time time) const { return timestamp_text(time) + (holds_instants_ ? "+00" : ""); }

std::string TimeColumn::shown(Time time) const {
  if (!holds_instants_) return exact(time);
  const Time local = to_local(time);
  return to_instant(local) == time ? timestamp_text(local) : exact(time);
}

std::string TimeColumn::undated() const {
  std::string null = rows_.is_null();
  if (dialect_.times_are_text()) return fmt::format("{} OR {} = ''", null, rows_.sql());
  return dialect_.has_zero_dates ? fmt::format("{} OR {} = 0", null, rows_.sql()) : null;
}

std::string TimeColumn::compare(std::string_view comparison, Time time) const {
  const bool from_below = comparison.starts_with('>');
  if (time < kFirstTime) return from_below ? fmt::format("NOT ({})", undated()) : std::string(kNoRows);
  // Not every database compares a date with a timestamp.
  if (is_date() && (comparison == ">" || comparison == "<=")) time = floor_div(time, kMicrosPerDay) * kMicrosPerDay;
  const auto compared = [&](const std::string& literal) { return fmt::format("{} {} {}", sql_, comparison, literal); };
  // Where `sql_` is no plain column, a looser condition on the column itself lets the server use its index.
  if (rows_.is_shown_locally()) {
    std::string condition = compared(fmt::format("'{}'", timestamp_text(time)));
    if (!from_below) return condition;
    if (time <= kLongestStepBack) return fmt::format("{} AND {} <> 0", condition, rows_.sql());
    return fmt::format("{} AND {} >= FROM_UNIXTIME({}) - INTERVAL {} SECOND", condition, rows_.sql(),
                       seconds_text(time), kLongestStepBack / kMicrosPerSecond);
  }
  std::string text = exact(time);
  if (!dialect_.times_are_text()) return compared(rows_.connection().literal(text, rows_.column()));
  text.resize(db::kSortableTimeBytes, '0');
  std::string condition = compared(fmt::format("'{}'", text));
  if (!from_below || !sorts_by_day_) return condition;
  return fmt::format("{} AND {} >= '{:.10}'", condition, rows_.sql(), exact(time - kMicrosPerDay));
}

}  // namespace ladle
