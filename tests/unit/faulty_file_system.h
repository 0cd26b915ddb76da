#pragma once

#include <atomic>

#include "core/error.h"
#include "storage/local.h"

namespace ladle {

/// Lets a number of changes pass. The next one fails and, after a crash, so does every later one.
struct Faults {
  void step() {
    if (const int left = --steps; left == -1 || (crash && left < 0)) fail(ErrorKind::kTransient, "Injected fault.");
  }
  bool happened() const { return steps < 0; }

  std::atomic<int> steps = 1'000'000;
  bool crash = false;
  /// A directory in which nothing may be made.
  std::string closed;
};

/// One that cannot exchange has no links either.
class FaultyFileSystem final : public FileSystem {
 public:
  FaultyFileSystem(std::shared_ptr<FileSystem> real, Faults& faults, bool can_exchange = false)
      : real_(std::move(real)), faults_(faults), can_exchange_(can_exchange) {}

  std::string root() const override { return real_->root(); }
  std::optional<FileInfo> stat(const std::string& path) override { return real_->stat(path); }
  std::vector<FileInfo> list(const std::string& directory) override { return real_->list(directory); }
  std::unique_ptr<InputFile> open(const std::string& path) override { return real_->open(path); }
  std::unique_ptr<OutputFile> create(const std::string& path) override { return step().create(path); }
  void make_directory(const std::string& path) override {
    if (parent_of(path) == faults_.closed && !stat(path)) throw Denied("Permission denied.");
    step().make_directory(path);
  }
  void rename(const std::string& from, const std::string& to) override { step().rename(from, to); }
  bool exchange(const std::string& a, const std::string& b) override { return can_exchange_ && step().exchange(a, b); }
  bool link(const std::string& from, const std::string& to) override { return can_exchange_ && step().link(from, to); }
  void sync_directory(const std::string& path) override { step().sync_directory(path); }
  void remove_all(const std::string& path) override { step().remove_all(path); }
  void remove_if_empty(const std::string& directory) override { step().remove_if_empty(directory); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return step().try_lock(path); }

 private:
  FileSystem& step() {
    faults_.step();
    return *real_;
  }

  std::shared_ptr<FileSystem> real_;
  Faults& faults_;
  bool can_exchange_;
};

}  // namespace ladle
