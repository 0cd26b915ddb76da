#include "engine/merge/merge.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/strings.h"
#include "engine/merge/row_bytes.h"
#include "engine/parallel.h"
#include "types/convert.h"

namespace ladle {

Merge::Merge(MergeInput input, std::stop_token stop)
    : input_(std::move(input)), stop_(std::move(stop)), rows_(input_.files.size(), -1) {
  auto tie = hold_contest(false);
  // Whole rows are compared only once it is known that some have to be.
  if (tie && !is_in_place()) tie = hold_contest(true);
  if (!tie) return;
  constexpr std::string_view kAdvice =
      "--merge-key must name columns that identify a row, such as the whole primary key.";
  if (is_in_place()) fail(ErrorKind::kData, "More than one new row has the key {}. {}", key_at(tie->second), kAdvice);
  fail(ErrorKind::kData,
       "Rows {} and {} of {} differ but both have the key {}, and nothing tells which is the newer. {}",
       tie->first.row + 1, tie->second.row + 1, input_.files[tie->second.file], key_at(tie->second), kAdvice);
}

std::optional<KeyContest::Tie> Merge::hold_contest(bool with_digests) {
  contest_.reset();
  contest_ =
      std::make_unique<KeyContest>(rows_.size(), input_.first_new, input_.repeats, input_.memory, input_.deletions);
  const auto enter_all = [&](size_t first, size_t end) {
    in_parallel(end - first, input_.threads, stop_,
                [&](size_t i, const std::stop_token& stop) { enter(first + i, with_digests, stop); });
  };
  enter_all(input_.first_new, rows_.size());
  if (!is_in_place() || std::ranges::any_of(rows_, [](int64_t rows) { return rows > 0; }))
    enter_all(0, input_.first_new);
  return contest_->decide(input_.threads, stop_);
}

void Merge::enter(size_t file, bool with_digests, const std::stop_token& stop) {
  int64_t first = 0;
  KeyContest::Entrance entrance(*contest_);
  RowBytes key(input_.key_columns);
  input_.scan(file, with_digests, stop, [&](const KeyedRows& rows) {
    throw_if_stopped(stop);
    for (int64_t row = 0; row < rows.keys.rows; ++row) {
      RowPlace place =
          rows.places.empty() ? RowPlace{.size = 1, .start = first + row, .row = first + row} : rows.places[row];
      place.file = file;
      // As in SQL, NULL equals nothing, so such an old row stays.
      if (std::ranges::none_of(rows.keys.columns, [&](const Array& values) { return values.is_null(row); })) {
        entrance.enter(key.of(rows.keys, row), place, with_digests ? rows.digests[row] : 0);
      } else if (file >= input_.first_new) {
        fail(ErrorKind::kData, "Cannot join values on null key: {} has {}.",
             is_in_place() ? "a new row" : fmt::format("row {} of {}", place.row + 1, input_.files[file]),
             key_text(rows.keys, row));
      }
    }
    first += rows.keys.rows;
  });
  entrance.flush();
  rows_[file] = first;
}

std::string Merge::key_text(const Batch& keys, int64_t row) const {
  constexpr size_t kLongestShown = 100;
  std::vector<std::string> parts;
  for (const auto& [column, values] : std::views::zip(input_.key_columns, keys.columns)) {
    std::string value = value_text(column, values, row).value_or("NULL");
    if (column.kind == Kind::kString && !values.is_null(row))
      value = fmt::format("{:?}", value.substr(0, kLongestShown));
    parts.push_back(fmt::format("{}={}", column.name, value));
  }
  return join(parts, ", ");
}

std::string Merge::key_at(const RowPlace& place) const {
  std::string text;
  int64_t row = place.row;
  input_.scan(place.file, false, stop_, [&](const KeyedRows& rows) {
    if (row >= 0 && row < rows.keys.rows) text = key_text(rows.keys, row);
    row -= rows.keys.rows;
  });
  return text;
}

std::vector<int64_t> surviving_rows(KeyContest::Losers& losers, int64_t first, int64_t count) {
  std::vector<int64_t> kept;
  kept.reserve(count);
  for (int64_t row = 0; row < count; ++row) {
    if (const RowPlace* loser = losers.peek(); loser != nullptr && loser->row == first + row) {
      losers.pop();
    } else {
      kept.push_back(row);
    }
  }
  return kept;
}

std::string describe(const MergeResult& result) {
  const std::string repeated = result.repeated == 0
                                   ? ""
                                   : fmt::format(" Rows left out for a later one with their key in the same input: {}.",
                                                 with_commas(result.repeated));
  return fmt::format("New rows: {}; old rows replaced: {}; old files rewritten: {} of {}.{}",
                     with_commas(result.new_rows), with_commas(result.replaced), with_commas(result.files_changed),
                     with_commas(result.files_changed + result.files_kept), repeated);
}

}  // namespace ladle
