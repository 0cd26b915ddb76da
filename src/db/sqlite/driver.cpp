#include "db/sqlite/driver.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "db/sqlite/cell.h"
#include "db/sqlite/decode.h"
#include "db/sqlite/fence.h"
#include "db/sqlite/loading.h"
#include "db/sqlite/lookout.h"
#include "db/sqlite/pages.h"
#include "db/sqlite/session.h"

namespace ladle::db::sqlite {
namespace {

constexpr Dialect kDialect{.columns_ignore_case = true,
                           .bracket_names = true,
                           .random = "((random() & 4294967295) / 4294967296.0)",
                           .key_text = "quote({})",
                           .list_databases = "SELECT name FROM pragma_database_list",
                           .list_foreign_keys =
                               "SELECT k.id, NULL, t.name, 1, k.\"from\", NULL, k.\"table\", 1, coalesce(k.\"to\","
                               " (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1)), ''"
                               " FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'"
                               " ORDER BY 3, 1, k.seq",
                           .checks_references = "PRAGMA foreign_keys",
                           .ignore_references = "PRAGMA foreign_keys = OFF",
                           .alters_definitions = false,
                           .sortable_time = "coalesce(ladle_time({}), strftime('%Y-%m-%d %H:%M:%f000', {}, 'auto'))"};
constexpr int kSnapshotAttempts = 200;
constexpr int kNoDeclaredWidth = 1000;
constexpr std::string_view kUserTables = "sqlite_schema WHERE type IN ('table', 'view')";

std::string obstacle_of(const std::string& name, const std::string& type, const std::string& root_page) {
  if (type == "view") return view_obstacle(name);
  return root_page == "0" ? fmt::format("'{}' is a virtual table", name) : "";
}

class SqliteConnection final : public Connection, public PagedConnection {
 public:
  explicit SqliteConnection(const ConnectOptions& options) : session_(options) {}

  const Dialect& dialect() const override { return kDialect; }

  std::vector<Row> query(const std::string& sql) override { return session_.query(sql); }

  std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler) override {
    std::optional<int64_t> changed;
    std::string_view rest = sql;
    for (bool first = true; const Statement statement = session_.prepare(rest, &rest); first = false) {
      // One statement is a transaction by itself, and some, such as VACUUM, refuse to be in another.
      if (first && !scan_query(rest, kDialect).names.empty() &&
          !scan_query(lower(sql), kDialect).names.contains("commit"))
        query("BEGIN");
      std::vector<Heading> headings(sqlite3_column_count(statement.get()), {.width = kNoDeclaredWidth});
      for (int i = 0; i < std::ssize(headings); ++i) headings[i].label = sqlite3_column_name(statement.get(), i);
      if (first && !headings.empty()) handler.start(headings);
      while (session_.step(statement)) {
        if (first) handler.row(row_of(statement.get()));
      }
      if (first && headings.empty()) changed = sqlite3_changes64(session_.handle());
    }
    if (sqlite3_get_autocommit(session_.handle()) == 0) query("COMMIT");
    return changed;
  }

  std::string literal(const std::string& text, const Column& /*column*/) override { return text; }

  std::vector<std::string> list_tables(const std::string& /*schema*/, bool all) override {
    // A shadow table holds the inner workings of a virtual one, such as a full-text index.
    return first_column(
        query(fmt::format("SELECT name FROM {} AND name NOT GLOB 'sqlite_*' {} ORDER BY name", kUserTables,
                          all ? "" : "AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')")));
  }

  std::optional<Table> find_table(const std::string& schema, const std::string& name) override {
    const std::vector<Row> found = query(
        fmt::format("SELECT type, rootpage FROM {} AND name = {} COLLATE NOCASE", kUserTables, text_literal(name)));
    if (found.empty() || (!schema.empty() && schema != "main")) return std::nullopt;
    Table table{.sql_name = kDialect.quote(name),
                .in_catalog = text_literal(name),
                // Hidden columns of the first kind are a virtual table's arguments; the others are generated.
                .columns = first_column(query(
                    fmt::format("SELECT name FROM pragma_table_xinfo({}) WHERE hidden <> 1", text_literal(name)))),
                .primary_key = first_column(query(
                    fmt::format("SELECT name FROM pragma_table_xinfo({}) WHERE pk ORDER BY pk", text_literal(name)))),
                .is_view = first_value(found) == "view",
                .obstacle = obstacle_of(name, first_value(found), text_at(found.front(), 1))};
    if (!table.obstacle.empty()) return table;
    for (const char* alias : {"rowid", "_rowid_", "oid"}) {
      if (std::ranges::any_of(table.columns, [&](const auto& column) { return equal_ignoring_case(column, alias); }))
        continue;
      if (sqlite3_table_column_metadata(session_.handle(), "main", name.c_str(), alias, nullptr, nullptr, nullptr,
                                        nullptr, nullptr) == SQLITE_OK) {
        table.row_address = alias;
        table.address_is_key = !table.primary_key.empty() && !has_key_index(session_, table.in_catalog);
      }
      return table;
    }
    // Only in a table without a rowid is the primary key sure to hold no NULL.
    table.obstacle = fmt::format("the columns of '{}' hide its rowid", name);
    return table;
  }

