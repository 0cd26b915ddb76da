#include "db/sqlite/pages.h"

#include <array>
#include <cmath>

#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"
#include "db/sqlite/btree.h"
#include "db/sqlite/cell.h"
#include "db/sqlite/decode.h"

namespace ladle::db::sqlite {
namespace {

// Below this, the table is read before the catalog would have been.
constexpr size_t kFewestBranches = 64;
constexpr size_t kEnoughBranches = 4096;

// A record's header has a serial type for each value. Those from 12 on are blobs and, if odd, text.
constexpr uint64_t kNullType = 0;
constexpr uint64_t kRealType = 7;
constexpr uint64_t kOneType = 9;
constexpr uint64_t kFirstBytesType = 12;
constexpr std::array<uint8_t, kOneType + 1> kNumberBytes = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0};

/// One of a table's columns, in the order of their declaration.
struct StoredColumn {
  std::string sql_name;
  /// Its place among the fetches, if it has one.
  std::optional<size_t> place;
  /// An INTEGER PRIMARY KEY is stored as the rowid, and its place in the record is empty.
  bool is_rowid = false;
  /// Whole numbers are stored as integers, to save space.
  bool is_real = false;
  /// The cell of a row that was written before the column was added; empty for NULL.
  std::optional<std::string> absent;
};

class TablePages final : public PageReader {
 public:
  TablePages(Session& session, std::string table, std::vector<StoredColumn> columns, std::span<const Fetch> fetches,
             TableTree tree, std::vector<uint32_t> branches)
      : session_(session),
        table_(std::move(table)),
        columns_(std::move(columns)),
        fetches_(fetches),
        tree_(std::move(tree)),
        branches_(std::move(branches)) {}

  int64_t pages() const override { return std::ssize(branches_); }

  void read(PageRange range, LossLog& losses, const BatchHandler& handler) override {
    CellGrid grid(fetches_, losses, handler);
    arena_.clear();
    tree_.scan(std::span(branches_).first(std::min(range.end, pages())).subspan(range.first),
               [&](int64_t rowid, std::string_view record) {
                 add_row(rowid, record, grid.add_row(), grid.stride());
                 if (!grid.full() && arena_.size() < grid.batch_bytes()) return;
                 throw_if_stopped(session_.options().stop);
                 grid.flush(arena_.data());
                 arena_.clear();
               });
    grid.flush(arena_.data());
  }

  void finish() override {}

 private:
  void add_row(int64_t rowid, std::string_view record, Cell* cells, size_t stride) {
    std::string_view types = record;
    const uint64_t header_bytes = take_varint(types);
    const size_t prefix = record.size() - types.size();
    if (header_bytes < prefix || header_bytes > record.size()) fail_damaged();
    types = types.substr(0, header_bytes - prefix);
    std::string_view values = record.substr(header_bytes);

    char* to = arena_.reserve(values.size() + (columns_.size() * kNumberCellBytes));
    const char* const base = arena_.data();
    auto column = columns_.begin();
    for (; column != columns_.end() && !types.empty(); ++column) {
      const uint64_t type = take_varint(types);
      if (type > kOneType && type < kFirstBytesType) fail_damaged();
      const uint64_t size = type >= kFirstBytesType ? (type - kFirstBytesType) / 2 : kNumberBytes[type];
      if (size > values.size()) fail_damaged();
      if (column->place) {
        char* const start = to;
        to = column->is_rowid ? put_cell(to, rowid) : put_value(to, type, values.substr(0, size), column->is_real);
        cells[*column->place * stride] = cell_between(base, start, to);
      }
      values.remove_prefix(size);
    }
    if (types.empty() && !values.empty()) fail_damaged();
    arena_.commit(to);

    for (; column != columns_.end(); ++column) {
      if (!column->place) continue;
      if (!column->absent) column->absent = ask_for_cell(*column, rowid);
      arena_.append(*column->absent);
      const std::string_view all = arena_.view();
      cells[*column->place * stride] = cell_between(all.begin(), all.end() - column->absent->size(), all.end());
    }
  }

  static char* put_value(char* to, uint64_t type, std::string_view bytes, bool is_real) {
    if (type >= kFirstBytesType) return put_cell(to, (type & 1) != 0 ? Storage::kText : Storage::kBlob, bytes);
    if (type == kNullType) return to;
    const auto word = load_big<int64_t>(bytes.begin());
    if (type == kRealType) {
      const auto real = std::bit_cast<double>(word);
      return std::fpclassify(real) == FP_NAN ? to : put_cell(to, real);
    }
    const int64_t integer = bytes.empty() ? static_cast<int64_t>(type == kOneType) : word >> (64 - (8 * bytes.size()));
    return is_real ? put_cell(to, static_cast<double>(integer)) : put_cell(to, integer);
  }

  std::string ask_for_cell(const StoredColumn& column, int64_t rowid) {
    const Statement statement =
        session_.prepare(fmt::format("SELECT {} FROM {} WHERE _rowid_ = {}", column.sql_name, table_, rowid));
    if (!session_.step(statement)) fail_damaged();
    ByteBuffer cell;
    append_cell(sqlite3_column_value(statement.get(), 0), cell);
    return std::string(cell.view());
  }

