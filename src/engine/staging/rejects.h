#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "storage/file_system.h"
#include "types/origin.h"

namespace ladle {

/// Bad records that are set aside so that the others can be committed: in FILE as they were, and in FILE.reasons a line
/// about each. Neither file changes before `keep`. Thread-safe.
class Rejects {
 public:
  /// Both are as private as the file `origin`, if the records come from one.
  Rejects(Location file, int64_t most, std::optional<Location> origin = std::nullopt);
  Rejects(const Rejects&) = delete;
  Rejects& operator=(const Rejects&) = delete;
  ~Rejects();

  /// `reason` names the record's place. Throws a data Error with it for one record too many.
  void add(const RowOrigin& origin, int64_t row, const std::string& reason);
  /// Adds the `count` records that another has kept in `file`.
  void add_all(const Location& file, int64_t count);
  /// Before the commit, so that no record is ever in neither place. Only the first call counts.
  void keep();

  int64_t count() const { return count_; }
  int64_t most() const { return most_; }
  std::string path() const { return files_->shown(records_.path); }

 private:
  struct Pending {
    std::string path;
    std::unique_ptr<OutputFile> file;
  };
  Pending start(const std::string& path);
  void protect(const std::string& path);

  std::shared_ptr<FileSystem> files_;
  std::optional<Location> origin_;
  int64_t most_;
  std::mutex mutex_;
  int64_t count_ = 0;
  bool kept_ = false;
  Pending records_;
  Pending reasons_;
};

}  // namespace ladle