  Footprint inspect(const QueryShape& shape) override {
    Footprint footprint;
    for (const Row& row : query(fmt::format("SELECT name, type, rootpage FROM {}", kUserTables))) {
      const std::string name = text_at(row, 0);
      if (std::ranges::none_of(shape.names, [&](const auto& word) { return equal_ignoring_case(word, name); }))
        continue;
      footprint.tables.push_back(kDialect.quote(name));
      if (footprint.obstacle.empty()) footprint.obstacle = obstacle_of(name, text_at(row, 1), text_at(row, 2));
    }
    for (const Row& row :
         query(fmt::format("SELECT name, type FROM pragma_function_list WHERE type <> 's' OR NOT flags & {}",
                           SQLITE_DETERMINISTIC))) {
      if ((text_at(row, 1) == "s" ? shape.functions : shape.outer_functions).contains(text_at(row, 0))) {
        footprint.blame_query(text_at(row, 0) + "()");
      }
    }
    return footprint;
  }

  std::vector<ResultColumn> describe(const std::string& sql) override {
    const Statement statement = session_.prepare(sql);
    std::vector<ResultColumn> columns;
    for (int i = 0; i < sqlite3_column_count(statement.get()); ++i) {
      const char* declared = sqlite3_column_decltype(statement.get(), i);
      columns.push_back(describe_type(sqlite3_column_name(statement.get(), i), declared == nullptr ? "" : declared));
    }
    return columns;
  }

  std::optional<Estimate> estimate(const std::string& /*sql*/) override { return std::nullopt; }
  Fetch choose_fetch(const ResultColumn& column, Wish wish) override { return fetch_for(column, wish); }

  Companions begin_snapshot(const Scope& /*scope*/, int wanted) override {
    if (session_.is_copy() && wanted > 0) return {.shortfall = "writers need the file, so a copy of it is read"};
    Companions companions = open_companions(wanted, [this] { return connect(session_.options()); });
    if (!companions.connections.empty()) {
      // With a write-ahead log, a commit can fall between two readers' starts. A third connection sees that it did.
      SqliteConnection observer(session_.options());
      for (int attempt = 0; attempt < kSnapshotAttempts; ++attempt) {
        const std::vector<Row> before = observer.query("PRAGMA data_version");
        start_reading();
        for (const auto& other : companions.connections) dynamic_cast<SqliteConnection&>(*other).start_reading();
        if (observer.query("PRAGMA data_version") == before) return companions;
      }
      companions = {.shortfall = "writers kept the database too busy for several connections to share a snapshot"};
    }
    start_reading();
    return companions;
  }

  std::unique_ptr<Lookout> open_lookout(const Scope& /*scope*/,
                                        std::span<Connection* const> /*readers*/) const override {
    return session_.is_copy() ? nullptr : make_lookout(session_.options());
  }

  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
            const BatchHandler& handler) override {
    const Statement statement = session_.prepare(sql);
    CellGrid grid(fetches, losses, handler);
    const int width = static_cast<int>(grid.width());
    if (sqlite3_column_count(statement.get()) != width) fail_columns_changed();
    ByteBuffer arena;
    while (session_.step(statement)) {
      Cell* cell = grid.add_row();
      for (int i = 0; i < width; ++i, cell += grid.stride())
        *cell = append_cell(sqlite3_column_value(statement.get(), i), arena);
      if (grid.full() || arena.size() >= grid.batch_bytes()) {
        grid.flush(arena.data());
        arena.clear();
      }
    }
    grid.flush(arena.data());
  }

  bool reads_pages_unasked() const override { return true; }
  std::unique_ptr<PageReader> open_pages(const std::string& table, const std::string& /*select*/,
                                         std::span<const Fetch> fetches) override {
    return session_.is_copy() ? nullptr : open_table_pages(session_, kDialect, table, fetches);
  }

  std::string product() override { return fmt::format("SQLite {}", sqlite3_libversion()); }
  std::unique_ptr<Fence> fence() override { return make_fence(session_); }
  std::unique_ptr<Loading> loading() override { return make_loading(session_, kDialect); }
  void interrupt() noexcept override { sqlite3_interrupt(session_.handle()); }

 private:
  // BEGIN pins nothing; the first read does.
  void start_reading() {
    if (sqlite3_get_autocommit(session_.handle()) == 0) query("ROLLBACK");
    query("BEGIN");
    query("SELECT 1 FROM sqlite_schema LIMIT 1");
  }

  Session session_;
};

}  // namespace

std::unique_ptr<Connection> connect(const ConnectOptions& options) {
  return std::make_unique<SqliteConnection>(options);
}

const Driver& driver() {
  static constexpr auto kIdle = std::to_array<IdleParameter>({
      {"date_class", " text "},
      {"date_precision", " milliseconds "},
      {"date_string_format", ""},
  });
  static constexpr Driver kDriver{.name = "sqlite",
                                  .connect = connect,
                                  .is_file = true,
                                  .deletes_rows = true,
                                  .store = {.begin = "BEGIN IMMEDIATE", .has_plain_strings = true},
                                  .idle_parameters = kIdle};
  return kDriver;
}

}  // namespace ladle::db::sqlite
