#include "connector/directory/partitions.h"

#include <algorithm>
#include <ranges>

#include "connector/text_columns.h"
#include "core/error.h"
#include "storage/partition_path.h"

namespace ladle {
namespace {

constexpr Misfit kNamesNoFolder{.loss = Loss::kNullText,
                                .problem = "is empty or is Hive's name for NULL, so its folder would stand for NULL",
                                .remedy = "another column for --partition-by"};

std::vector<std::string> names_at(const Schema& schema, std::span<const size_t> columns) {
  return {std::from_range, columns | std::views::transform([&](size_t i) { return schema[i].name; })};
}

}  // namespace

std::vector<size_t> partition_columns(const Schema& offered, std::span<const std::string> names) {
  const std::vector<size_t> columns = named_columns(offered, names, "--partition-by");
  for (const size_t i : columns) {
    const std::string& name = offered[i].name;
    if (std::ranges::count(columns, i) > 1) fail(ErrorKind::kUsage, "--partition-by names '{}' twice.", name);
    if (offered[i].kind == Kind::kBinary)
      fail(ErrorKind::kUsage, "--partition-by cannot take the bytes of '{}'.", name);
    if (is_hidden(name))
      fail(ErrorKind::kUsage, "--partition-by cannot take '{}': readers pass over such folders.", name);
  }
  if (columns.size() == offered.size()) fail(ErrorKind::kUsage, "--partition-by leaves no column for the files.");
  return columns;
}

Schema without_columns(Schema schema, std::span<const size_t> columns) {
  const std::vector<std::string> names = names_at(schema, columns);
  std::erase_if(schema, [&](const Column& column) { return std::ranges::contains(names, column.name); });
  return schema;
}

std::vector<Location> folders_with_files(const Location& target, std::span<const std::string> keys) {
  std::vector<Location> folders{target};
  for (size_t depth = 0; depth <= keys.size(); ++depth) {
    std::vector<Location> below;
    for (const Location& folder : folders) {
      const std::vector<FileInfo> entries = folder.files->list(folder.path);
      const auto is_data = [](const FileInfo& entry) { return !entry.is_directory && !is_hidden(entry.name); };
      // Files that already lie beside such folders show that somebody wants them so.
      if (keys.empty() && std::ranges::any_of(entries, is_data)) break;
      for (const FileInfo& entry : entries) {
        if (is_hidden(entry.name)) continue;
        const bool fits = depth < keys.size()
                              ? entry.is_directory && entry.name.starts_with(partition_folder(keys[depth], ""))
                              : !entry.is_directory || !entry.name.contains('=');
        if (!fits) {
          fail(ErrorKind::kUsage,
               "Cannot add to '{}', which has other partitions than these rows: it holds '{}'. Give the same "
               "--partition-by as before, or import into a new folder.",
               target.shown(), folder.child(entry.name).path.substr(target.path.size() + 1));
        }
        below.push_back(folder.child(entry.name));
      }
    }
    if (depth < keys.size()) folders = std::move(below);
  }
  return folders;
}

class PartitionedRows::Lane final : public LaneWriter {
 public:
  explicit Lane(PartitionedRows& rows) : rows_(rows), lane_(rows.sorter_), values_(rows.columns_.size()) {
    for (const size_t i : rows.columns_) printers_.push_back(make_printer(rows.stored_[i], Zone(rows.zone_)));
  }

  void write(const Batch& batch, LossLog& losses) override {
    std::vector<Array> printed;
    for (const auto& [i, print] : std::views::zip(rows_.columns_, printers_))
      printed.push_back(print(batch.columns[i], {.log = &losses, .column = i}));
    Batch written{.rows = batch.rows};
    for (const size_t i : rows_.written_) written.columns.push_back(batch.columns[i]);
    for (int64_t row = 0; row < batch.rows; ++row) {
      for (const auto& [value, text, column] : std::views::zip(values_, printed, rows_.columns_)) {
        value = text.bytes(row);
        if (!value.empty() && value != kNullPartition) continue;
        if (!text.is_null(row)) losses.report(column, row, kNamesNoFolder);
        value = kNullPartition;
      }
      lane_.add(written, row, values_);
    }
  }

  TaskResult close() override {
    lane_.flush();
    return {};
  }

 private:
  PartitionedRows& rows_;
  PartitionSorter::Lane lane_;
  std::vector<Converter> printers_;
  std::vector<std::string> values_;
};

/// The task no longer has the rows when they are encoded, so it cannot name one that does not fit.
class PartitionedRows::CheckedFile final : public PartitionFile {
 public:
  CheckedFile(PartitionedRows& rows, std::string folder, std::unique_ptr<PartitionFile> file)
      : rows_(rows), folder_(std::move(folder)), file_(std::move(file)), losses_(rows.allowed_) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    file_->write(batch, losses_);
    const auto refusal = losses_.refused();
    if (!refusal) return;
    const Column& first = rows_.stored_[rows_.written_.front()];
    const std::string& name = rows_.stored_[rows_.written_[refusal->column]].name;
    fail(ErrorKind::kData, "The value of column '{}' in a row of {} with {}={:.80} {}. To keep it, use {}.{}", name,
         folder_, first.name, value_text(first, batch.columns.front(), refusal->row).value_or("NULL"),
         refusal->misfit.problem, replace_all(refusal->misfit.remedy, "{}", name), consent_to(refusal->misfit.loss));
  }

  void finish() override { file_->finish(); }

  TaskResult close() override {
    const TaskResult result = file_->close();
    const std::scoped_lock lock(rows_.mutex_);
    for (const auto& [where, values] : losses_.counts())
      rows_.losses_[{rows_.written_[where.first], where.second}] += values;
    return result;
  }

 private:
  PartitionedRows& rows_;
  std::string folder_;
  std::unique_ptr<PartitionFile> file_;
  LossLog losses_;
};

PartitionedRows::PartitionedRows(Schema stored, std::vector<size_t> columns, std::string zone, AllowedLosses allowed,
                                 const std::stop_token& stop)
    : stored_(std::move(stored)),
      columns_(std::move(columns)),
      zone_(std::move(zone)),
      allowed_(allowed),
      sorter_(without_columns(stored_, columns_), names_at(stored_, columns_), stop) {
  for (size_t i = 0; i < stored_.size(); ++i) {
    if (!std::ranges::contains(columns_, i)) written_.push_back(i);
  }
}

std::unique_ptr<LaneWriter> PartitionedRows::open_lane() { return std::make_unique<Lane>(*this); }

Staged PartitionedRows::write(const PartitionSorter::Open& open) {
  const TaskResult gathered = sorter_.write(
      [&](const std::string& folder) { return std::make_unique<CheckedFile>(*this, folder, open(folder)); });
  return {.gathered = gathered, .losses = losses_};
}

}  // namespace ladle
