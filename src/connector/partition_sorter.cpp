#include "connector/partition_sorter.h"

#include <algorithm>
#include <ranges>
#include <semaphore>
#include <thread>

#include "core/error.h"
#include "core/scoped.h"
#include "storage/partition_path.h"
#include "storage/side_by_side.h"

namespace ladle {
namespace {

constexpr size_t kMostPartitions = 20'000;
constexpr size_t kLongestFolderName = 255;
constexpr size_t kSortedInMemory = size_t{32} << 20;
constexpr size_t kSortedBatchBytes = size_t{1} << 20;
constexpr ptrdiff_t kMostFilesEncoded = 4;

}  // namespace

PartitionSorter::PartitionSorter(Schema written, std::vector<std::string> keys, std::stop_token stop)
    : packed_(std::move(written)), keys_(std::move(keys)), stop_(std::move(stop)), spool_(kSortedInMemory) {}

void PartitionSorter::Lane::add(const Batch& written, int64_t row, std::span<const std::string> values) {
  key_.clear();
  for (const std::string& value : values) key_.append(value).push_back('\xFF');
  const auto [known, is_new] = numbers_.try_emplace(key_);
  if (is_new) known->second = sorter_.number_of(values);
  record_.clear();
  sorter_.packed_.pack(written, row, record_);
  spool_.add_bytes(known->second, record_.view());
}

uint64_t PartitionSorter::number_of(std::span<const std::string> values) {
  std::vector<std::string> steps;
  for (const auto& [key, value] : std::views::zip(keys_, values)) {
    if (steps.emplace_back(partition_folder(key, value)).size() > kLongestFolderName) {
      fail(ErrorKind::kData, "The partition '{:.60}...' needs a folder name of more than {} bytes.", steps.back(),
           kLongestFolderName);
    }
  }
  const std::scoped_lock lock(mutex_);
  const uint64_t number = folders_.try_emplace(join(steps, "/"), folders_.size()).first->second;
  if (folders_.size() > kMostPartitions) {
    fail(ErrorKind::kData, "The rows fall into more than {} partitions. Import some at a time, with --where.",
         with_commas(kMostPartitions));
  }
  return number;
}

TaskResult PartitionSorter::write(const Open& open) {
  // Encoding takes memory and a core. Creating and closing a file is mostly waiting, which many can do at once.
  std::counting_semaphore<> encoders(std::clamp<ptrdiff_t>(std::thread::hardware_concurrency(), 1, kMostFilesEncoded));
  TaskResult total;
  side_by_side(std::vector(std::from_range, std::views::keys(folders_)), [&](const std::string& folder) {
    const std::unique_ptr<PartitionFile> file = open(folder);
    {
      encoders.acquire();
      const ScopeExit release([&] { encoders.release(); });
      LossLog none;
      std::string records;
      spool_.read(folders_.at(folder), [&](std::string_view piece) {
        throw_if_stopped(stop_);
        records += piece;
        if (records.size() >= kSortedBatchBytes) file->write(packed_.unpack(std::exchange(records, {})), none);
      });
      if (!records.empty()) file->write(packed_.unpack(records), none);
      file->finish();
    }
    const TaskResult result = file->close();
    const std::scoped_lock lock(mutex_);
    total += result;
  });
  return total;
}

}  // namespace ladle
