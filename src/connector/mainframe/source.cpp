#include "connector/mainframe/source.h"

#include "format/transcoding.h"
#include "types/origin.h"
#include "types/utf8.h"

namespace ladle::mainframe {
namespace {

constexpr size_t kBatchBytes = size_t{256} << 10;
// No record of z/OS comes near it.
constexpr size_t kLongestLine = size_t{16} << 20;

class Lines final : public RowOrigin {
 public:
  Lines(std::string data_set, std::string file, int64_t first, Array lines)
      : data_set_(std::move(data_set)), file_(std::move(file)), first_(first), lines_(std::move(lines)) {}

  std::string place(int64_t row) const override { return fmt::format("line {} of {}", first_ + row + 1, data_set_); }
  std::string record(int64_t row) const override { return std::string(lines_.bytes(row)) + "\n"; }
  std::string file() const override { return file_; }

 private:
  std::string data_set_;
  std::string file_;
  int64_t first_;
  Array lines_;
};

/// Turns the bytes of one file into batches as they arrive.
class Batcher {
 public:
  Batcher(const Spec& spec, const Column& column, std::string data_set, std::string file, const BatchHandler& handler)
      : spec_(spec), column_(column), data_set_(std::move(data_set)), file_(std::move(file)), handler_(handler) {}

  void add(std::string_view bytes) {
    if (const size_t end = spec_.is_binary ? bytes.size() : bytes.rfind('\n') + 1; end > 0) whole_ = held_.size() + end;
    held_.append(bytes);
    if (held_.size() < kBatchBytes) return;
    if (held_.size() - whole_ > kLongestLine)
      fail(ErrorKind::kData, "{} has a line of more than 16 MB. If it is no text, use --as-binaryfile.", data_set_);
    deliver(held_.view().substr(0, whole_));
    held_.drop_front(std::exchange(whole_, 0));
  }

  void finish() {
    if (!spec_.is_binary && held_.size() > 0 && !held_.view().ends_with('\n')) held_.append("\n");
    deliver(held_.view());
  }

 private:
  void deliver(std::string_view bytes) {
    if (bytes.empty()) return;
    const Array values = spec_.is_binary
                             ? as_one_value(bytes)
                             : as_lines(spec_.encoding.empty() ? bytes : decoded(bytes, spec_.encoding, data_set_));
    handler_({.rows = values.size(),
              .columns = {values},
              .origin = std::make_shared<Lines>(data_set_, file_, rows_, values)});
    rows_ += values.size();
  }

  Array as_one_value(std::string_view bytes) const {
    ArrayBuilder value(column_, 1, bytes.size());
    value.set_bytes(0, bytes);
    return value.finish();
  }

  Array as_lines(std::string_view text) const {
    const int64_t count = std::ranges::count(text, '\n');
    const bool is_valid = is_utf8(text);
    ArrayBuilder lines(column_, count, text.size());
    for (int64_t row = 0; row < count; ++row) {
      const std::string_view line = text.substr(0, text.find('\n'));
      if (!is_valid && !is_utf8(line)) {
        fail(ErrorKind::kData,
             "Line {} of {} is not in UTF-8. Give the character set that the server sends, which is usually "
             "--input-encoding ISO-8859-1. If it has packed or binary fields, use --as-binaryfile.",
             rows_ + row + 1, data_set_);
      }
      lines.set_bytes(row, line);
      text.remove_prefix(line.size() + 1);
    }
    return lines.finish();
  }

  const Spec& spec_;
  const Column& column_;
  std::string data_set_;
  std::string file_;
  const BatchHandler& handler_;
  ByteBuffer held_;
  /// The bytes of `held_` that can be delivered: for text, those up to the last line feed.
  size_t whole_ = 0;
  int64_t rows_ = 0;
};

class DataSetSource final : public Source {
 public:
  DataSetSource(const Spec& spec, int readers, const std::stop_token& stop)
      : spec_(spec),
        sets_(spec, readers, stop),
        tasks_(std::min(readers, static_cast<int>(sets_.names().size()))),
        column_{.name = "DEFAULT_COLUMN",
                .kind = spec.is_binary ? Kind::kBinary : Kind::kString,
                .jdbc = spec.is_binary ? JdbcType::kVarBinary : JdbcType::kVarChar} {}

  SourceFacts facts() override { return {.names_files = true}; }
  Schema schema() override { return {column_}; }

  ReadPlan plan(std::span<const Wish> /*wishes*/) override {
    const auto open = [this](const Packed& /*details*/, const TaskContext& context) {
      return std::make_unique<Fetcher>(*this, context.stop);
    };
    return {.delivered = {column_}, .readers = tasks_, .open = open};
  }

  std::vector<Share> divide(int /*tasks*/) override { return {{.splits = numbered_splits(sets_.names().size())}}; }

 private:
  class Fetcher final : public Reader {
   public:
    Fetcher(DataSetSource& source, const std::stop_token& stop)
        : source_(source), on_stop_(stop, [this] { interrupt(); }) {}

    void read(int /*lane*/, const Split& split, LossLog& /*losses*/, const BatchHandler& handler) override {
      const size_t number = std::stoul(split.text);
      const std::string& name = source_.sets_.names().at(number);
      // Sqoop dealt them out to its tasks in turn, and named each file after its task.
      Batcher batcher(source_.spec_, source_.column_, source_.sets_.full_name(name),
                      fmt::format("{}-m-{:05}", name, number % source_.tasks_), handler);
      source_.sets_.fetch(name, std::bind_front(&Batcher::add, &batcher), halt_.get_token());
      batcher.finish();
    }

    void interrupt() noexcept override { halt_.request_stop(); }

   private:
    DataSetSource& source_;
    std::stop_source halt_;
    std::stop_callback<std::function<void()>> on_stop_;
  };

  const Spec& spec_;
  DataSets sets_;
  int tasks_;
  Column column_;
};

}  // namespace

std::unique_ptr<Source> open_source(const Spec& spec, int readers, const std::stop_token& stop) {
  return std::make_unique<DataSetSource>(spec, readers, stop);
}

}  // namespace ladle::mainframe
