#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string_view>

#include "core/error.h"
#include "format/cursor.h"
#include "types/array.h"
#include "types/loss.h"

/// What the readers that decode through a format's own library have in common.
namespace ladle {

inline Column nested_column(std::string name) { return {.name = std::move(name), .is_nested = true}; }

/// A batch holds about this much, or one row.
inline constexpr size_t kDecodedBatchBytes = size_t{4} << 20;

/// The most of `rows`, halved as often as needed, for which `bytes_of(rows)` suits one batch.
template <class BytesOf>
int64_t rows_for_batch(int64_t rows, BytesOf bytes_of) {
  while (rows > 1 && bytes_of(rows) > kDecodedBatchBytes) rows /= 2;
  return rows;
}

/// As `locating`, for a library that throws its own exceptions at bytes which it cannot decode.
template <class Decode>
auto locating_in_library(const InputFile& file, const int64_t& offset, Decode decode) {
  return locating(file, offset, [&] {
    try {
      return decode();
    } catch (const Error&) {
      throw;
    } catch (const PastLimit&) {
      throw;
    } catch (const std::exception& error) {
      const std::string_view message = error.what();
      const std::string_view line = message.substr(0, message.find('\n'));
      malformed("{}", line.substr(0, line.find_last_not_of(". ") + 1));
    }
  });
}

/// Throws the data Error for a column whose `type` no Kind can hold.
[[noreturn]] void refuse_column(const InputFile& file, std::string_view name, std::string_view type);

/// A time or timestamp in microseconds, rounded down. What that loses is reported.
std::optional<int64_t> micros_of_nanos(Int128 nanos, int64_t row, ColumnLosses losses);

/// Reports, and drops, an unscaled value with more digits than its column declares.
std::optional<Int128> within_precision(Int128 unscaled, int precision, int64_t row, ColumnLosses losses);

/// As map_values, for a kDecimal column of either width. `unscaled_of(row)` returns an Int128.
template <class Input, class UnscaledOf>
Array map_decimals(const Column& column, const Input& input, ColumnLosses losses, UnscaledOf unscaled_of) {
  const auto checked = [&](int64_t row) { return within_precision(unscaled_of(row), column.precision, row, losses); };
  return column.is_narrow_decimal() ? map_values<int64_t>(column, input, checked)
                                    : map_values<Int128>(column, input, checked);
}

}  // namespace ladle
