#include "engine/staging/rejects.h"

#include <utility>
#include <vector>

#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"
#include "engine/staging/privacy.h"

namespace ladle {
namespace {

// Hidden, in case it lies among the files that are being read.
std::string unfinished(const std::string& path) {
  return child_of(parent_of(path), fmt::format(".{}.ladle", name_of(path)));
}

}  // namespace

Rejects::Rejects(Location file, int64_t most, std::optional<Location> origin)
    : files_(std::move(file.files)),
      origin_(std::move(origin)),
      most_(most),
      records_(start(file.path)),
      reasons_(start(file.path + ".reasons")) {}

Rejects::Pending Rejects::start(const std::string& path) {
  for (const std::string& name : {path, unfinished(path)}) {
    if (files_->is_directory(name)) fail(ErrorKind::kUsage, "--rejects takes a file, and '{}' is a directory.", name);
  }
  files_->remove_all(unfinished(path));
  Pending pending{.path = path, .file = files_->create(unfinished(path))};
  protect(unfinished(path));
  return pending;
}

void Rejects::protect(const std::string& path) {
  if (origin_) keep_as_private({.files = files_, .path = path}, *origin_);
}

Rejects::~Rejects() {
  try {
    for (const Pending* pending : {&records_, &reasons_}) files_->remove_all(unfinished(pending->path));
  } catch (const std::exception& error) {
    log::warning(error.what());
  }
}

void Rejects::add(const RowOrigin& origin, int64_t row, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (count_ == most_)
    fail(ErrorKind::kData, "There are more bad records than the {} that --max-rejects allows. One of them: {}", most_,
         reason);
  ++count_;
  records_.file->write(origin.record(row));
  reasons_.file->write(replace_all(replace_all(reason, "\n", " "), "\r", " ") + "\n");
}

void Rejects::add_all(const Location& file, int64_t count) {
  const std::scoped_lock lock(mutex_);
  if (count > most_ - count_)
    fail(ErrorKind::kData, "There are more bad records than the {} that --max-rejects allows.", most_);
  count_ += count;
  std::vector<char> piece(size_t{1} << 20);
  for (const auto& [path, to] : {std::pair(file.path, &records_), std::pair(file.path + ".reasons", &reasons_)}) {
    const std::unique_ptr<InputFile> from = file.files->open(path);
    for (int64_t offset = 0; offset < from->size(); offset += std::ssize(piece))
      to->file->write({piece.data(), from->read_at(offset, piece)});
  }
}

void Rejects::keep() {
  if (std::exchange(kept_, true)) return;
  for (const Pending* pending : {&records_, &reasons_}) {
    pending->file->close();
    // HDFS makes a file anew when its bytes are sent.
    protect(unfinished(pending->path));
    files_->remove_all(pending->path);
    files_->rename(unfinished(pending->path), pending->path);
  }
  files_->sync_directory(parent_of(records_.path));
}

}  // namespace ladle
