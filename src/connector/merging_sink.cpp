#include "connector/merging_sink.h"

#include <mutex>

#include "connector/existing_files.h"
#include "connector/formats.h"
#include "connector/merge.h"
#include "connector/part_task.h"
#include "connector/part_writer.h"
#include "core/error.h"
#include "core/log.h"

namespace ladle {
namespace {

class MergingSink final : public Sink, public DelegatingSink {
 public:
  // A merge that only adds rows is an append, and leaves the old files where they are.
  MergingSink(DirectorySpec spec, std::vector<std::string> key, std::stop_token stop)
      : spec_(std::move(spec)),
        key_(std::move(key)),
        stop_(std::move(stop)),
        staged_(spec_.target, TargetMode::kAppend, stop_),
        scratch_(staged_.scratch()) {}

  bool starts_empty() const override {
    return !staged_.target_exists() ||
           std::ranges::all_of(spec_.target.files->list(spec_.target.path), is_hidden, &FileInfo::name);
  }

  Schema prepare(const Schema& offered) override {
    layout_.format = spec_.format;
    if (staged_.target_exists()) {
      first_number_ = next_part_number(spec_.target, spec_.basename);
      const Following following = following_existing_files(spec_, offered);
      layout_.format = following.format;
      layout_.adds_columns = following.adds_columns;
    }
    format_ = make_format(layout_.format);
    layout_.stored = format_->stored_as(offered);
    layout_.key = find_key(layout_.stored, key_);
    layout_.columns_are_checked = true;
    return layout_.stored;
  }

  std::unique_ptr<TaskWriter> open_writer(int task) override {
    const std::string path = child_of(scratch_.path, part_name(spec_, first_number_ + task, *format_));
    {
      const std::scoped_lock lock(mutex_);
      written_.push_back({.files = scratch_.files, .path = path});
    }
    return std::make_unique<PartWriter>(Location{.files = scratch_.files, .path = path}, spec_, *format_,
                                        lob::Spiller(layout_.stored, spec_.inline_lob_limit, task,
                                                     [this](const std::string& side) { return staged_.create(side); }));
  }

  SinkTerms terms() override { return part_terms(spec_, layout_.format, layout_.stored, first_number_, staged_); }
  void adopt(const std::string& receipt, const Location& /*outbox*/) override {
    const AdoptedPart part = adopt_part(receipt, staged_);
    written_.push_back(scratch_.child(part.name));
    scratch_.files->rename(part.file.path, written_.back().path);
  }

  void commit() override {
    sort_by_age(written_);
    const MergeResult result = merge_in_place(spec_, layout_, written_, staged_, stop_);
    if (spec_.mark_success && !spec_.target.files->stat(child_of(spec_.target.path, "_SUCCESS")))
      staged_.create("_SUCCESS")->close();
    throw_if_stopped(stop_);
    staged_.publish(spec_.witness);
    if (staged_.target_exists()) log::note("Merged. " + describe(result));
  }

  std::vector<std::string> published() const override { return staged_.new_files(); }
  bool can_start_over() const override { return !staged_.has_begun_to_publish(); }

 private:
  DirectorySpec spec_;
  std::vector<std::string> key_;
  std::stop_token stop_;
  StagedDirectory staged_;
  Location scratch_;
  int64_t first_number_ = 0;
  MergeLayout layout_;
  std::unique_ptr<Format> format_;
  std::mutex mutex_;
  std::vector<Location> written_;
};

}  // namespace

std::unique_ptr<Sink> make_merging_sink(DirectorySpec spec, std::vector<std::string> key, const std::stop_token& stop) {
  return std::make_unique<MergingSink>(std::move(spec), std::move(key), stop);
}

}  // namespace ladle
