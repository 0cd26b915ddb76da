#include "connector/iceberg/writer.h"

#include <algorithm>

#include "connector/iceberg/layout.h"
#include "connector/iceberg/partitioner.h"
#include "connector/row_counter.h"

namespace ladle::iceberg {
namespace {

constexpr Misfit kNullInKey{.loss = Loss::kInvalid,
                            .problem = "is NULL, so --merge-key cannot tell which row it replaces",
                            .remedy = "a key that is never NULL"};

struct Output {
  Output(Table base, const WriteDetails& details, const std::stop_token& stop)
      : table(std::move(base)),
        warehouse(table, details.properties),
        files(warehouse),
        data(table, details.files, files),
        partitioner(data, details.threads, stop) {}

  Table table;
  Warehouse warehouse;
  NewFiles files;
  DataFiles data;
  Partitioner partitioner;
};

class FilesWriter final : public Writer {
 public:
  FilesWriter(WriteDetails details, const TaskContext& context, DeletedKeys* deleted)
      : details_(std::move(details)), deleted_(deleted) {
    if (details_.table) output_ = std::make_unique<Output>(details_.table->table(), details_, context.stop);
  }

  Converter converter(size_t column, const Column& from, const Column& /*stored*/, const Zone& zone) const override {
    Converter convert = field_converter(from, details_.files.fields[column], zone);
    return std::ranges::contains(details_.key, column) ? refusing_nulls(std::move(convert), kNullInKey) : convert;
  }

  std::unique_ptr<LaneWriter> open_lane(int /*lane*/) override {
    return output_ ? output_->partitioner.open_writer() : std::make_unique<RowCounter>();
  }

  std::unique_ptr<LaneWriter> open_deletions(int /*lane*/) override {
    return deleted_ != nullptr ? deleted_->open_writer(details_.key) : nullptr;
  }

  Staged close() override {
    if (!output_) return {};
    const TaskResult gathered = output_->partitioner.finish();
    WrittenFiles written;
    output_->data.finish(written.change);
    written.files = output_->files.list();
    return {.details = pack(written), .gathered = gathered};
  }

  void commit(const std::string& /*permit*/) override { output_->files.keep(true); }

 private:
  WriteDetails details_;
  DeletedKeys* deleted_;
  std::unique_ptr<Output> output_;
};

}  // namespace

std::unique_ptr<Writer> open_writer(const Packed& details, const TaskContext& context) {
  return std::make_unique<FilesWriter>(unpack<WriteDetails>(details), context, nullptr);
}

std::unique_ptr<Writer> open_deleting_writer(const Packed& details, const TaskContext& context, DeletedKeys& deleted) {
  return std::make_unique<FilesWriter>(unpack<WriteDetails>(details), context, &deleted);
}

}  // namespace ladle::iceberg
