#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace ladle::sync {

/// What a sync tells of itself while it runs. Thread-safe.
class Metrics {
 public:
  struct Table {
    int64_t changes = 0;
    int64_t copies = 0;
    int64_t copied_rows = 0;
    int64_t failures = 0;
    /// In milliseconds since 1970: the target has all that committed up to then. 0 if that is unknown.
    int64_t fresh_at = 0;
  };

  explicit Metrics(std::string sync) : sync_(std::move(sync)) {}

  /// Adds to its counts, and takes `fresh_at` if that is later.
  void add(const std::string& table, const Table& more);
  void set_held_bytes(const std::string& slot, int64_t bytes);
  void count_setback();

  /// By the replication slot.
  std::map<std::string, int64_t> held_bytes() const;
  /// In Prometheus's text format.
  std::string text() const;

 private:
  std::string sync_;
  mutable std::mutex mutex_;
  std::map<std::string, Table> tables_;
  std::map<std::string, int64_t> held_bytes_;
  int64_t setbacks_ = 0;
};

}  // namespace ladle::sync
