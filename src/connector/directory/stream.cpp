#include "connector/directory/stream.h"

#include <mutex>

#include "connector/formats.h"
#include "connector/text_columns.h"
#include "core/console.h"

namespace ladle {
namespace {

class StandardOutput final : public OutputFile {
 public:
  explicit StandardOutput(bool discards) : discards_(discards) {}

  void write(std::string_view bytes) override {
    size_ += std::ssize(bytes);
    if (!discards_) print(bytes);
  }
  void close() override { flush_output(); }
  int64_t size() const override { return size_; }

 private:
  bool discards_;
  int64_t size_ = 0;
};

/// The lanes take turns at one file.
class StreamWriter final : public Writer {
 public:
  StreamWriter(std::unique_ptr<FileWriter> writer, OutputFile& file) : writer_(std::move(writer)), file_(file) {}

  std::unique_ptr<LaneWriter> open_lane(int /*lane*/) override { return std::make_unique<Turn>(*this); }

  Staged close() override {
    writer_->finish();
    file_.close();
    return {.gathered = {.rows = rows_, .bytes = file_.size(), .quoted = writer_->quoted()}};
  }

 private:
  class Turn final : public LaneWriter {
   public:
    explicit Turn(StreamWriter& stream) : stream_(stream) {}

    void write(const Batch& batch, LossLog& losses) override {
      const std::scoped_lock lock(stream_.mutex_);
      stream_.writer_->write(batch, losses);
      stream_.rows_ += batch.rows;
    }
    TaskResult close() override { return {}; }

   private:
    StreamWriter& stream_;
  };

  std::unique_ptr<FileWriter> writer_;
  OutputFile& file_;
  std::mutex mutex_;
  int64_t rows_ = 0;
};

class StreamSink final : public Sink {
 public:
  StreamSink(FormatOptions options, bool is_rehearsal)
      : options_(std::move(options)), format_(make_format(options_)), output_(is_rehearsal) {}

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    stored_ = stored_columns(offered, options_);
    const auto open = [this](const Packed& /*details*/, const TaskContext& /*context*/) {
      return std::make_unique<StreamWriter>(format_->open_writer(stored_, output_), output_);
    };
    return {.stored = stored_, .open = open};
  }

  CommitResult commit() override { return {}; }
  bool can_start_over() const override { return output_.size() == 0; }

 private:
  FormatOptions options_;
  std::unique_ptr<Format> format_;
  StandardOutput output_;
  Schema stored_;
};

class StreamDestination final : public Destination {
 public:
  explicit StreamDestination(FormatOptions format) : format_(std::move(format)) {}

  std::string shown() const override { return "standard output"; }
  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& /*stop*/) const override {
    FormatOptions format = format_;
    if (request.source.names_files) format.text = for_whole_lines(format.text);
    return std::make_unique<StreamSink>(std::move(format), request.is_rehearsal);
  }

 private:
  FormatOptions format_;
};

}  // namespace

std::unique_ptr<Destination> make_standard_output(FormatOptions format) {
  return std::make_unique<StreamDestination>(std::move(format));
}

}  // namespace ladle
