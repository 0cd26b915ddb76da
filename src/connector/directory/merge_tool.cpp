#include "connector/directory/merge_tool.h"

#include <algorithm>
#include <map>
#include <set>

#include "connector/dataset.h"
#include "connector/directory/column_match.h"
#include "connector/file_columns.h"
#include "connector/formats.h"
#include "core/error.h"
#include "format/avro_schema.h"
#include "format/compressed_stream.h"
#include "format/lob/side_files.h"

namespace ladle {
namespace {

std::vector<Location> files_with_bytes(const Location& dataset) {
  std::vector<Location> files = data_files(dataset);
  std::erase_if(files, [](const Location& file) { return file.open()->size() == 0; });
  sort_by_age(files);
  return files;
}

// Undoes sqoop_field_name, which must not be applied twice: the field of a column `_1` is `__1`.
std::string column_of_sqoop_field(const std::string& field) {
  for (const std::string& name : {field, field.substr(1), "$" + field.substr(1)}) {
    if (sqoop_field_name(name) == field) return name;
  }
  return field;
}

// The older columns, with any that the newer file has added.
Schema with_added_columns(Schema older, const Location& newer, const MergeSpec& spec, FormatOptions format) {
  DataFile file(newer, format, spec.columns);
  if (file.format() != format.format) return older;  // The merge will say so.
  Schema columns = file.reader().schema();
  format.types = TypeSystem::kLogical;
  const ColumnMatch match = match_columns(older, columns, format);
  if (!match.difference.empty()) {
    fail(ErrorKind::kUsage, "Cannot merge onto '{}', whose files have other columns: {}.", spec.older.shown(),
         match.difference);
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (const auto source = match.sources[i]) columns[i] = older[*source];
  }
  return columns;
}

// A compressed file without records says nothing of the columns.
Schema text_columns(std::span<const Location> files, const MergeSpec& spec) {
  for (const Location& file : files) {
    Schema columns = DataFile(file, spec.result.format, spec.columns).reader().schema();
    if (!columns.empty()) return columns;
  }
  return {};
}

// It has no columns if no file tells them.
MergeLayout layout_of(const MergeSpec& spec, const std::vector<Location>& older, const std::vector<Location>& newer) {
  MergeLayout layout{.format = spec.result.format, .allowed_losses = spec.allowed_losses};
  if (older.empty() && newer.empty()) return layout;
  const Location& model = (older.empty() ? newer : older).back();
  DataFile file(model, layout.format, spec.columns);
  layout.format.format = file.format();
  layout.format.types = TypeSystem::kLogical;
  layout.format.codec = codec_of_file(model.path);
  Schema columns = file.reader().schema();
  if (file.format() == FileFormat::kText) {
    if (columns.empty()) columns = text_columns(older, spec);
    if (columns.empty()) columns = text_columns(newer, spec);
    if (columns.empty()) return layout;
    if (!spec.columns && !std::ranges::contains(names_of(columns), spec.key.front())) {
      fail(ErrorKind::kUsage,
           "Text does not name its columns, so '{}' is unknown. Give the record class with --jar-file and "
           "--class-name, or a column's place, from c1 to c{}.",
           spec.key.front(), columns.size());
    }
  } else {
    layout.format = as_written(file.reader(), layout.format);
    layout.format.states_zone = !file.reader().zone().empty();
    if (layout.format.states_zone) layout.format.zone = file.reader().zone();
    if (!newer.empty()) columns = with_added_columns(std::move(columns), newer.back(), spec, layout.format);
    if (layout.format.types == TypeSystem::kSqoop && file.format() != FileFormat::kSequence) {
      for (Column& column : columns) column.name = column_of_sqoop_field(column.name);
    }
  }
  layout.format.codec = spec.codec.value_or(layout.format.codec);
  layout.stored = make_format(layout.format)->stored_as(columns);
  layout.key = find_key(layout.stored, spec.key);
  return layout;
}

bool same_bytes(const Location& a, const Location& b) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  const std::unique_ptr<InputFile> first = a.open();
  const std::unique_ptr<InputFile> second = b.open();
  if (first->size() != second->size()) return false;
  std::string one(kPieceBytes, '\0');
  std::string other(kPieceBytes, '\0');
  for (int64_t offset = 0; offset < first->size(); offset += kPieceBytes) {
    if (first->read_at(offset, one) != second->read_at(offset, other) || one != other) return false;
  }
  return true;
}

// Every reference names the folder _lob, even where Sqoop's append has since renamed it.
void bring_large_objects(const std::vector<Location>& files, StagedDirectory& staged) {
  std::set<std::pair<FileSystem*, std::string>> directories;
  std::map<std::string, Location> brought;
  for (const Location& file : files) {
    const std::string directory = parent_of(file.path);
    if (!directories.emplace(file.files.get(), directory).second) continue;
    for (const FileInfo& folder : file.files->list(directory)) {
      if (!folder.is_directory || !folder.name.starts_with(lob::kFolder)) continue;
      for (const FileInfo& entry : file.files->list(child_of(directory, folder.name))) {
        if (is_hidden(entry.name)) continue;
        const Location side = file.parent().child(folder.name).child(entry.name);
        if (const auto [other, fresh] = brought.emplace(entry.name, side); fresh) {
          staged.bring(side, fmt::format("{}/{}", lob::kFolder, entry.name));
        } else if (!same_bytes(other->second, side)) {
          fail(ErrorKind::kData, "Cannot merge, since '{}' and '{}' hold different large objects under one name.",
               other->second.shown(), side.shown());
        }
      }
    }
  }
}

// The folder of those files that lets in the fewest users.
std::optional<Location> most_private_folder(std::span<const Location> files) {
  if (files.empty()) return std::nullopt;
  // The rights of the group and of others, where they can enter the folder.
  const auto openness = [](const Location& file) {
    if (file.files->objects() != nullptr) return INT_MAX;
    const auto mode_of = [&](const std::string& path) { return file.files->stat(path).value_or(FileInfo{}).mode; };
    return mode_of(file.path) & ((mode_of(parent_of(file.path)) & 011) * 7);
  };
  return std::ranges::min(files, {}, openness).parent();
}

}  // namespace

MergeResult run_merge(const MergeSpec& spec, const std::stop_token& stop) {
  if (spec.key.empty()) fail(ErrorKind::kUsage, "--merge-key names no column.");
  const Location& target = spec.result.target;
  if (target.files->stat(target.path))
    fail(ErrorKind::kUsage, "Output directory {} already exists. merge writes a new one.", target.shown());
  const std::vector<Location> older = files_with_bytes(spec.older);
  const std::vector<Location> newer = files_with_bytes(spec.newer);
  const MergeLayout layout = layout_of(spec, older, newer);

  std::vector<Location> all = older;
  all.append_range(newer);
  StagedDirectory staged(target, TargetMode::kCreate, stop, most_private_folder(all));
  bring_large_objects(all, staged);
  MergeResult result = layout.stored.empty() ? merge_to_new_directory(spec.result, layout, {}, {}, staged, stop)
                                             : merge_to_new_directory(spec.result, layout, older, newer, staged, stop);
  if (spec.result.mark_success) staged.create("_SUCCESS")->close();
  throw_if_stopped(stop);
  staged.publish();
  result.files = staged.new_files();
  return result;
}

}  // namespace ladle
