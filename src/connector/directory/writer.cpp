#include "connector/directory/writer.h"

#include <mutex>

#include "connector/directory/part_writer.h"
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

class PartsWriter final : public Writer {
 public:
  /// `stage` may be empty.
  PartsWriter(const Packed& details, const TaskContext& context, CreateFile stage)
      : details_(unpack<PartDetails>(details)),
        context_(context),
        stage_(std::move(stage)),
        format_(make_format(details_.spec.format)) {}

  std::unique_ptr<LaneWriter> open_lane(int lane) override { return open(context_.number + lane, WrittenPart::kRows); }

  std::unique_ptr<LaneWriter> open_deletions(int lane) override {
    return details_.takes_deletions ? open(context_.number + lane, WrittenPart::kDeletions) : nullptr;
  }

  Staged close() override { return {.details = pack(written_)}; }

 private:
  std::unique_ptr<LaneWriter> open(int number, WrittenPart::Content content) {
    const bool deletes = content == WrittenPart::kDeletions;
    const auto create_side_file = [this, deletes](const std::string& name) -> std::unique_ptr<OutputFile> {
      if (deletes) return std::make_unique<DiscardedFile>();
      if (stage_) return stage_(name);
      const Location file = note({WrittenPart::kLargeObjects, context_.attempt + "-" + name_of(name), name});
      return file.files->create(file.path);
    };
    const DirectorySpec& spec = details_.spec;
    lob::Spiller spiller(details_.stored, spec.inline_lob_limit, number, create_side_file);
    const std::string name = part_name(spec, details_.first_number + number, *format_);
    if (!details_.scratch.files) return std::make_unique<PartWriter>(stage_(name), *format_, std::move(spiller));

    // The name still begins and ends as the final one, by which a reader knows how the file was written.
    std::string own_name = name;
    if (!context_.attempt.empty()) own_name.insert(spec.basename.size(), "-" + context_.attempt);
    if (deletes) own_name.insert(spec.basename.size(), "-deletions");
    return std::make_unique<PartWriter>(note({content, own_name, name}), spec, *format_, std::move(spiller));
  }

  Location note(WrittenPart part) {
    const std::scoped_lock lock(mutex_);
    return details_.scratch.child(written_.emplace_back(std::move(part)).own_name);
  }

  PartDetails details_;
  TaskContext context_;
  CreateFile stage_;
  std::unique_ptr<Format> format_;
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
