#include "format/lob/side_files.h"

#include <random>
#include <ranges>

#include "core/error.h"
#include "types/utf8.h"

namespace ladle::lob {
namespace {

constexpr int64_t kPieceBytes = int64_t{4} << 20;

}  // namespace

Spiller::Spiller(Schema stored, int64_t inline_limit, int task, Create create)
    : stored_(std::move(stored)), limits_(stored_.size(), inline_limit), task_(task), create_(std::move(create)) {}

const Schema& Spiller::spill_any_above(int64_t longest) {
  for (size_t i = 0; i < stored_.size() && longest < INT64_MAX; ++i) {
    if (stored_[i].kind != Kind::kBinary) continue;
    limits_[i] = std::exchange(stored_[i].is_lob, true) ? std::min(limits_[i], longest) : longest;
  }
  return stored_;
}

Reference Spiller::add(std::string_view object) {
  if (!writer_) {
    std::random_device random;
    const std::string name =
        fmt::format("{}/large_obj_task_local{}{}_0001_m_{:06}0.lob", kFolder, random(), random(), task_);
    writer_.emplace(create_(name), name);
  }
  return writer_->add(object);
}

Batch Spiller::spill(Batch batch) {
  for (size_t i = 0; i < stored_.size(); ++i) {
    if (!stored_[i].is_lob) continue;
    const Array values = batch.columns[i];
    const auto must_spill = [&](std::string_view value) {
      return std::ssize(value) > limits_[i] || Reference::parse(value);
    };
    int64_t row = 0;
    while (row < batch.rows && !must_spill(values.bytes(row))) ++row;
    if (row == batch.rows) continue;
    ArrayBuilder kept(stored_[i], batch.rows);
    for (row = 0; row < batch.rows; ++row) {
      if (values.is_null(row)) {
        kept.set_null(row);
      } else if (must_spill(values.bytes(row))) {
        kept.set_bytes(row, add(values.bytes(row)).text());
      } else {
        kept.set_bytes(row, values.bytes(row));
      }
    }
    batch.columns[i] = kept.finish();
  }
  return batch;
}

// Sqoop's --append renamed the folder to _lob-00000 and so on, and left the references as they were.
std::string Resolver::path_of(const std::string& name) const {
  std::string path = child_of(directory_.path, name);
  if (directory_.files->stat(path)) return path;
  for (const FileInfo& entry : directory_.files->list(directory_.path)) {
    const std::string moved = child_of(child_of(directory_.path, entry.name), name_of(name));
    if (entry.is_directory && entry.name.starts_with(kFolder) && directory_.files->stat(moved)) path = moved;
  }
  return path;
}

bool Resolver::is_there(const std::string& name) const {
  return (reader_ && name == open_name_) || (parent_of(name) == kFolder && directory_.files->stat(path_of(name)));
}

LobFileReader& Resolver::open(const std::string& name) {
  if (reader_ && name == open_name_) return *reader_;
  // A reference is data, and must not lead to just any file.
  if (parent_of(name) != kFolder) {
    fail(ErrorKind::kData, "A record in '{}' refers to a large object in '{}', which is outside its {} folder.",
         directory_.shown(), name, kFolder);
  }
  open_name_ = name;
  return reader_.emplace(directory_.files->open(path_of(name)));
}

Array Resolver::with_objects(const Column& column, const Array& values) {
  // Text that merely looks like a reference names no file that exists.
  const bool is_text = column.kind == Kind::kString;
  ArrayBuilder objects(column, values.size());
  for (int64_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) {
      objects.set_null(row);
    } else if (const auto reference = Reference::parse(values.bytes(row));
               reference && (!is_text || is_there(reference->file))) {
      LobFileReader& reader = open(reference->file);
      const auto [start, size] = reader.locate(*reference);
      char* to = objects.begin_value(row, size);
      const std::string_view object(to, reader.file().read_at(start, {to, static_cast<size_t>(size)}));
      if (is_text && (!reader.holds_text() || !is_utf8(object))) {
        fail(ErrorKind::kData,
             "'{}' refers to a large object in '{}' that is no text in UTF-8, and can only go into a binary column.",
             column.name, reader.file().path());
      }
      objects.end_value(row, object.end());
    } else {
      objects.set_bytes(row, values.bytes(row));
    }
  }
  return objects.finish();
}

void Resolver::resolve(const Batch& batch, const std::function<void(Batch, int64_t first_row)>& handler) {
  std::vector<size_t> lobs;
  for (size_t i = 0; i < stored_.size(); ++i) {
    if (stored_[i].is_lob) lobs.push_back(i);
  }
  for (int64_t first = 0, end = 0; first < batch.rows; first = end) {
    int64_t bytes = 0;
    for (end = lobs.empty() ? batch.rows : first; end < batch.rows && bytes < kPieceBytes; ++end) {
      for (const size_t i : lobs) {
        if (const auto reference = Reference::parse(batch.columns[i].bytes(end)))
          bytes += std::clamp<int64_t>(reference->length, 1, kPieceBytes);
      }
    }
    Batch piece = end - first == batch.rows
                      ? batch
                      : take_rows(stored_, batch, std::views::iota(first, end) | std::ranges::to<std::vector>());
    for (const size_t i : lobs) {
      if (bytes > 0) piece.columns[i] = with_objects(stored_[i], piece.columns[i]);
    }
    handler(std::move(piece), first);
  }
}

}  // namespace ladle::lob