  Session& session_;
  std::string table_;
  std::vector<StoredColumn> columns_;
  std::span<const Fetch> fetches_;
  TableTree tree_;
  std::vector<uint32_t> branches_;
  ByteBuffer arena_;
};

sqlite3_file* file_of(const Session& session, int which) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(session.handle(), "main", which, static_cast<void*>(&file));
  return file != nullptr && file->pMethods != nullptr ? file : nullptr;
}

// A reader's lock keeps writers out of a file with a rollback journal. With a write-ahead log, it keeps checkpoints out
// if the log was of no use to it, and otherwise keeps the log from being emptied.
bool file_holds_snapshot(Session& session) {
  if (sqlite3_txn_state(session.handle(), "main") != SQLITE_TXN_READ) return false;
  if (!session.has_write_ahead_log()) return true;
  sqlite3_file* log = file_of(session, SQLITE_FCNTL_JOURNAL_POINTER);
  sqlite3_int64 bytes = 0;
  return log != nullptr && log->pMethods->xFileSize(log, &bytes) == SQLITE_OK && bytes == 0;
}

// Through the library's own descriptor: closing another would release the process's locks on the file.
std::optional<PagedFile> open_paged_file(Session& session) {
  sqlite3_file* file = file_of(session, SQLITE_FCNTL_FILE_POINTER);
  if (file == nullptr || !file_holds_snapshot(session)) return std::nullopt;
  const Row layout = session.query("SELECT * FROM pragma_page_size, pragma_page_count, pragma_encoding").at(0);
  if (text_at(layout, 2) != "UTF-8") return std::nullopt;
  const auto read = [file, &session](int64_t offset, std::span<char> to) {
    const int status = file->pMethods->xRead(file, to.data(), static_cast<int>(to.size()), offset);
    if (status == SQLITE_IOERR_SHORT_READ) fail_damaged();
    if (status != SQLITE_OK)
      fail(ErrorKind::kUsage, "SQLite database '{}': {}.", session.options().url.database, sqlite3_errstr(status));
  };
  constexpr int64_t kReservedBytesAt = 20;
  std::array<char, 1> reserved{};
  read(kReservedBytesAt, reserved);
  const size_t page_bytes = std::stoul(text_at(layout, 0));
  return PagedFile{.page_bytes = page_bytes,
                   .usable_bytes = page_bytes - static_cast<uint8_t>(reserved[0]),
                   .pages = static_cast<uint32_t>(std::stoul(text_at(layout, 1))),
                   .read = read};
}

// None unless each fetch is of another column, and all columns are stored. `name` is a literal.
std::vector<StoredColumn> stored_columns(Session& session, const Dialect& dialect, const std::string& name,
                                         std::span<const Fetch> fetches) {
  const bool key_is_rowid = !has_key_index(session, name);
  std::vector<StoredColumn> columns;
  size_t placed = 0;
  for (const Row& row : session.query(fmt::format("SELECT name, type, pk, hidden FROM pragma_table_xinfo({})", name))) {
    if (text_at(row, 3) != "0" || equal_ignoring_case(text_at(row, 0), "_rowid_")) return {};
    StoredColumn& column =
        columns.emplace_back(StoredColumn{.sql_name = dialect.quote(text_at(row, 0)),
                                          .is_rowid = key_is_rowid && text_at(row, 2) != "0",
                                          .is_real = describe_type("", text_at(row, 1)).column.kind == Kind::kDouble});
    const auto fetch = std::ranges::find(fetches, text_at(row, 0), [](const Fetch& f) { return f.column.name; });
    if (fetch == fetches.end() || !fetch->expression.empty() || !fetch->guard.empty()) continue;
    column.place = fetch - fetches.begin();
    ++placed;
  }
  return placed == fetches.size() ? columns : std::vector<StoredColumn>();
}

}  // namespace

std::unique_ptr<PageReader> open_table_pages(Session& session, const Dialect& dialect, const std::string& table,
                                             std::span<const Fetch> fetches) {
  // The schema gives a view and a virtual table no root.
  const std::vector<Row> found = session.query(
      fmt::format(R"(SELECT rootpage, quote(name) FROM sqlite_schema WHERE type = 'table' AND rootpage > 1 )"
                  R"(AND '"' || replace(name, '"', '""') || '"' = {} COLLATE NOCASE)",
                  text_literal(table)));
  if (found.size() != 1) return nullptr;
  const std::string name = text_at(found.front(), 1);
  const bool has_rowid = session.query(fmt::format("SELECT 1 FROM pragma_table_list({}) WHERE wr", name)).empty();
  std::optional<PagedFile> file = has_rowid ? open_paged_file(session) : std::nullopt;
  if (!file) return nullptr;

  TableTree tree(std::move(*file));
  std::vector<uint32_t> branches = tree.branches(std::stoul(text_at(found.front(), 0)), kEnoughBranches);
  if (branches.size() < kFewestBranches) return nullptr;
  std::vector<StoredColumn> columns = stored_columns(session, dialect, name, fetches);
  if (columns.empty()) return nullptr;
  log::debug(fmt::format("Reading the pages of {} from the file", table));
  return std::make_unique<TablePages>(session, table, std::move(columns), fetches, std::move(tree),
                                      std::move(branches));
}

}  // namespace ladle::db::sqlite
