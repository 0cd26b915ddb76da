#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "catalog/iceberg/table.h"
#include "storage/file_system.h"

namespace ladle::iceberg {

/// Reaches a table's files by the URIs in its metadata.
class Warehouse {
 public:
  /// The job's `properties` win over what the catalog says about the store.
  Warehouse(const Table& table, Properties properties);

  Location locate(const std::string& uri) const;
  std::unique_ptr<InputFile> open(const std::string& uri) const { return locate(uri).open(); }
  void remove(const std::string& uri) const;

  /// These two have no trailing slash.
  const std::string& data_folder() const { return data_folder_; }
  const std::string& metadata_folder() const { return metadata_folder_; }

 private:
  Properties properties_;
  std::string data_folder_;
  std::string metadata_folder_;
};

/// Whether the job has keys of its own for S3, and so needs none from a catalog.
bool has_own_keys(const Properties& properties);

/// Files that no snapshot refers to yet. They are deleted with this object, unless they are kept. Thread-safe.
class NewFiles {
 public:
  struct File {
    std::string uri;
    std::unique_ptr<OutputFile> output;
  };

  struct List {
    std::vector<std::string> uris;
    std::set<std::string> folders;
    /// The folders that were made for them, outermost first.
    std::vector<Location> made;
  };

  /// `warehouse` must outlive it.
  explicit NewFiles(const Warehouse& warehouse);
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;
  ~NewFiles();

  const Warehouse& warehouse() const { return warehouse_; }

  /// Each has a name that no other file ever had.
  File create_data() { return create(warehouse_.data_folder(), "", ".parquet"); }
  File create_metadata(std::string_view prefix) { return create(warehouse_.metadata_folder(), prefix, ".avro"); }

  /// Makes the closed files survive a power cut.
  void sync();
  /// Once the files are closed, another NewFiles can `adopt` this list.
  const List& list() const { return list_; }
  void adopt(const List& others);
  void keep(bool kept) { kept_ = kept; }

 private:
  File create(const std::string& folder, std::string_view prefix, std::string_view extension);
  void make_folder(const Location& folder);

  const Warehouse& warehouse_;
  std::string stem_;
  bool kept_ = false;
  std::mutex mutex_;
  List list_;
};

}  // namespace ladle::iceberg
