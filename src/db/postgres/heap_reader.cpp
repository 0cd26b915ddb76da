#include "db/postgres/heap_reader.h"

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/log.h"
#include "db/postgres/decode.h"
#include "db/postgres/heap_table.h"

namespace ladle::db::postgres {
namespace {

// The pages of one statement, which is also the most that are held in memory: 8 MB.
constexpr int64_t kWindowPages = 1024;
// Between pages that the server must read, fewer than this would save less than one more execution costs.
constexpr int64_t kShortestDecodedRun = 8;
// After a window that gave next to nothing, these are left to the server without a look.
constexpr int64_t kPagesAfterPoorWindow = 3 * kWindowPages;
constexpr size_t kHeapCellsPerBatch = 32'768;

/// The rows of decoded pages that will make the next batch.
class PageBatch {
 public:
  PageBatch(const HeapTable& table, std::span<const Fetch> fetches)
      : table_(table),
        fetches_(fetches),
        enough_rows_(std::clamp<size_t>(kHeapCellsPerBatch / fetches.size(), 128, 8192)),
        // An odd number of cache lines apart, the columns do not all compete for the same cache set.
        stride_(((enough_rows_ + kMostTuplesOnPage) | 15) + 9),
        cells_(fetches.size() * stride_) {}

  /// Adds the page's rows if it can be decoded. Until the next flush, pages must lie in one padded buffer, in order.
  bool add(std::string_view page) {
    if (rows_ == 0) base_ = page.data();
    const std::optional<size_t> rows = locate_heap_values(
        page, table_.attributes,
        {.first = &cells_[rows_], .stride = stride_, .origin = static_cast<uint32_t>(page.data() - base_)});
    rows_ += rows.value_or(0);
    return rows.has_value();
  }

  bool full() const { return rows_ >= enough_rows_; }
  void clear() { rows_ = 0; }

  void flush(LossLog& losses, const BatchHandler& handler) {
    if (rows_ == 0) return;
    const size_t rows = std::exchange(rows_, 0);
    Batch batch{.rows = static_cast<int64_t>(rows)};
    batch.columns.reserve(fetches_.size());
    for (size_t i = 0; i < fetches_.size(); ++i) {
      const Cells cells(base_, {&cells_[i * stride_], rows});
      batch.columns.push_back(table_.decoders[i](cells, fetches_[i].column, {.log = &losses, .column = i}));
    }
    handler(std::move(batch));
  }

 private:
  const HeapTable& table_;
  std::span<const Fetch> fetches_;
  size_t enough_rows_;
  size_t stride_;
  std::vector<Cell> cells_;
  const char* base_ = nullptr;
  size_t rows_ = 0;
};

/// Pages are decoded as they arrive, up to the first that cannot be. The rest of that window is held back, and then
/// decoded between the server's answers for the other pages, so that the rows keep the order of an ordinary scan.
class HeapReader final : public PageReader {
 public:
  HeapReader(Session& session, HeapTable table, const std::string& name, const std::string& select,
             std::span<const Fetch> fetches)
      : session_(session),
        table_(std::move(table)),
        name_(name),
        // Only pages that are marked all-visible are worth sending. Without the OFFSET, each would be copied twice.
        images_sql_(
            fmt::format("SELECT CASE WHEN get_byte(image, 10) & 4 <> 0 THEN image END FROM ({} OFFSET 0) AS pages",
                        table_.page_images)),
        rows_sql_(fmt::format("{} FROM ONLY {} WHERE ctid >= $1 AND ctid < $2", select, name)),
        fetches_(fetches),
        batch_(table_, fetches) {}

  int64_t pages() const override { return table_.pages; }

  void read(PageRange range, LossLog& losses, const BatchHandler& handler) override {
    losses_ = &losses;
    handler_ = &handler;
    decoded_ = 0;
    const int64_t end = std::max(range.first, std::min(range.end, table_.pages));
    for (int64_t first = range.first; first < end;) {
      const PageRange window{.first = first, .end = std::min(first + kWindowPages, end)};
      const int64_t before = decoded_;
      read_window(window);
      first = window.end;
      if (first < end && decoded_ - before < kWindowPages / 16) {
        first = std::min(first + kPagesAfterPoorWindow, end);
        read_rows({{{.first = window.end, .end = first}}}, {});
      }
    }
    // Every table has an open range, so this also proves that the columns still have the types that were described.
    if (end < range.end) read_rows({{{.first = end, .end = range.end}}}, {});
    log::debug(fmt::format("Decoded {} of {} pages of {}.", decoded_, end - range.first, name_));
  }

