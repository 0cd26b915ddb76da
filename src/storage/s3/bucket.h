#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/file_system.h"
#include "storage/store_settings.h"

namespace ladle::s3 {

using Metadata = std::map<std::string, std::string>;

struct Head {
  int64_t size = 0;
  int64_t modified = 0;
  std::string etag;
  Metadata metadata;
};

/// As FileInfo::version. Some stores quote an ETag in a header and not in a listing.
inline std::string version_of(std::string etag, int64_t size) {
  std::erase(etag, '"');
  return etag + " " + std::to_string(size);
}

/// A multipart upload, which no reader sees until it is completed.
struct Multipart {
  std::string path;
  std::string id;
};

/// S3's requests, with the SDK's types kept out of sight. Passing faults are waited out. Thread-safe.
class Bucket {
 public:
  virtual ~Bucket() = default;

  virtual const std::string& root() const = 0;
  /// That of fs.s3a.multipart.size.
  virtual size_t part_size() const = 0;

  virtual std::optional<Head> head(const std::string& path) = 0;
  /// Names are relative to `directory`. Without `deep`, whatever lies further down is shown as directories.
  virtual std::vector<FileInfo> list(const std::string& directory, bool deep) = 0;
  virtual bool has_any_below(const std::string& directory) = 0;
  /// Fails if the object is no longer the one with that `etag`.
  virtual void get(const std::string& path, const std::string& etag, int64_t offset, std::span<char> to) = 0;
  virtual void put(const std::string& path, std::span<char> bytes, const Metadata& metadata) = 0;
  virtual void copy(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& path) = 0;

  virtual Multipart begin(const std::string& path, const Metadata& metadata) = 0;
  /// Parts count from 1. These two return the part's ETag.
  virtual std::string put_part(const Multipart& upload, int number, std::span<char> bytes) = 0;
  virtual std::string copy_part(const Multipart& upload, int number, const std::string& from, int64_t offset,
                                int64_t size) = 0;
  /// Returns false if the upload has already ended, in either way.
  virtual bool complete(const Multipart& upload, std::span<const std::string> etags) = 0;
  virtual void abort(const Multipart& upload) = 0;
};

}  // namespace ladle::s3
