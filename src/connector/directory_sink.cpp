#include "connector/directory_sink.h"

#include "connector/existing_files.h"
#include "connector/formats.h"
#include "connector/merge.h"
#include "connector/part_task.h"
#include "connector/part_writer.h"
#include "core/error.h"
#include "core/log.h"
#include "format/lob/side_files.h"

namespace ladle {
namespace {

class DirectorySink final : public Sink, public DelegatingSink {
 public:
  DirectorySink(DirectorySpec spec, std::stop_token stop)
      : spec_(std::move(spec)), stop_(std::move(stop)), staged_(spec_.target, spec_.mode, stop_) {}

  Schema prepare(const Schema& offered) override {
    if (spec_.mode == TargetMode::kAppend && staged_.target_exists()) {
      first_number_ = next_part_number(spec_.target, spec_.basename);
      const Following following = following_existing_files(spec_, offered);
      spec_.format = following.format;
      adds_columns_ = following.adds_columns;
    }
    format_ = make_format(spec_.format);
    stored_ = format_->stored_as(offered);
    for (Column& column : stored_) {
      if (spec_.format.format == FileFormat::kText && is_finer_than_micros(column)) column.kind = Kind::kNumberText;
    }
    return stored_;
  }

  std::unique_ptr<TaskWriter> open_writer(int task) override {
    const std::string name = part_name(spec_, first_number_ + task, *format_);
    lob::Spiller spiller(stored_, spec_.inline_lob_limit, task,
                         [this](const std::string& side) { return staged_.create(side); });
    if (!spec_.validate) return std::make_unique<PartWriter>(staged_.create(name), *format_, std::move(spiller));
    // An object store does not show what is staged.
    return std::make_unique<PartWriter>(staged_.scratch().child(name), spec_, *format_, std::move(spiller));
  }

  void delegate() override { delegated_ = true; }
  SinkTerms terms() override { return part_terms(spec_, spec_.format, stored_, first_number_, staged_); }
  void adopt(const std::string& receipt, const Location& /*outbox*/) override {
    const AdoptedPart part = adopt_part(receipt, staged_);
    staged_.take(part.file, part.name);
  }

  void commit() override {
    if (spec_.validate && !delegated_) {
      const Location scratch = staged_.scratch();
      for (const FileInfo& file : scratch.files->list(scratch.path)) staged_.take(scratch.child(file.name), file.name);
    }
    if (spec_.mark_success && spec_.mode != TargetMode::kAppend) staged_.create("_SUCCESS")->close();
    // Most readers take a directory's columns from one of its files, so each must have them all.
    if (adds_columns_)
      merge_in_place(spec_,
                     {.format = spec_.format, .stored = stored_, .columns_are_checked = true, .adds_columns = true}, {},
                     staged_, stop_);
    staged_.publish(spec_.witness);
    if (adds_columns_) log::note("The older files were rewritten, with NULL in the columns that they lacked.");
    if (spec_.mode != TargetMode::kReplace) return;
    log::sqoop_line("tool.ImportTool",
                    fmt::format("Destination directory {} {}", spec_.target.shown(),
                                staged_.target_exists() ? "deleted." : "is not present, hence not deleting."));
  }

  std::vector<std::string> published() const override { return staged_.new_files(); }
  bool can_start_over() const override { return !staged_.has_begun_to_publish(); }

 private:
  DirectorySpec spec_;
  std::stop_token stop_;
  StagedDirectory staged_;
  int64_t first_number_ = 0;
  bool adds_columns_ = false;
  bool delegated_ = false;
  std::unique_ptr<Format> format_;
  Schema stored_;
};

class DiscardedFile final : public OutputFile {
 public:
  void write(std::string_view bytes) override { size_ += std::ssize(bytes); }
  void close() override {}
  int64_t size() const override { return size_; }

 private:
  int64_t size_ = 0;
};

class DiscardingSink final : public Sink {
 public:
  DiscardingSink(const FormatOptions& format, int64_t inline_lob_limit)
      : format_(make_format(format)), inline_lob_limit_(inline_lob_limit) {}

  Schema prepare(const Schema& offered) override { return stored_ = format_->stored_as(offered); }

  std::unique_ptr<TaskWriter> open_writer(int task) override {
    const auto discard = [](const std::string& /*name*/) { return std::make_unique<DiscardedFile>(); };
    return std::make_unique<PartWriter>(discard(""), *format_, lob::Spiller(stored_, inline_lob_limit_, task, discard));
  }

  void commit() override {}
  bool can_start_over() const override { return true; }

 private:
  std::unique_ptr<Format> format_;
  int64_t inline_lob_limit_;
  Schema stored_;
};

}  // namespace

std::unique_ptr<Sink> make_discarding_sink(const FormatOptions& format, int64_t inline_lob_limit) {
  return std::make_unique<DiscardingSink>(format, inline_lob_limit);
}

std::unique_ptr<Sink> make_directory_sink(DirectorySpec spec, const std::stop_token& stop) {
  return std::make_unique<DirectorySink>(std::move(spec), stop);
}

}  // namespace ladle