  // Renaming a schema takes no lock on its tables, and pages are asked for by name.
  void finish() override {
    if (first_value(session_.query("SELECT " + table_.keeps_its_name)) != "t")
      fail(ErrorKind::kTransient, "Another table took the name {} during the import. Run it again.", name_);
  }

 private:
  void read_window(PageRange window) {
    batch_.clear();
    held_.clear();
    refused_.clear();
    next_ = window.first;
    const Fetch images{.decode =
                           [this](const Cells& pages, const Column&, ColumnLosses) {
                             take(pages);
                             return Array();
                           },
                       .wire = wire_form(kByteaOid, -1, true)};
    session_.read(images_sql_, {&images, 1}, *losses_, [](const Batch&) {},
                  {.parameters = {{std::to_string(window.first), std::to_string(window.end)}}});
    if (next_ != window.end) fail(ErrorKind::kTransient, "PostgreSQL sent the wrong number of pages.");
    read_rows(refused_, [&](size_t run) {
      decode_held(
          {.first = refused_[run].end, .end = run + 1 < refused_.size() ? refused_[run + 1].first : window.end});
    });
  }

  void take(const Cells& pages) {
    for (int64_t i = 0; i < pages.size(); ++i, ++next_) {
      const std::string_view page = pages.is_null(i) ? std::string_view() : pages[i];
      if (!refused_.empty()) {
        hold(page);
      } else if (decode(page)) {
        ++decoded_;
      } else {
        flush();
        refused_.push_back({.first = next_, .end = next_ + 1});
        first_held_ = next_ + 1;
      }
    }
    flush();
  }

  void hold(std::string_view page) {
    const bool decodable = !page.empty() && batch_.add(page);
    batch_.clear();
    if (held_.size() == 0) held_.reserve(kWindowPages * kHeapPageBytes);
    char* slot = held_.reserve(kHeapPageBytes);
    held_.commit(slot + kHeapPageBytes);
    if (decodable) {
      put(slot, page);
    } else if (next_ - refused_.back().end < kShortestDecodedRun) {
      refused_.back().end = next_ + 1;
    } else {
      refused_.push_back({.first = next_, .end = next_ + 1});
    }
  }

  void decode_held(PageRange run) {
    for (int64_t page = run.first; page < run.end; ++page, ++decoded_) {
      if (!decode(held_.view().substr((page - first_held_) * kHeapPageBytes, kHeapPageBytes)))
        fail(ErrorKind::kInternal, "Page {} of {} was decoded once, and not a second time.", page, name_);
      // As few bytes to a batch as when they stream, so that it stays in the processor's cache.
      if ((page - run.first) % 32 == 31) flush();
    }
    flush();
  }

  bool decode(std::string_view page) {
    if (batch_.full()) flush();
    return !page.empty() && batch_.add(page);
  }

  void flush() { batch_.flush(*losses_, *handler_); }

  void read_rows(std::span<const PageRange> runs, std::function<void(size_t)> after_each) {
    if (runs.empty()) return;
    Executions executions{.parameters = std::vector<Parameters>(), .after_each = std::move(after_each)};
    for (const PageRange& run : runs)
      executions.parameters.push_back({fmt::format("({},0)", run.first), fmt::format("({},0)", run.end)});
    session_.read(rows_sql_, fetches_, *losses_, *handler_, executions);
  }

  Session& session_;
  HeapTable table_;
  std::string name_;
  std::string images_sql_;
  std::string rows_sql_;
  std::span<const Fetch> fetches_;
  PageBatch batch_;

  // Of the range being read.
  LossLog* losses_ = nullptr;
  const BatchHandler* handler_ = nullptr;
  int64_t decoded_ = 0;

  // Of the window being read.
  int64_t next_ = 0;
  std::vector<PageRange> refused_;
  ByteBuffer held_;
  int64_t first_held_ = 0;
};

}  // namespace

std::unique_ptr<PageReader> open_heap(Session& session, const std::string& table, const std::string& select,
                                      std::span<const Fetch> fetches) {
  auto heap = inspect_heap(session, table, fetches);
  if (heap) return std::make_unique<HeapReader>(session, std::move(*heap), table, select, fetches);
  log::debug(fmt::format("--direct reads {} in the ordinary way: {}.", table, heap.error()));
  return nullptr;
}

}  // namespace ladle::db::postgres
