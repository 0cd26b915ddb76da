#include "db/mysql/recoding.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace ladle::db::mysql {
namespace {

constexpr size_t kValuesAtOnce = 500;
constexpr size_t kRecodedBytesAtOnce = size_t{256} << 10;

}  // namespace

Decoder Recoder::decoder(const std::string& charset, const Fetch& fetch) {
  const bool extends_ascii = !std::string_view(" ucs2 utf16 utf16le utf32 swe7 ").contains(" " + charset + " ");
  return [=, this](const Cells& cells, const Column& column, ColumnLosses losses) {
    const auto is_plain = [&](int64_t row) {
      return extends_ascii && std::ranges::all_of(cells[row], [](unsigned char c) { return c < 0x80; });
    };
    std::vector<std::string_view> others;
    for (int64_t row = 0; row < cells.size(); ++row) {
      if (!cells.is_null(row) && !is_plain(row)) others.push_back(cells[row]);
    }
    const std::vector<std::pair<std::string, bool>> recoded = recode(charset, others);
    auto next = recoded.begin();
    return map_bytes(
        column, cells, cells.total_bytes(), [&](int64_t row) { return 4 * cells[row].size(); },
        [&](int64_t row, char* to) {
          if (is_plain(row)) return put(to, cells[row]);
          if (!next->second && !fetch.guard.empty()) losses.report(row, fetch.guard_misfit);
          return put(to, next++->first);
        });
  };
}

std::vector<std::pair<std::string, bool>> Recoder::recode(const std::string& charset,
                                                          std::span<const std::string_view> values) {
  std::vector<std::pair<std::string, bool>> recoded;
  const std::scoped_lock lock(mutex_);
  while (recoded.size() < values.size()) {
    std::string sql;
    const size_t first = recoded.size();
    for (size_t i = first; i < std::min(values.size(), first + kValuesAtOnce) && sql.size() < kRecodedBytesAtOnce;
         ++i) {
      sql += fmt::format("{}SELECT {} AS n, x'{:02x}' AS v", sql.empty() ? "" : " UNION ALL ", i,
                         fmt::join(std::as_bytes(std::span(values[i])), ""));
    }
    if (!session_) session_.emplace(options_);
    const std::string text = fmt::format("CONVERT(CONVERT(v USING {}) USING utf8mb4)", charset);
    for (const Row& row : session_->query(fmt::format(
             "SELECT {0}, CAST(CONVERT({0} USING {1}) AS BINARY) = v FROM ({2}) t ORDER BY n", text, charset, sql))) {
      if (!row.at(0)) throw NeedsCopy(fmt::format("a value is no text in {}", charset));
      recoded.emplace_back(text_at(row, 0), text_at(row, 1) == "1");
    }
  }
  return recoded;
}

}  // namespace ladle::db::mysql
