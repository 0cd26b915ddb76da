#include "connector/kafka/events.h"

#include <algorithm>

#include "connector/upkeep.h"
#include "core/clock.h"
#include "format/json_values.h"
#include "types/print.h"

namespace ladle::kafka {
namespace {

size_t event_place(const Schema& stored, std::string_view name) {
  return std::ranges::find(stored, name, &Column::name) - stored.begin();
}

// Debezium counts days and microseconds from 1970, and with decimal.handling.mode=string has a decimal's digits.
Converter debezium_speller(const Column& column) {
  if (column.kind == Kind::kDate) return make_printer(column.as(Kind::kInt32), Zone());
  if (column.kind == Kind::kTime || column.kind == Kind::kTimestamp)
    return make_printer(column.as(Kind::kInt64), Zone());
  const bool has_digits = column.kind == Kind::kDecimal || column.kind == Kind::kNumberText;
  return make_json_speller(has_digits ? column.as(Kind::kString) : column, column);
}

RowPrinter debezium_printer(const Schema& stored, const std::vector<size_t>& columns) {
  return object_printer(stored, columns, [&](size_t i) { return debezium_speller(stored[i]); });
}

class EnvelopePrinter {
 public:
  EnvelopePrinter(const Schema& stored, const std::map<std::string, std::string>& source)
      : operation_(event_place(stored, event::kOperation)),
        time_(event_place(stored, event::kTime)),
        position_(event_place(stored, event::kPosition)),
        sequence_(event_place(stored, event::kSequence)) {
    std::vector<size_t> columns;
    for (size_t i = 0; i < stored.size(); ++i) {
      if (!std::ranges::contains(std::array{operation_, time_, position_, sequence_}, i)) columns.push_back(i);
    }
    print_rows_ = debezium_printer(stored, columns);
    for (const auto& [name, value] : source) source_ += fmt::format("{}:{},", json_string(name), json_string(value));
  }

  Array operator()(const Batch& batch, LossLog& losses, int64_t& quoted) {
    constexpr size_t kFixedBytes = 256;
    const Array rows = print_rows_(batch, losses, quoted);
    const int64_t now = now_millis();
    ArrayBuilder messages(message_column(), batch.rows, rows.all_bytes().size() + (batch.rows * kFixedBytes));
    for (int64_t row = 0; row < batch.rows; ++row) {
      const std::string_view operation = batch.columns[operation_].bytes(row);
      if (operation == event::kBefore) {
        before_ = rows.bytes(row);
        messages.set_null(row);
        continue;
      }
      if (operation == event::kDelete) before_ = rows.bytes(row);
      const bool has_after = operation != event::kDelete && operation != event::kTruncate;
      const std::string_view after = has_after ? rows.bytes(row) : "null";
      const std::string_view position = batch.columns[position_].bytes(row);
      char* to =
          messages.begin_value(row, before_.size() + after.size() + source_.size() + position.size() + kFixedBytes);
      to = put(put(put(put(to, R"({"before":)"), before_), R"(,"after":)"), after);
      to = put(put(put(put(to, R"(,"source":{)"), source_), R"("position":")"), position);
      to = print_integer(put(to, R"(","seq":)"), batch.columns[sequence_].get<int64_t>(row));
      to = print_integer(put(to, R"(,"ts_ms":)"), batch.columns[time_].get<int64_t>(row) / 1000);
      to = put(to, operation == event::kRead ? R"(,"snapshot":"true"},"op":")" : R"(,"snapshot":"false"},"op":")");
      *to++ = operation == event::kInsert ? 'c' : operation.front();
      messages.end_value(row, put(print_integer(put(to, R"(","ts_ms":)"), now), R"(,"transaction":null})"));
      before_ = "null";
    }
    return messages.finish();
  }

 private:
  size_t operation_;
  size_t time_;
  size_t position_;
  size_t sequence_;
  RowPrinter print_rows_;
  std::string source_;
  /// The old row of the next update, which may have come in the batch before.
  std::string before_ = "null";
};

}  // namespace

MessagePrinters event_printers(const Schema& stored, const std::vector<size_t>& key,
                               const std::map<std::string, std::string>& source) {
  const auto is_deletion = [place = event_place(stored, event::kOperation)](const Batch& batch, int64_t row) {
    return batch.columns[place].bytes(row) == event::kDelete;
  };
  return {.keys = key.empty() ? RowPrinter() : debezium_printer(stored, key),
          .values = EnvelopePrinter(stored, source),
          .is_deletion = is_deletion};
}

}  // namespace ladle::kafka
