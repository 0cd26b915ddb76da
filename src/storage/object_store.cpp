#include "storage/object_store.h"

#include <algorithm>

#include "storage/lease.h"
#include "storage/side_by_side.h"

namespace ladle {
namespace {

class ObjectFileSystem final : public FileSystem {
 public:
  ObjectFileSystem(std::unique_ptr<ObjectStore> store, const Properties& properties)
      : store_(std::move(store)),
        terms_{.duration = lease_duration(properties),
               .touch = [this](const std::string& path) { store_->write(path)->close(); }} {}

  std::string root() const override { return store_->root(); }
  ObjectStore* objects() override { return store_.get(); }

  std::optional<FileInfo> stat(const std::string& path) override {
    return path == "/" ? FileInfo{.is_directory = true} : store_->stat(path);
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<FileInfo> entries = store_->children(directory);
    std::ranges::sort(entries, {}, &FileInfo::name);
    return entries;
  }

  std::unique_ptr<InputFile> open(const std::string& path) override { return store_->open(path); }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    refuse_existing(path);
    return store_->write(path);
  }

  void make_directory(const std::string& /*path*/) override {}

  void rename(const std::string& from, const std::string& to) override {
    refuse_existing(to);
    store_->promote(from, to);
    store_->remove(from);
  }

  void remove_all(const std::string& path) override {
    const std::optional<FileInfo> found = stat(path);
    if (!found) return;
    if (!found->is_directory) {
      store_->remove(path);
      return;
    }
    side_by_side(store_->descendants(path), [&](const std::string& name) { store_->remove(child_of(path, name)); });
    store_->prune(path);
  }

  void remove_if_empty(const std::string& directory) override { store_->prune(directory); }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return try_lease(*this, path, terms_); }

 private:
  std::unique_ptr<ObjectStore> store_;
  LeaseTerms terms_;
};

}  // namespace

std::shared_ptr<FileSystem> as_file_system(std::unique_ptr<ObjectStore> store, const Properties& properties) {
  return std::make_shared<ObjectFileSystem>(std::move(store), properties);
}

}  // namespace ladle
