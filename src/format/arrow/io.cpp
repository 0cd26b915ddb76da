#include "format/arrow/io.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "core/error.h"

namespace ladle {
namespace {

// Such a failure is not the file's.
void check_allocation(const arrow::Status& status) {
  if (!status.ok()) fail(status.IsOutOfMemory() ? ErrorKind::kTransient : ErrorKind::kInternal, "{}", status.message());
}

class Input final : public arrow::io::RandomAccessFile {
 public:
  explicit Input(InputFile& file) : file_(file) {}

  arrow::Result<int64_t> Read(int64_t size, void* to) override {
    const auto got =
        static_cast<int64_t>(file_.read_at(position_, {static_cast<char*>(to), static_cast<size_t>(size)}));
    position_ += got;
    return got;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    // A corrupt file can declare any length.
    size = std::clamp<int64_t>(file_.size() - position_, 0, size);
    auto allocated = arrow::AllocateResizableBuffer(size);
    check_allocation(allocated.status());
    std::shared_ptr<arrow::ResizableBuffer> buffer = *std::move(allocated);
    check_allocation(buffer->Resize(*Read(size, buffer->mutable_data())));
    return buffer;
  }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> GetSize() override { return file_.size(); }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  InputFile& file_;
  int64_t position_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> arrow_input(InputFile& file) { return std::make_shared<Input>(file); }

}  // namespace ladle
