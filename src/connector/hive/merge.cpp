#include "connector/hive/merge.h"

#include <algorithm>
#include <numeric>

#include "connector/dataset.h"
#include "connector/hive/rows.h"
#include "connector/hive/values.h"
#include "core/error.h"
#include "engine/merge/merge.h"
#include "engine/parallel.h"

namespace ladle {
namespace {

constexpr size_t kHiveMergeThreads = 4;

class HiveMerge {
 public:
  HiveMerge(const HiveLayout& layout, std::span<const size_t> key, const std::string& zone)
      : layout_(layout), table_(layout.files()), key_(key), zone_(zone) {}

  Schema key_columns() const { return hive_schema(table_, key_); }

  void scan(const Location& file, const std::stop_token& stop, const KeyHandler& handler) const {
    const Schema columns = key_columns();
    LossLog losses;
    read_hive_file(file, table_, key_, zone_, losses, [&](Batch batch) {
      check(file, columns, losses, stop);
      handler({.keys = std::move(batch)});
    });
  }

  void rewrite(const Location& file, KeyContest::Losers losers, LaneWriter& writer, const std::stop_token& stop) const {
    std::vector<size_t> fields(table_.columns.size());
    std::ranges::iota(fields, 0);
    const Schema columns = hive_schema(table_, fields);
    std::vector<Converter> encoders;
    encoders.reserve(columns.size());
    for (const hive::Field& field : table_.columns)
      encoders.push_back(make_hive_encoder(hive_type_of(table_, field), layout_.format()));
    LossLog losses;
    int64_t place = 0;
    read_hive_file(file, table_, fields, zone_, losses, [&](const Batch& batch) {
      const std::vector<int64_t> kept = surviving_rows(losers, std::exchange(place, place + batch.rows), batch.rows);
      Batch rest = std::ssize(kept) == batch.rows ? batch : take_rows(columns, batch, kept);
      for (size_t i = 0; i < columns.size(); ++i)
        rest.columns[i] = encoders[i](rest.columns[i], {.log = &losses, .column = i});
      check(file, columns, losses, stop);
      if (rest.rows > 0) writer.write(rest, losses);
    });
    writer.close();
  }

 private:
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

bool merge_hive_files(HiveFiles& files, std::span<const Location> deletions, const HiveLayout& layout,
                      const std::optional<Location>& folder, std::span<const size_t> key, const DirectorySpec& spec,
                      const std::stop_token& stop) {
  std::vector<Location> inputs = folder ? data_files_if_any(*folder) : std::vector<Location>();
  const size_t old = inputs.size();
  for (const HiveFile& file : files.finished()) inputs.push_back(file.location);
  inputs.append_range(deletions);

  const HiveMerge rows(layout, key, spec.format.zone);
  const auto scan = [&](size_t file, bool /*with_digests*/, const std::stop_token& ending, const KeyHandler& handler) {
    rows.scan(inputs[file], ending, handler);
  };
  const Merge merge({.files = {std::from_range, inputs | std::views::transform(&Location::shown)},
                     .first_new = old,
                     .deletions = deletions.size(),
                     .key_columns = rows.key_columns(),
                     .scan = scan,
                     .memory = static_cast<size_t>(spec.merge_memory)},
                    stop);
  if (!folder || merge.replaced() == 0) return false;

  in_parallel(old, kHiveMergeThreads, stop, [&](size_t i, const std::stop_token& ending) {
    if (merge.losers_in(i) == 0) {
      files.add(inputs[i]);
    } else {
      rows.rewrite(inputs[i], merge.losers(i), *files.open_file(), ending);
    }
  });
  // Hive's own writers take no lock of ours, and what they have added meanwhile would be replaced.
  const auto identity = [](const Location& file) { return std::tie(file.path, file.version); };
  if (!std::ranges::equal(std::span(inputs).first(old), data_files_if_any(*folder), {}, identity, identity))
    fail_as_changed(folder->shown());
  return true;
}

}  // namespace ladle
