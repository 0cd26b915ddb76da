#include "connector/hbase/sink.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <mutex>
#include <thread>

#include "connector/hbase/gateway.h"
#include "connector/hbase/staging.h"
#include "connector/text_columns.h"
#include "core/log.h"
#include "engine/parallel.h"
#include "types/utf8.h"

namespace ladle::hbase {
namespace {

constexpr size_t kLongestFamily = 127;
constexpr int kFewestSenders = 4;

/// Row keys are compared across all lanes, so these stay in the job's process.
class CellWriter final : public Writer {
 public:
  explicit CellWriter(Staging& staging) : staging_(staging) {}

  std::unique_ptr<LaneWriter> open_lane(int lane) override { return staging_.open_writer(lane); }
  Staged close() override { return {}; }

 private:
  Staging& staging_;
};

/// HBase has no transaction across rows, so all are read and checked before the first is written.
class CellSink final : public Sink {
 public:
  CellSink(Spec spec, WriteRequest request, std::stop_token stop)
      : spec_(std::move(spec)),
        request_(std::move(request)),
        stop_(std::move(stop)),
        gateway_(spec_.access, spec_.table, stop_) {
    has_family();  // Fails before any row is read.
  }

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    const Schema stored = text_columns(offered, spec_.format.types);
    keys_ = std::make_unique<RowKeys>(spec_.keys, stored, request_);
    staging_ = std::make_unique<Staging>(spec_, stored, *keys_);
    return {.stored = stored, .open = [this](const Packed& /*details*/, const TaskContext& /*context*/) {
              return std::make_unique<CellWriter>(*staging_);
            }};
  }

  CommitResult commit() override {
    const bool has_duplicates = keys_->settle_duplicates(stop_);
    if (request_.is_rehearsal) return {};
    const bool is_new = provide_family();
    try {
      has_duplicates ? write_in_order() : write(is_new);
    } catch (const Error& error) {
      fail(error.kind(), "{} The table may have some of the rows, and running the command again writes them all.",
           error.what());
    }
    if (const int64_t rows = staging_->bare_rows(); rows > 0) {
      log::note(
          fmt::format("HBase keeps no row without a cell, so the key's columns are cells in the rows that have no "
                      "other value: {}.",
                      with_commas(rows)));
    }
    return {};
  }

  // A row that is written twice is there once.
  bool can_start_over() const override { return true; }

 private:
  // Throws if it is missing and may not be made.
  bool has_family() {
    const auto families = gateway_.families(stop_);
    const bool found = families && std::ranges::contains(*families, spec_.family);
    if (found || spec_.create) return found;
    if (!families)
      fail(ErrorKind::kUsage, "Could not find HBase table {}. --hbase-create-table creates it.", spec_.table);
    fail(ErrorKind::kUsage, "Could not find column family {} in table {}, which has {}. --hbase-create-table adds it.",
         spec_.family, spec_.table, join(*families, ", "));
  }

  // Returns whether it was missing.
  bool provide_family() {
    // Each addition takes the table offline and online again, which the jobs of one run must not do across each other.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    if (has_family()) return false;
    gateway_.add_family(spec_.family, stop_);
    // Another program may have been the first to create the table, with a family of its own.
    if (!has_family()) gateway_.add_family(spec_.family, stop_);
    return true;
  }

  void write(bool is_new) {
    const size_t senders = std::max(request_.writers, kFewestSenders);
    const auto send_all = [&](const Outbox& outbox, auto call) {
      const std::vector<uint64_t> blocks = outbox.blocks();
      in_parallel(blocks.size(), senders, stop_, [&](size_t i, const std::stop_token& stop) {
        (gateway_.*call)(outbox.read(blocks[i]).view(), stop);
      });
    };
    if (!is_new) send_all(staging_->nulls(), &Gateway::clear);
    send_all(staging_->values(), &Gateway::put);
  }

  // Among rows with one key, the last that was read must be the last to arrive, and so must its NULLs.
  void write_in_order() {
    for (const uint64_t block : staging_->values().blocks()) {
      throw_if_stopped(stop_);
      if (!spec_.delete_nulls) {
        gateway_.put(staging_->values().read(block).view(), stop_);
        continue;
      }
      const Staging::LastRows rows = staging_->last_rows(block);
      gateway_.clear(rows.nulls.view(), stop_);
      // A delete also hides what is put in the same millisecond, as the next block's rows might be.
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      gateway_.put(rows.values.view(), stop_);
    }
  }

  Spec spec_;
  WriteRequest request_;
  std::stop_token stop_;
  Gateway gateway_;
  std::unique_ptr<RowKeys> keys_;
  std::unique_ptr<Staging> staging_;
};

bool is_name_of(std::string_view name, std::string_view marks) {
  const auto is_allowed = [&](unsigned char c) { return std::isalnum(c) != 0 || c >= 0x80 || marks.contains(c); };
  return !name.empty() && name.front() != '.' && name.front() != '-' && std::ranges::all_of(name, is_allowed);
}

}  // namespace

void check_names(std::string_view table, std::string_view family) {
  const size_t colon = table.find(':');
  if (!is_utf8(table) || !is_name_of(table.substr(colon + 1), "_-.") ||
      (colon != std::string_view::npos && !is_name_of(table.substr(0, colon), "_"))) {
    fail(ErrorKind::kUsage,
         "--hbase-table takes TABLE or NAMESPACE:TABLE, of letters, digits, '_', '-' and '.', which '{}' is not.",
         table);
  }
  const auto is_forbidden = [](unsigned char c) {
    return std::iscntrl(c) != 0 || std::string_view(":/\\").contains(c);
  };
  if (family.empty() || family.size() > kLongestFamily || family.front() == '.' || !is_utf8(family) ||
      std::ranges::any_of(family, is_forbidden)) {
    fail(ErrorKind::kUsage,
         "--column-family takes a name of up to {} bytes with no ':', '/' or '\\' and no '.' first, which '{}' is not.",
         kLongestFamily, family);
  }
}

std::unique_ptr<Sink> open_sink(Spec spec, WriteRequest request, const std::stop_token& stop) {
  return std::make_unique<CellSink>(std::move(spec), std::move(request), stop);
}

}  // namespace ladle::hbase
