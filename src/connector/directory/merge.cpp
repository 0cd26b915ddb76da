#include "connector/directory/merge.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "connector/dataset.h"
#include "connector/formats.h"
#include "core/error.h"
#include "engine/parallel.h"
#include "format/lob/side_files.h"
#include "format/lzop.h"
#include "types/epoch_millis.h"

namespace ladle {
namespace {

constexpr size_t kThreads = 4;
// Each holds a row group or a stripe.
constexpr size_t kColumnarWriters = 3;
// A file is small below this share of all the data, within these bounds.
constexpr int64_t kSmallShare = 32;
constexpr int64_t kSmallAtLeast = int64_t{8} << 20;
constexpr int64_t kSmallAtMost = int64_t{128} << 20;
// So many small files from earlier merges are joined although none of their keys has changed.
constexpr int64_t kTooManySmallFiles = 8;

struct Input {
  Location file;
  std::string name;
  int64_t bytes = 0;
  bool conforms = true;
  /// -1 if it was not scanned.
  int64_t rows = -1;
  int64_t losers = 0;

  bool is_changed() const { return losers > 0 || !conforms; }
};

struct Output {
  std::string name;
  std::vector<size_t> inputs;
  /// It is its one input, byte for byte.
  bool is_carried = false;
};

class DirectoryMerge {
 public:
  DirectoryMerge(const DirectorySpec& spec, const MergeLayout& layout, const std::vector<Location>& older,
                 const NewerFiles& newer, bool in_place, const std::stop_token& stop)
      : spec_(spec),
        layout_(layout),
        format_(layout.format.format == FileFormat::kText ? make_text_merge(layout) : make_typed_merge(layout)),
        in_place_(in_place),
        stop_(stop),
        first_new_(older.size()) {
    for (const std::vector<Location>* files : {&older, &newer.rows}) {
      for (const Location& file : *files) inputs_.push_back({.file = file, .name = name_of(file.path)});
    }
    in_parallel(inputs_.size(), kThreads, stop_, [&](size_t i, const std::stop_token&) { inspect(inputs_[i]); });
    if (!layout.key.empty()) find_losers(newer.deletions);
  }

  /// Old files that stay as they are, in place, have no Output.
  void plan(int64_t first_number) {
    int64_t total = 0;
    for (const Input& input : inputs_) total += input.bytes;
    const int64_t small = std::clamp(total / kSmallShare, kSmallAtLeast, kSmallAtMost);
    const std::vector<bool> joins = which_to_join(small);
    const auto next_stem = [&] { return fmt::format("{}-r-{:05}", spec_.basename, first_number++); };

    std::vector<size_t> joining;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Input& input = inputs_[i];
      const bool keeps_name = in_place_ && (i < first_new_ || first_new_ == 0);
      if (input.rows == input.losers && (input.rows > 0 || !keeps_name)) {
        gone_.insert(i);
      } else if (joins[i]) {
        joining.push_back(i);
        gone_.insert(i);
      } else if (input.is_changed() || !in_place_ || i >= first_new_) {
        outputs_.push_back({.name = keeps_name ? input.name : format_->renamed(input.name, next_stem()),
                            .inputs = {i},
                            .is_carried = !input.is_changed()});
        if (input.is_changed()) gone_.insert(i);
      }
    }
    const std::string extension = make_format(layout_.format)->extension();
    int64_t bytes = small;
    for (const size_t i : joining) {
      if (bytes >= small) {
        outputs_.push_back({.name = next_stem() + extension});
        bytes = 0;
      }
      outputs_.back().inputs.push_back(i);
      bytes += inputs_[i].bytes;
    }
    // A file without rows still tells readers the columns.
    if (outputs_.empty() && (!in_place_ || gone_.size() == inputs_.size()))
      outputs_.push_back({.name = next_stem() + extension});
  }

  /// The names of the old files whose rows, if any are left, are now in files that the merge writes.
  std::set<std::string> gone() const {
    std::set<std::string> names;
    for (const size_t i : gone_) {
      if (i < first_new_) names.insert(inputs_[i].name);
    }
    return names;
  }

