#include "connector/directory/writer.h"

#include <atomic>
#include <mutex>

#include "connector/directory/part_writer.h"
#include "connector/directory/partitions.h"
#include "connector/formats.h"

namespace ladle {
namespace {

class DiscardedFile final : public OutputFile {
 public:
  void write(std::string_view bytes) override { size_ += std::ssize(bytes); }
  void close() override {}
  int64_t size() const override { return size_; }

 private:
  int64_t size_ = 0;
};

using CreateFile = std::function<std::unique_ptr<OutputFile>(const std::string& name)>;

/// The bytes of the one column, with nothing between its values.
class RawFile final : public LaneWriter {
 public:
  explicit RawFile(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    file_->write(batch.columns.front().all_bytes());
    rows_ += batch.rows;
  }
  TaskResult close() override {
    file_->close();
    return {.rows = rows_, .bytes = file_->size(), .files = 1};
  }

 private:
  std::unique_ptr<OutputFile> file_;
  int64_t rows_ = 0;
};

/// Starts a file whenever the rows' origin names another.
class NamedFiles final : public LaneWriter {
 public:
  using Open = std::function<std::unique_ptr<LaneWriter>(const std::string& stem)>;

  explicit NamedFiles(Open open) : open_(std::move(open)) {}

  void write(const Batch& batch, LossLog& losses) override {
    if (std::string stem = batch.origin->file(); stem != stem_) {
      close();
      file_ = open_(stem);
      stem_ = std::move(stem);
    }
    file_->write(batch, losses);
  }
  TaskResult close() override {
    if (file_) result_ += std::exchange(file_, nullptr)->close();
    return result_;
  }

 private:
  Open open_;
  std::string stem_;
  std::unique_ptr<LaneWriter> file_;
  TaskResult result_;
};

class PartsWriter final : public Writer {
 public:
  /// `stage` may be empty.
  PartsWriter(const Packed& details, const TaskContext& context, CreateFile stage)
      : details_(unpack<PartDetails>(details)),
        context_(context),
        stage_(std::move(stage)),
        format_(make_format(details_.spec.format)),
        columns_(without_columns(details_.stored, details_.partition_columns)) {
    if (details_.partition_columns.empty()) return;
    partitioned_.emplace(details_.stored, details_.partition_columns, details_.spec.format.zone,
                         details_.allowed_losses, context.stop);
  }

  std::unique_ptr<LaneWriter> open_lane(int lane) override {
    if (partitioned_) return partitioned_->open_lane();
    const int number = context_.number + lane;
    if (!details_.spec.has_named_files) return open(number, WrittenPart::kRows);
    return std::make_unique<NamedFiles>([=, this](const std::string& stem) -> std::unique_ptr<LaneWriter> {
      if (columns_.front().kind == Kind::kBinary) return std::make_unique<RawFile>(stage_(stem));
      return open(number, WrittenPart::kRows, "", stem + format_->extension());
    });
  }

  std::unique_ptr<LaneWriter> open_deletions(int lane) override {
    return details_.takes_deletions ? open(context_.number + lane, WrittenPart::kDeletions) : nullptr;
  }

  Staged close() override {
    const auto open_in = [this](const std::string& folder) {
      return open(context_.number, WrittenPart::kRows, folder + "/");
    };
    Staged staged = partitioned_ ? partitioned_->write(open_in) : Staged();
    staged.details = pack(written_);
    return staged;
  }

 private:
  /// `folder` is empty, or ends in a slash. Without a `name`, the number gives one.
  std::unique_ptr<PartitionFile> open(int number, WrittenPart::Content content, const std::string& folder = "",
                                      std::string name = "") {
    const bool deletes = content == WrittenPart::kDeletions;
    const std::string mark = context_.attempt + (folder.empty() ? "" : fmt::format("p{}", partitions_++));
    const auto create_side_file = [=, this](const std::string& side) -> std::unique_ptr<OutputFile> {
      if (deletes) return std::make_unique<DiscardedFile>();
      if (stage_) return stage_(folder + side);
      const Location file = note({WrittenPart::kLargeObjects, mark + "-" + name_of(side), folder + side});
      return file.files->create(file.path);
    };
    const DirectorySpec& spec = details_.spec;
    lob::Spiller spiller(columns_, spec.inline_lob_limit, number, create_side_file);
    if (name.empty()) name = part_name(spec, details_.first_number + number, *format_);
    if (!details_.scratch.files)
      return std::make_unique<PartWriter>(stage_(folder + name), *format_, std::move(spiller));

    // The name still begins and ends as the final one, by which a reader knows how the file was written.
    std::string own_name = name;
    if (!mark.empty()) own_name.insert(spec.basename.size(), "-" + mark);
    if (deletes) own_name.insert(spec.basename.size(), "-deletions");
    return std::make_unique<PartWriter>(note({content, own_name, folder + name}), spec, *format_, std::move(spiller));
  }

  Location note(WrittenPart part) {
    const std::scoped_lock lock(mutex_);
    return details_.scratch.child(written_.emplace_back(std::move(part)).own_name);
  }

  PartDetails details_;
  TaskContext context_;
  CreateFile stage_;
  std::unique_ptr<Format> format_;
  /// Those in the files.
  Schema columns_;
  std::optional<PartitionedRows> partitioned_;
  std::atomic<int> partitions_ = 0;
  std::mutex mutex_;
  std::vector<WrittenPart> written_;
};

}  // namespace

std::unique_ptr<Writer> open_part_writer(const Packed& details, const TaskContext& context) {
  return std::make_unique<PartsWriter>(details, context, nullptr);
}

std::unique_ptr<Writer> open_lent_part_writer(const Packed& details, const TaskContext& context,
                                              StagedDirectory& staged) {
  return std::make_unique<PartsWriter>(details, context,
                                       [&staged](const std::string& name) { return staged.create(name); });
}

std::unique_ptr<Writer> open_discarding_writer(const Packed& details, const TaskContext& context) {
  return std::make_unique<PartsWriter>(details, context,
                                       [](const std::string&) { return std::make_unique<DiscardedFile>(); });
}

}  // namespace ladle
