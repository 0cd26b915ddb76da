#include "storage/arrow/files.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "storage/read_ahead.h"

namespace ladle {
namespace {

template <class T>
T take(arrow::Result<T> result, std::string_view action, const std::string& shown) {
  check_storage(result.status(), action, shown);
  return std::move(result).ValueUnsafe();
}

FileInfo info_of(const arrow::fs::FileInfo& found, std::string name) {
  return {
      .name = std::move(name),
      .is_directory = found.IsDirectory(),
      .size = std::max<int64_t>(found.size(), 0),
      .modified = std::chrono::duration_cast<std::chrono::milliseconds>(found.mtime().time_since_epoch()).count(),
      .version = found.IsFile() ? fmt::format("{} {}", found.size(), found.mtime().time_since_epoch().count()) : ""};
}

class Output final : public OutputFile {
 public:
  Output(std::shared_ptr<arrow::io::OutputStream> stream, std::string shown)
      : stream_(std::move(stream)), shown_(std::move(shown)) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  // Arrow would close the stream, and so make an object of half a file.
  ~Output() override {
    if (!stream_->closed()) std::ignore = stream_->Abort();
  }

  void write(std::string_view bytes) override {
    check_storage(stream_->Write(bytes), "write", shown_);
    size_ += std::ssize(bytes);
  }
  void close() override { check_storage(stream_->Close(), "write", shown_); }
  int64_t size() const override { return size_; }

 private:
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::string shown_;
  int64_t size_ = 0;
};

}  // namespace

void check_storage(const arrow::Status& status, std::string_view action, const std::string& shown) {
  if (status.ok()) return;
  std::string reason = replace_all(replace_all(trim(status.message()), "\r", ""), "\n", " ");
  if (reason.ends_with('.')) reason.pop_back();
  fail(status.IsIOError() ? ErrorKind::kTransient : ErrorKind::kUsage, "Cannot {} '{}': {}.", action, shown, reason);
}

std::optional<FileInfo> ArrowFiles::stat(const std::string& path) const {
  const arrow::fs::FileInfo found = take(files_->GetFileInfo(full(path)), "reach", root_ + path);
  if (found.type() == arrow::fs::FileType::NotFound) return std::nullopt;
  return info_of(found, name_of(path));
}

std::vector<FileInfo> ArrowFiles::list(const std::string& directory, bool deep) const {
  arrow::fs::FileSelector selector;
  selector.base_dir = full(directory);
  selector.recursive = deep;
  selector.allow_not_found = true;
  const size_t prefix = child_of(selector.base_dir, "").size();
  std::vector<FileInfo> entries;
  for (const arrow::fs::FileInfo& found : take(files_->GetFileInfo(selector), "list", root_ + directory)) {
    std::string_view path = found.path();
    if (path.ends_with('/')) path.remove_suffix(1);
    if (path.size() > prefix) entries.push_back(info_of(found, std::string(path.substr(prefix))));
  }
  std::ranges::sort(entries, {}, &FileInfo::name);
  return entries;
}

std::unique_ptr<InputFile> ArrowFiles::open(const std::string& path) const {
  const std::string shown = root_ + path;
  const auto version_now = [self = *this, path] { return self.stat(path).value_or(FileInfo{}).version; };
  const std::string version = version_now();
  const std::shared_ptr<arrow::io::RandomAccessFile> file = take(files_->OpenInputFile(full(path)), "read", shown);
  const auto read = [=](int64_t offset, std::span<char> to) {
    arrow::Result<int64_t> count = file->ReadAt(offset, std::ssize(to), to.data());
    if (version_now() != version || take(std::move(count), "read", shown) < std::ssize(to)) fail_as_changed(shown);
  };
  return read_ahead(
      {.shown_path = shown, .size = take(file->GetSize(), "read", shown), .version = version, .read = read});
}

std::unique_ptr<OutputFile> ArrowFiles::write(const std::string& path) const {
  return std::make_unique<Output>(take(files_->OpenOutputStream(full(path)), "create", root_ + path), root_ + path);
}

void ArrowFiles::make_directory(const std::string& path) const {
  if (path == "/" || stat(path)) return;
  // Left to make the parents, Arrow would try to make Azure's container too.
  make_directory(parent_of(path));
  check_storage(files_->CreateDir(full(path), false), "create", root_ + path);
}

void ArrowFiles::move(const std::string& from, const std::string& to) const {
  check_storage(files_->Move(full(from), full(to)), "create", root_ + to);
}

void ArrowFiles::copy(const std::string& from, const std::string& to) const {
  check_storage(files_->CopyFile(full(from), full(to)), "create", root_ + to);
}

void ArrowFiles::remove(const std::string& path) const {
  const std::optional<FileInfo> found = stat(path);
  if (!found) return;
  const arrow::Status status = found->is_directory ? files_->DeleteDir(full(path)) : files_->DeleteFile(full(path));
  if (!status.ok() && stat(path)) check_storage(status, "remove", root_ + path);
}

}  // namespace ladle
