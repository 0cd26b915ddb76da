#include "connector/hive_task.h"

#include "connector/hive_validation.h"
#include "connector/hive_values.h"
#include "connector/parcel.h"

namespace ladle {
namespace {

struct WrittenHiveFile {
  std::string name;
  std::string partition;
  int64_t rows = 0;
};

class HiveTaskSink final : public TaskSink {
 public:
  HiveTaskSink(HiveBrief brief, const TaskContext& context) : brief_(std::move(brief)), context_(context) {}

  Schema prepare(const Schema& offered) override {
    const HiveSpec spec{.access = hive::Access({}, {}), .hcatalog = brief_.hcatalog, .partition = brief_.partition};
    layout_ = std::make_unique<HiveLayout>(spec, brief_.table, offered, brief_.asked, brief_.by_query);
    files_ = std::make_unique<HiveFiles>(*layout_, brief_.table.partition_keys, brief_.folder, context_.attempt,
                                         context_.stop);
    if (brief_.validate) validation_ = std::make_unique<HiveValidation>(*layout_);
    return layout_->stored();
  }

  Converter converter(size_t column, const Column& from, const Column& /*stored*/, const Zone& zone) const override {
    return one_after_another(layout_->fitter(column, from, zone),
                             validation_ ? validation_->encoder(column) : layout_->encoder(column));
  }

  std::unique_ptr<TaskWriter> open_writer(int /*task*/) override { return files_->open_writer(); }

  std::string receipt() override {
    if (validation_) validation_->check(files_->finished(), context_.stop);
    std::vector<WrittenHiveFile> written;
    for (const HiveFile& file : files_->finished())
      written.push_back({.name = name_of(file.location.path), .partition = file.partition, .rows = file.rows});
    return pack(written);
  }

 private:
  HiveBrief brief_;
  const TaskContext& context_;
  std::unique_ptr<HiveLayout> layout_;
  std::unique_ptr<HiveFiles> files_;
  std::unique_ptr<HiveValidation> validation_;
};

}  // namespace

SinkTerms hive_terms(const HiveBrief& brief) { return {.brief = {.kind = Brief::kHiveSink, .details = pack(brief)}}; }

std::unique_ptr<TaskSink> make_hive_task_sink(const Brief& brief, const TaskContext& context) {
  return std::make_unique<HiveTaskSink>(unpack<HiveBrief>(brief.details, context.site), context);
}

void adopt_hive_files(const std::string& receipt, const Location& folder, HiveFiles& files) {
  for (const WrittenHiveFile& file : unpack<std::vector<WrittenHiveFile>>(receipt))
    files.adopt({.location = folder.child(file.name), .partition = file.partition, .rows = file.rows});
}

}  // namespace ladle
