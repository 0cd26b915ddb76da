#include "connector/hive_merge.h"

#include <algorithm>
#include <numeric>

#include "connector/dataset.h"
#include "connector/hive_rows.h"
#include "connector/hive_values.h"
#include "connector/row_bytes.h"
#include "core/error.h"
#include "engine/key_contest.h"
#include "engine/parallel.h"

namespace ladle {
namespace {

constexpr size_t kHiveMergeThreads = 4;
constexpr size_t kKeyBytes = size_t{64} << 20;

class HiveMerge {
 public:
  HiveMerge(const HiveLayout& layout, std::span<const size_t> key, const std::string& zone)
      : layout_(layout), table_(layout.files()), key_(key), zone_(zone) {}

  void enter(const Location& file, size_t number, bool is_new, KeyContest& contest, const std::stop_token& stop) const {
    KeyContest::Entrance entrance(contest);
    const Schema columns = schema_of(key_);
    RowBytes bytes(columns);
    LossLog losses;
    int64_t place = 0;
    read_hive_file(file, table_, key_, zone_, losses, [&](const Batch& batch) {
      check(file, columns, losses, stop);
      for (int64_t row = 0; row < batch.rows; ++row, ++place) {
        const auto null = std::ranges::find_if(batch.columns, [&](const Array& values) { return values.is_null(row); });
        if (null == batch.columns.end()) {
          entrance.enter(bytes.of(batch, row),
                         {.file = static_cast<uint32_t>(number), .size = 1, .start = place, .row = place}, 0);
        } else if (is_new) {
          fail(ErrorKind::kData, "A new row has NULL in the merge key '{}'.",
               columns[null - batch.columns.begin()].name);
        }
      }
    });
    entrance.flush();
  }

  std::string key_at(const Location& file, int64_t wanted) const {
    const Schema columns = schema_of(key_);
    std::vector<std::string> parts;
    LossLog losses;
    read_hive_file(file, table_, key_, zone_, losses, [&](const Batch& batch) {
      for (size_t i = 0; wanted >= 0 && wanted < batch.rows && i < columns.size(); ++i)
        parts.push_back(
            fmt::format("{}={:.80}", columns[i].name, value_text(columns[i], batch.columns[i], wanted).value_or("")));
      wanted -= batch.rows;
    });
    return join(parts, ", ");
  }

  void rewrite(const Location& file, KeyContest::Losers losers, TaskWriter& writer, const std::stop_token& stop) const {
    std::vector<size_t> fields(table_.columns.size());
    std::ranges::iota(fields, 0);
    const Schema columns = schema_of(fields);
    std::vector<Converter> encoders;
    encoders.reserve(columns.size());
    for (const hive::Field& field : table_.columns)
      encoders.push_back(make_hive_encoder(hive_type_of(table_, field), layout_.format()));
    LossLog losses;
    int64_t place = 0;
    read_hive_file(file, table_, fields, zone_, losses, [&](const Batch& batch) {
      std::vector<int64_t> kept;
      for (int64_t row = 0; row < batch.rows; ++row, ++place) {
        if (const RowPlace* loser = losers.peek(); loser != nullptr && loser->row == place) {
          losers.pop();
        } else {
          kept.push_back(row);
        }
      }
      Batch rest = std::ssize(kept) == batch.rows ? batch : take_rows(columns, batch, kept);
      for (size_t i = 0; i < columns.size(); ++i)
        rest.columns[i] = encoders[i](rest.columns[i], {.log = &losses, .column = i});
      check(file, columns, losses, stop);
      if (rest.rows > 0) writer.write(rest, losses);
    });
    writer.close();
  }

 private:
  Schema schema_of(std::span<const size_t> fields) const {
    Schema columns;
    for (const size_t field : fields) columns.push_back(hive_type_of(table_, table_.columns[field]).column);
    return columns;
  }

  static void check(const Location& file, const Schema& columns, const LossLog& losses, const std::stop_token& stop) {
    throw_if_stopped(stop);
    if (const auto refusal = losses.refused()) {
      fail(ErrorKind::kData, "Cannot merge onto '{}': a value of its column '{}' {}.", file.shown(),
           columns[refusal->column].name, refusal->misfit.problem);
    }
  }

  const HiveLayout& layout_;
  const hive::Table& table_;
  std::span<const size_t> key_;
  const std::string& zone_;
};

}  // namespace

bool merge_hive_files(HiveFiles& files, const HiveLayout& layout, const std::optional<Location>& folder,
                      std::span<const size_t> key, const std::string& zone, const std::stop_token& stop) {
  std::vector<Location> inputs = folder ? data_files_if_any(*folder) : std::vector<Location>();
  const size_t old = inputs.size();
  for (const HiveFile& file : files.finished()) inputs.push_back(file.location);

  const HiveMerge merge(layout, key, zone);
  KeyContest contest(inputs.size(), old, Repeats::kOnlyInOld, kKeyBytes);
  in_parallel(inputs.size() - old, kHiveMergeThreads, stop, [&](size_t i, const std::stop_token& ending) {
    merge.enter(inputs[old + i], old + i, true, contest, ending);
  });
  in_parallel(old, kHiveMergeThreads, stop,
              [&](size_t i, const std::stop_token& ending) { merge.enter(inputs[i], i, false, contest, ending); });
  if (const auto tie = contest.decide(kHiveMergeThreads, stop)) {
    fail(ErrorKind::kData, "Two new rows have the merge key {}, so neither is the current one.",
         merge.key_at(inputs[tie->first.file], tie->first.row));
  }
  if (!folder || contest.replaced() == 0) return false;

  in_parallel(old, kHiveMergeThreads, stop, [&](size_t i, const std::stop_token& ending) {
    if (contest.losers_in(i) == 0) {
      files.add(inputs[i]);
    } else {
      merge.rewrite(inputs[i], KeyContest::Losers(contest, i), *files.open_file(), ending);
    }
  });
  // Hive's own writers take no lock of ours, and what they have added meanwhile would be replaced.
  const auto identity = [](const Location& file) { return std::tie(file.path, file.version); };
  if (!std::ranges::equal(std::span(inputs).first(old), data_files_if_any(*folder), {}, identity, identity))
    fail_as_changed(folder->shown());
  return true;
}

}  // namespace ladle