  MergeResult write(StagedDirectory& staged) {
    const FileFormat format = layout_.format.format;
    const bool columnar = format == FileFormat::kParquet || format == FileFormat::kOrc;
    in_parallel(outputs_.size(), columnar ? kColumnarWriters : kThreads, stop_,
                [&](size_t i, const std::stop_token& stop) { write(outputs_[i], staged, stop); });

    MergeResult result{.replaced = merge_ ? merge_->replaced() : 0};
    for (size_t i = 0; i < inputs_.size(); ++i) {
      result.repeated += inputs_[i].losers;
      if (i >= first_new_) {
        result.new_rows += inputs_[i].rows - inputs_[i].losers;
      } else {
        ++(gone_.contains(i) ? result.files_changed : result.files_kept);
      }
    }
    result.repeated -= result.replaced;
    return result;
  }

 private:
  void inspect(Input& input) const {
    const std::unique_ptr<InputFile> file = input.file.open();
    input.bytes = file->size();
    if (const FileFormat found = detect_format(*file); found != layout_.format.format) {
      fail(ErrorKind::kUsage, "Cannot merge '{}', which is {}, with {} files.", input.file.shown(), name_of(found),
           name_of(layout_.format.format));
    }
    input.conforms = format_->conforms(input.file);
  }

  void find_losers(const std::vector<Location>& deletions) {
    std::vector<Location> files(std::from_range, inputs_ | std::views::transform(&Input::file));
    files.append_range(deletions);
    const auto scan = [&](size_t file, bool with_digests, const std::stop_token& /*stop*/, const KeyHandler& handler) {
      format_->scan(files[file], with_digests, [&](const KeyedRows& rows) {
        if (in_place_ && file < first_new_) check_zone(rows.keys, inputs_[file]);
        handler(rows);
      });
    };
    merge_.emplace(MergeInput{.files = {std::from_range, files | std::views::transform(&Location::shown)},
                              .first_new = first_new_,
                              .deletions = deletions.size(),
                              .key_columns = format_->key_columns(),
                              .scan = scan,
                              .repeats = in_place_ ? Repeats::kOnlyInOld : Repeats::kLastFileWins,
                              .memory = static_cast<size_t>(spec_.merge_memory)},
                   stop_);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      inputs_[i].rows = merge_->rows_in(i);
      inputs_[i].losers = merge_->losers_in(i);
    }
  }

  // Under Sqoop's types a date is its midnight, so dates from another zone would match none of ours.
  void check_zone(const Batch& keys, const Input& input) const {
    for (size_t i = 0; i < layout_.key.size(); ++i) {
      const Column& column = layout_.stored[layout_.key[i]];
      if (column.kind != Kind::kEpochMillis || column.jdbc != JdbcType::kDate) continue;
      LossLog losses;
      make_millis_reader(column.as(Kind::kDate), Zone(layout_.format.zone))(keys.columns[i], {.log = &losses});
      if (const auto refusal = losses.refused())
        fail(ErrorKind::kData, "{}, key column '{}': a value {}.", input.file.shown(), column.name,
             refusal->misfit.problem);
    }
  }

  std::vector<bool> which_to_join(int64_t small) const {
    std::vector<bool> joins(inputs_.size());
    if (layout_.key.empty() || (in_place_ && first_new_ == 0)) return joins;
    // In place, old keys may repeat, and only the order of the files tells their age. So rows move only out of the last
    // files, and only if merges wrote those.
    size_t first_merged = first_new_;
    while (first_merged > 0 && inputs_[first_merged - 1].name.starts_with(spec_.basename + "-r-")) --first_merged;
    const auto is_small = [&](const Input& input) { return input.bytes < small && format_->can_join(input.name); };
    const auto merged = std::span(inputs_).first(first_new_).subspan(first_merged);
    const bool too_many = std::ranges::count_if(merged, is_small) >= kTooManySmallFiles &&
                          std::ranges::any_of(inputs_ | std::views::drop(first_new_), &Input::rows);
    for (size_t i = in_place_ ? first_merged : 0; i < inputs_.size(); ++i) {
      joins[i] =
          is_small(inputs_[i]) && (i >= first_new_ || inputs_[i].is_changed() || (too_many && i >= first_merged));
    }
    return joins;
  }

