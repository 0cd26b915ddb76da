#include "connector/directory/sink.h"

#include <filesystem>

#include "connector/dataset.h"
#include "connector/directory/existing_files.h"
#include "connector/directory/merge.h"
#include "connector/directory/partitions.h"
#include "connector/directory/writer.h"
#include "connector/file_columns.h"
#include "connector/table_folders.h"
#include "connector/text_columns.h"
#include "core/log.h"
#include "format/avro/format.h"
#include "storage/local.h"

namespace ladle {
namespace {

class DirectorySink final : public Sink {
 public:
  DirectorySink(DirectorySpec spec, WriteRequest request, std::optional<std::string> schema_folder,
                std::stop_token stop)
      : spec_(std::move(spec)),
        request_(std::move(request)),
        schema_folder_(std::move(schema_folder)),
        stop_(std::move(stop)) {
    if (request_.source.names_files) {
      spec_.has_named_files = true;
      spec_.format.text = for_whole_lines(spec_.format.text);
    }
    // A merge that only adds rows is an append, and leaves the old files where they are.
    if (merges()) spec_.mode = TargetMode::kAppend;
    if (!request_.is_rehearsal) staged_ = std::make_unique<StagedDirectory>(spec_.target, spec_.mode, stop_);
  }

  Demand demand() override {
    const auto is_empty = [this] {
      return staged_ &&
             (!staged_->target_exists() || std::ranges::all_of(staged_->contents(), is_hidden, &FileInfo::name));
    };
    return {.takes_lines = spec_.format.types == TypeSystem::kSqoop2, .starts_empty = is_empty};
  }

  WritePlan prepare(const Schema& offered, bool is_remote) override {
    const std::vector<size_t> keys = partition_columns(offered, spec_.partition_by);
    offered_ = without_columns(offered, keys);
    int64_t first_number = 0;
    if (staged_ && spec_.mode == TargetMode::kAppend && staged_->target_exists())
      first_number = follow_target(offered, keys);
    layout_.format = spec_.format;
    layout_.may_widen = spec_.may_widen;
    layout_.stored = stored_columns(offered, spec_.format);
    for (const size_t i : keys) layout_.stored[i] = text_columns({offered[i]}, TypeSystem::kLogical).front();
    if (merges()) layout_.key = find_key(layout_.stored, request_.key);

    PartDetails details{.spec = spec_,
                        .stored = layout_.stored,
                        .first_number = first_number,
                        .partition_columns = keys,
                        .allowed_losses = request_.allowed_losses};
    if (!staged_) return {.stored = layout_.stored, .details = pack(details), .open = open_discarding_writer};
    // Those files are read again, and an object store does not show what is staged.
    if (is_remote || merges() || spec_.validate) details.scratch = staged_->scratch();
    details.takes_deletions = merges();
    const auto open = [this](const Packed& packed, const TaskContext& context) {
      return open_lent_part_writer(packed, context, *staged_);
    };
    return {.stored = layout_.stored, .details = pack(details), .open = open};
  }

  std::string adopt(const Packed& staged, const Location& /*exchange*/) override {
    for (const WrittenPart& part : unpack<std::vector<WrittenPart>>(staged)) {
      const Location file = staged_->scratch().child(part.own_name);
      if (part.content == WrittenPart::kDeletions) {
        newer_.deletions.push_back(file);
      } else if (part.content == WrittenPart::kLargeObjects || !merges()) {
        staged_->take(file, part.name);
      } else {
        newer_.rows.push_back(staged_->scratch().child(part.name));
        if (part.own_name != part.name) file.files->rename(file.path, newer_.rows.back().path);
      }
    }
    return "";
  }

  CommitResult commit() override {
    if (!staged_) return {};
    sort_by_age(newer_.rows);
    // Most readers take a directory's columns from one of its files, so each must have them all.
    std::optional<MergeResult> merged;
    if (merges() || layout_.adds_columns) merged = merge_in_place(spec_, layout_, newer_, *staged_, stop_);
    const bool lacks_mark =
        merges() ? !spec_.target.files->stat(spec_.target.child("_SUCCESS").path) : spec_.mode != TargetMode::kAppend;
    if (spec_.mark_success && lacks_mark) staged_->create("_SUCCESS")->close();
    if (merged) throw_if_stopped(stop_);
    staged_->publish(request_.issue_token);

    if (merged && staged_->target_exists() && !(request_.upkeep && request_.upkeep->follows_log))
      log::note(merges() ? "Merged. " + describe(*merged)
                         : "The older files were rewritten, with NULL in the columns that they lacked.");
    if (spec_.mode == TargetMode::kReplace) {
      log::sqoop_line("tool.ImportTool",
                      fmt::format("Destination directory {} {}", spec_.target.shown(),
                                  staged_->target_exists() ? "deleted." : "is not present, hence not deleting."));
    }
    if (schema_folder_ && spec_.format.format == FileFormat::kAvro) leave_avro_schema(local_location(*schema_folder_));
    return {.files = staged_->new_files()};
  }

  bool can_start_over() const override { return !staged_ || !staged_->has_begun_to_publish(); }

 private:
  bool merges() const { return !request_.key.empty(); }

  // Returns the number of the first new file.
  int64_t follow_target(const Schema& offered, std::span<const size_t> keys) {
    std::vector<std::string> names;
    for (const size_t i : keys) names.push_back(offered[i].name);
    DirectorySpec newest = spec_;
    int64_t first_number = 0;
    require_plain_folder(spec_.target);
    // A merge refuses a target with subfolders itself, in its own message.
    for (const Location& folder : merges() ? std::vector{spec_.target} : folders_with_files(spec_.target, names)) {
      const int64_t next = next_part_number(folder, spec_.basename);
      if (next >= first_number) newest.target = folder;
      first_number = std::max(first_number, next);
    }
    const Following following = following_existing_files(newest, offered_);
    if (following.adds_columns && !keys.empty()) {
      fail(ErrorKind::kUsage,
           "Cannot add to '{}', whose partitions have other columns than the new rows. Import into a new folder.",
           spec_.target.shown());
    }
    spec_.format = following.format;
    layout_.adds_columns = following.adds_columns;
    return first_number;
  }

  void leave_avro_schema(const Location& folder) const {
    log::or_warn("The import itself is complete.", [&] {
      const std::string path = folder.child(avro_format::record_name(spec_.format) + ".avsc").path;
      std::filesystem::create_directories(folder.path);
      folder.files->remove_all(path);
      const auto file = folder.files->create(path);
      file->write(avro_format::schema_json(offered_, spec_.format));
      file->close();
    });
  }

  DirectorySpec spec_;
  WriteRequest request_;
  std::optional<std::string> schema_folder_;
  std::stop_token stop_;
  /// Null in a rehearsal.
  std::unique_ptr<StagedDirectory> staged_;
  /// Without the columns that name folders.
  Schema offered_;
  MergeLayout layout_{.columns_are_checked = true};
  NewerFiles newer_;
};

}  // namespace

std::unique_ptr<Sink> open_directory_sink(DirectorySpec spec, WriteRequest request,
                                          std::optional<std::string> schema_folder, const std::stop_token& stop) {
  return std::make_unique<DirectorySink>(std::move(spec), std::move(request), std::move(schema_folder), stop);
}

}  // namespace ladle
