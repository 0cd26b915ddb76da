#include "connector/hive/writer.h"

#include "connector/hive/validation.h"
#include "connector/row_counter.h"

namespace ladle {
namespace {

class HiveWriter final : public Writer {
 public:
  HiveWriter(HiveDetails details, const TaskContext& context)
      : details_(std::move(details)),
        stop_(context.stop),
        layout_(details_.wanted, details_.table, details_.offered, details_.asked, details_.by_query) {
    if (details_.validate) validation_.emplace(layout_);
    if (!details_.folder.files) return;
    files_.emplace(layout_, details_.folder, context.attempt.empty() ? details_.basename : context.attempt, stop_);
  }

  Converter converter(size_t column, const Column& from, const Column& /*stored*/, const Zone& zone) const override {
    return then(layout_.fitter(column, from, zone),
                validation_ ? validation_->encoder(column) : layout_.encoder(column));
  }

  std::unique_ptr<LaneWriter> open_lane(int /*lane*/) override {
    return files_ ? files_->open_writer() : std::make_unique<RowCounter>();
  }

  std::unique_ptr<LaneWriter> open_deletions(int /*lane*/) override {
    if (!files_ || details_.by_query) return nullptr;
    const Location folder = details_.folder.child(kDeletionsFolder);
    folder.files->make_directory(folder.path);
    return deletions_.emplace(layout_, folder, details_.basename, stop_).open_writer();
  }

  Staged close() override {
    const std::vector<HiveFile> written = files_ ? files_->finished() : std::vector<HiveFile>();
    if (validation_ && files_) validation_->check(written, stop_);
    return {.details = pack(HiveStaged{written, deletions_ ? deletions_->finished() : std::vector<HiveFile>()})};
  }

 private:
  HiveDetails details_;
  std::stop_token stop_;
  HiveLayout layout_;
  mutable std::optional<HiveValidation> validation_;
  std::optional<HiveFiles> files_;
  std::optional<HiveFiles> deletions_;
};

}  // namespace

std::unique_ptr<Writer> open_hive_writer(const Packed& details, const TaskContext& context) {
  return std::make_unique<HiveWriter>(unpack<HiveDetails>(details), context);
}

}  // namespace ladle