  void write(const Output& output, StagedDirectory& staged, const std::stop_token& stop) const {
    if (output.is_carried) {
      const size_t input = output.inputs.front();
      const Location& file = inputs_[input].file;
      const bool may_move = in_place_ && input >= first_new_;
      may_move ? staged.take(file, output.name) : staged.bring(file, output.name);
      return;
    }
    std::vector<MergePiece> pieces;
    pieces.reserve(output.inputs.size());
    for (const size_t i : output.inputs)
      pieces.push_back({.file = inputs_[i].file, .losers = merge_ ? merge_->losers(i) : KeyContest::Losers()});
    const std::unique_ptr<OutputFile> file = staged.create(output.name);
    format_->write(pieces, output.name, *file, stop);
    file->close();
  }

  const DirectorySpec& spec_;
  const MergeLayout& layout_;
  std::unique_ptr<MergeFormat> format_;
  bool in_place_;
  const std::stop_token& stop_;
  size_t first_new_;
  std::vector<Input> inputs_;
  std::optional<Merge> merge_;
  std::vector<Output> outputs_;
  std::set<size_t> gone_;
};

// Hadoop keeps a checksum beside each local file and an index beside one in LZO, and Parquet's summaries describe all
// the files.
bool is_stale(const std::string& name, const std::set<std::string>& gone) {
  if (name == "_metadata" || name == "_common_metadata") return true;
  if (lzop::is_index(name)) return gone.contains(name.substr(0, name.rfind(".index")));
  if (!name.starts_with('.') || !name.ends_with(".crc") || name.size() < 5) return false;
  const std::string checked = name.substr(1, name.size() - 5);
  return gone.contains(checked) || is_stale(checked, gone);
}

// Text that is not named as data is a note that somebody left among files of another format.
bool is_stray(const Location& file, const DirectorySpec& spec, FileFormat format) {
  const std::string name = name_of(file.path);
  return format != FileFormat::kText && !name.starts_with("part") && !name.starts_with(spec.basename) &&
         is_any_text(detect_format(*file.open()));
}

}  // namespace

MergeResult merge_in_place(const DirectorySpec& spec, const MergeLayout& layout, const NewerFiles& newer,
                           StagedDirectory& staged, const std::stop_token& stop) {
  const Location& target = spec.target;
  const std::vector<FileInfo> entries = staged.target_exists() ? staged.contents() : std::vector<FileInfo>();
  std::vector<Location> older;
  for (const FileInfo& entry : entries) {
    if (is_hidden(entry.name) || lzop::is_index(entry.name)) continue;
    const Location file = target.child(entry.name);
    if (entry.is_directory && !layout.key.empty()) {
      fail(ErrorKind::kUsage, "Cannot merge onto '{}', since rows in its folder '{}' would not be replaced.",
           target.shown(), entry.name);
    }
    if (!entry.is_directory && entry.size > 0 && !is_stray(file, spec, layout.format.format)) older.push_back(file);
  }
  sort_by_age(older);

  DirectoryMerge merge(spec, layout, older, newer, true, stop);
  merge.plan(staged.target_exists() ? next_part_number(target, spec.basename) : 0);
  if (const std::set<std::string> gone = merge.gone(); !gone.empty()) {
    staged.replace_target();
    staged.expect(entries);
    for (const FileInfo& entry : entries) {
      if (entry.is_directory && entry.name == lob::kFolder) {
        // The new rows' side files are in that folder already.
        for (const FileInfo& side : target.files->list(child_of(target.path, entry.name)))
          staged.carry(child_of(entry.name, side.name), child_of(entry.name, side.name));
      } else if (!gone.contains(entry.name) && !is_stale(entry.name, gone)) {
        staged.carry(entry.name, entry.name);
      }
    }
  }
  return merge.write(staged);
}

MergeResult merge_to_new_directory(const DirectorySpec& spec, const MergeLayout& layout,
                                   const std::vector<Location>& older, const std::vector<Location>& newer,
                                   StagedDirectory& staged, const std::stop_token& stop) {
  DirectoryMerge merge(spec, layout, older, {.rows = newer}, false, stop);
  merge.plan(0);
  return merge.write(staged);
}

}  // namespace ladle
