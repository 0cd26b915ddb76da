#include "db/postgres/pgoutput.h"

#include <algorithm>

#include "db/postgres/decode.h"
#include "types/calendar.h"
#include "types/parse.h"

namespace ladle::db::postgres {
namespace {

template <class T, class Parse>
Decoder parsing_decoder(Parse parse) {
  return [parse](const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
    return map_values<T>(column, cells, [&](int64_t row) {
      const std::optional<T> value = parse(cells[row]);
      if (!value) fail_malformed_event();
      return *value;
    });
  };
}

// Whatever the currency's signs and separators, all of its digits are shown.
std::optional<Int128> money_in(std::string_view text) {
  uint64_t value = 0;
  for (const char c : text) value = is_digit(c) ? (value * 10) + (c - '0') : value;
  return text.contains('-') || text.contains('(') ? -Int128{value} : Int128{value};
}

Array decode_hex(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  const auto digit = [](char c) { return (c & 0xF) + (c > '9' ? 9 : 0); };
  return map_bytes(
      column, cells, cells.total_bytes() / 2, [&](int64_t row) { return cells[row].size() / 2; },
      [&](int64_t row, char* to) {
        const std::string_view text = cells[row];
        for (size_t i = 2; i + 1 < text.size(); i += 2)
          *to++ = static_cast<char>((digit(text[i]) << 4) | digit(text[i + 1]));
        return to;
      });
}

Decoder decoder_of_text(const Fetch& copied) {
  switch (copied.column.kind) {
    case Kind::kBoolean: return parsing_decoder<bool>([](std::string_view text) { return text == "t"; });
    case Kind::kInt32:
      return parsing_decoder<int32_t>([](std::string_view text) { return parse_integer<int32_t>(text); });
    case Kind::kInt64:
      return parsing_decoder<int64_t>([](std::string_view text) { return parse_integer<int64_t>(text); });
    case Kind::kFloat: return parsing_decoder<float>(parse_real<float>);
    case Kind::kDouble: return parsing_decoder<double>(parse_real<double>);
    case Kind::kBinary: return decode_hex;
    case Kind::kNumberText: return decode_bytes;
    default: return oid_of(copied.wire) == kMoneyOid ? parsing_decoder<Int128>(money_in) : decode_by_converting;
  }
}

}  // namespace

std::string lsn_text(uint64_t lsn) { return fmt::format("{:X}/{:X}", lsn >> 32, lsn & UINT32_MAX); }

uint64_t lsn_of(std::string_view text) {
  const size_t slash = text.find('/');
  const auto high = parse_integer<uint32_t>(text.substr(0, slash), 16);
  const auto low = parse_integer<uint32_t>(text.substr(slash + 1), 16);
  if (!high || !low) fail(ErrorKind::kData, "'{}' is no position in PostgreSQL's log.", text);
  return (uint64_t{*high} << 32) | *low;
}

PgOutput::PgOutput(std::vector<Table> tables) : tables_(std::move(tables)) {
  for (size_t i = 0; i < tables_.size(); ++i) {
    for (const uint32_t id : tables_[i].members) relations_[id].table = i;
  }
}

uint64_t PgOutput::take(std::string_view message, ChangeHandler& handler) {
  EventBytes bytes(message);
  switch (const uint8_t type = bytes.byte()) {
    case 'B':
      commit_ = bytes.big<uint64_t>();
      handler.begin({.time = static_cast<int64_t>(bytes.big<uint64_t>() + (kDaysTo2000 * kMicrosPerDay)),
                     .shown = lsn_text(commit_)});
      return 0;
    case 'C':
      commit_ = 0;
      bytes.take(9);
      return last_end_ = std::max(last_end_, bytes.big<uint64_t>());
    case 'R': take_relation(bytes); return 0;
    case 'I': take_row(Change::kInsert, bytes, handler); return 0;
    case 'U': take_row(Change::kUpdate, bytes, handler); return 0;
    case 'D': take_row(Change::kDelete, bytes, handler); return 0;
    case 'T':
      for (bytes.take(5); !bytes.empty();) {
        const Relation* relation = wanted(bytes.big<uint32_t>());
        if (relation == nullptr) continue;
        if (tables_[relation->table].members.size() > 1) {
          handler.doubt(relation->table, "a partition was truncated");
        } else {
          handler.take(relation->table, Change::kTruncate, {}, {});
        }
      }
      return 0;
    // A transaction's origin, and the name of a type.
    case 'O':
    case 'Y': return 0;
    default: fail(ErrorKind::kData, "PostgreSQL's log has a message of the unknown type {}.", type);
  }
}

const PgOutput::Relation* PgOutput::wanted(uint32_t id) const {
  const auto found = relations_.find(id);
  return found != relations_.end() && commit_ >= std::max(tables_[found->second.table].lsn, last_end_) ? &found->second
                                                                                                       : nullptr;
}

void PgOutput::take_relation(EventBytes& bytes) {
  const auto found = relations_.find(bytes.big<uint32_t>());
  if (found == relations_.end()) return;
  Relation& relation = found->second = {.table = found->second.table, .misfit = ""};
  const Followed& followed = tables_[relation.table].followed;
  const std::vector<Layout::Part>& columns = followed.table->layout.columns;
  bytes.take_string();
  bytes.take_string();
  bytes.take(1);
  std::vector<bool> is_sent(columns.size());
  for (auto count = bytes.big<uint16_t>(); count > 0; --count) {
    const bool is_identity = (bytes.byte() & 1) != 0;
    const size_t column = std::ranges::find(columns, bytes.take_string(), &Layout::Part::name) - columns.begin();
    bytes.take(8);
    relation.cells.emplace_back(column, is_identity);
    if (column < columns.size()) is_sent[column] = true;
    if (column == columns.size()) relation.misfit = "it had other columns for a while";
  }
  // Only the last columns can have been added since.
  for (size_t i = 0; i + 1 < columns.size(); ++i) {
    if (!is_sent[i] && is_sent[i + 1] && !followed.table->column_obstacles.contains(columns[i].name))
      relation.misfit = "it had other columns for a while";
  }
  relation.has_key = std::ranges::all_of(
      followed.key, [&](size_t column) { return std::ranges::contains(relation.cells, std::pair(column, true)); });
}

Values PgOutput::take_tuple(EventBytes& bytes, const Relation& relation, bool only_identity,
                            std::vector<Value>& values) const {
  values.assign(tables_[relation.table].followed.table->layout.columns.size(),
                {.size = only_identity ? Value::kAbsent : Value::kNull});
  if (bytes.big<uint16_t>() != relation.cells.size()) fail_malformed_event();
  for (const auto& [column, is_identity] : relation.cells) {
    const uint8_t kind = bytes.byte();
    if (kind == 't') [[likely]] {
      const std::string_view text = bytes.take(bytes.big<uint32_t>());
      values[column] = {.data = text.begin(), .size = static_cast<int32_t>(text.size())};
    } else if (kind == 'n' || kind == 'u') {
      values[column].size = kind == 'u' || (only_identity && !is_identity) ? Value::kAbsent : Value::kNull;
    } else {
      fail_malformed_event();
    }
  }
  return values;
}

void PgOutput::take_row(Change change, EventBytes& bytes, ChangeHandler& handler) {
  const Relation* relation = wanted(bytes.big<uint32_t>());
  if (relation == nullptr) return;
  if (!relation->misfit.empty() || (change != Change::kInsert && !relation->has_key)) {
    handler.doubt(relation->table, relation->misfit.empty() ? "it had another replica identity" : relation->misfit);
    return;
  }
  Values before;
  Values after;
  while (!bytes.empty()) {
    const uint8_t part = bytes.byte();
    if (part == 'N') {
      after = take_tuple(bytes, *relation, false, after_);
    } else {
      before = take_tuple(bytes, *relation, part == 'K', before_);
    }
  }
  if (change == Change::kDelete ? before.empty() : after.empty()) fail_malformed_event();
  handler.take(relation->table, change, before, after);
}

Fetch fetch_from_text(Fetch copied, bool is_unicode) {
  if (!copied.expression.empty()) {
    // A copy gets the bytes of the value's text as the database stores them.
    if (!is_unicode) throw NeedsCopy(fmt::format("the log does not have the stored bytes of '{}'", copied.column.name));
    copied.decode = decode_bytes;
  } else if (is_binary(copied.wire)) {
    copied.decode = decoder_of_text(copied);
  }
  return {.column = copied.column, .decode = copied.decode};
}

}  // namespace ladle::db::postgres
