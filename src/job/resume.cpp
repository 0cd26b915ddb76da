#include "job/resume.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <filesystem>

#include "core/clock.h"
#include "core/digest.h"
#include "core/home.h"
#include "core/log.h"
#include "core/version.h"
#include "engine/packed_rows.h"
#include "format/compressed_stream.h"
#include "storage/local.h"

namespace ladle {
namespace {

constexpr std::chrono::days kLongestKept{7};

struct SavedPlan {
  int64_t started = 0;
  std::vector<Split> ranges;
};

void write_piece(OutputFile& file, std::string_view bytes) {
  std::array<char, sizeof(uint64_t)> size{};
  store_little<uint64_t>(size.data(), bytes.size());
  file.write({size.data(), size.size()});
  file.write(bytes);
}

std::string read_piece(ByteSource& source) {
  const auto take = [&](size_t count) {
    std::string bytes(count, '\0');
    if (source.read(bytes) != count) fail(ErrorKind::kData, "'{}' is cut short.", source.file().path());
    return bytes;
  };
  return take(load_little<uint64_t>(take(sizeof(uint64_t)).data()));
}

// A file has its name only once it is whole.
void write_whole(const Location& file, const std::function<void(OutputFile&)>& write) {
  const std::string draft = file.path + ".draft";
  file.files->remove_all(draft);
  const std::unique_ptr<OutputFile> output = file.files->create(draft);
  const std::unique_ptr<OutputFile> stream = compressed_output(*output, {.codec = Codec::kLz4});
  write(*stream);
  stream->close();
  output->close();
  file.files->rename(draft, file.path);
}

/// A range's file has its batches, an empty piece, and the counts of the values that were changed in the reading.
class SavingReader final : public Reader {
 public:
  SavingReader(std::unique_ptr<Reader> reader, Location folder, const Schema& schema, const std::vector<Split>& ranges)
      : reader_(std::move(reader)), folder_(std::move(folder)), packed_(schema), ranges_(ranges) {}

  void read(int lane, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    const Location file = folder_.child("range-" + split.text);
    if (file.files->stat(file.path)) {
      const std::unique_ptr<InputFile> input = file.open();
      const std::unique_ptr<ByteSource> pieces = decompressed_input(*input, Codec::kLz4);
      for (std::string rows; !(rows = read_piece(*pieces)).empty();) handler(packed_.unpack(rows));
      losses.add(unpack<LossCounts>({read_piece(*pieces)}));
      return;
    }
    write_whole(file, [&](OutputFile& output) {
      const LossCounts before = losses.counts();
      ByteBuffer rows;
      reader_->read(lane, ranges_.at(std::stoul(split.text)), losses, [&](Batch batch) {
        rows.clear();
        for (int64_t row = 0; row < batch.rows; ++row) packed_.pack(batch, row, rows);
        if (batch.rows > 0) write_piece(output, rows.view());
        handler(std::move(batch));
      });
      LossCounts counts = losses.counts();
      for (const auto& [where, values] : before) counts[where] -= values;
      std::erase_if(counts, [](const auto& count) { return count.second == 0; });
      write_piece(output, "");
      write_piece(output, pack(counts).bytes);
    });
  }

  void interrupt() noexcept override { reader_->interrupt(); }
  Packed close() override { return reader_->close(); }

 private:
  std::unique_ptr<Reader> reader_;
  Location folder_;
  PackedRows packed_;
  const std::vector<Split>& ranges_;
};

class SavingSource final : public ResumingSource {
 public:
  SavingSource(Source& source, const std::string& job) : source_(source) {
    const Location all = local_location(ladle_home() + "/resume");
    std::filesystem::create_directories(all.path);
    std::filesystem::permissions(all.path, std::filesystem::perms::owner_all);
    folder_ = all.child(fmt::format("{:016x}", stable_digest(job)));
    lock_ = all.files->try_lock(folder_.path + ".lock");
    if (!lock_) fail(ErrorKind::kTransient, "Another run of this job is under way.");
  }

  SourceFacts facts() override { return source_.facts(); }
  void begin(const Demand& demand) override { source_.begin(demand); }
  Schema schema() override { return source_.schema(); }
  std::optional<int64_t> expected_rows() override { return source_.expected_rows(); }
  void adopt(const Packed& result) override { source_.adopt(result); }
  void finish() override { source_.finish(); }

  ReadPlan plan(std::span<const Wish> wishes) override {
    ReadPlan plan = source_.plan(wishes);
    delivered_ = plan.delivered;
    plan.open = [this, open = plan.open](const Packed& details, const TaskContext& context) {
      return std::make_unique<SavingReader>(open(details, context), folder_, delivered_, saved_.ranges);
    };
    return plan;
  }

  std::vector<Share> divide(int /*tasks*/) override {
    Share share = source_.divide(1).at(0);
    // Another release, or other columns, would read the files in another way.
    const Location plan = folder_.child(fmt::format("plan-{}-{:x}", version(), stable_digest(pack(delivered_).bytes)));
    if (!load(plan)) {
      forget();
      folder_.files->make_directory(folder_.path);
      saved_ = {.started = now_millis(), .ranges = share.splits};
      write_whole(plan, [&](OutputFile& output) { write_piece(output, pack(saved_).bytes); });
    }
    share.splits = numbered_splits(saved_.ranges.size());
    return {share};
  }

  std::string remark() const override {
    if (resumed_ == 0) return "";
    return fmt::format(
        "Resumed: {} of {} ranges were read by earlier runs, since {:%F %T} UTC, so the rows are of more than one "
        "moment.",
        resumed_, saved_.ranges.size(), std::chrono::sys_seconds(std::chrono::seconds(saved_.started / 1000)));
  }

  void forget() override { folder_.files->remove_all(folder_.path); }

 private:
  bool load(const Location& plan) {
    if (!plan.files->stat(plan.path)) return false;
    const std::unique_ptr<InputFile> input = plan.open();
    saved_ = unpack<SavedPlan>({read_piece(*decompressed_input(*input, Codec::kLz4))});
    if (std::chrono::milliseconds(now_millis() - saved_.started) > kLongestKept) return false;
    resumed_ = std::ranges::count_if(folder_.files->list(folder_.path), [](const FileInfo& file) {
      return file.name.starts_with("range-") && !file.name.ends_with(".draft");
    });
    return true;
  }

  Source& source_;
  Location folder_;
  std::unique_ptr<FileLock> lock_;
  Schema delivered_;
  SavedPlan saved_;
  int64_t resumed_ = 0;
};

}  // namespace

std::unique_ptr<ResumingSource> ResumingSource::over(Source& source, const std::string& job) {
  return std::make_unique<SavingSource>(source, job);
}

}  // namespace ladle
