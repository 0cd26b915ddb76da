#include "db/sqlite/loading.h"

#include <cmath>

#include "core/error.h"
#include "db/row_encoder.h"
#include "db/sqlite/cell.h"
#include "db/sqlite/decode.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::db::sqlite {
namespace {

// A value is a Storage byte and then eight bytes of a number, or four of a length and the bytes. NULL is this byte.
constexpr std::string_view kNull = "n";
// Target::traits.
constexpr uint32_t kIsView = 1;

constexpr std::string_view kKeyIndex = "ladle_update_key";
// Making an index costs about as much as reading the table so many times.
constexpr int64_t kScansPerIndex = 20;

char* put_bytes(char* to, Storage storage, std::string_view bytes) {
  return put_padded(store_little<uint32_t>(store_little(to, storage), bytes.size()), bytes);
}

template <class Number>
bool prints_as(Number number, std::string_view text) {
  std::array<char, kLongestPrinted + kPadding> printed{};
  if constexpr (std::is_integral_v<Number>) {
    return std::string_view(printed.data(), print_integer(printed.data(), number)) == text;
  } else {
    return !std::isnan(number) && std::string_view(printed.data(), print_real(printed.data(), number)) == text;
  }
}

// A column without a type gets back the numbers that an import printed.
char* put_untyped(char* to, std::string_view text) {
  if (const auto integer = parse_integer<int64_t>(text); integer && prints_as(*integer, text))
    return put_cell(to, *integer);
  if (const auto real = parse_real<double>(text); real && prints_as(*real, text)) return put_cell(to, *real);
  return put_bytes(to, Storage::kText, text);
}

char* put_number(char* to, std::string_view text) {
  const auto number = parse_numeral(text);
  const auto whole = number ? to_unscaled(*number, 19, 0, Rounding::kTowardZero) : std::nullopt;
  if (whole && whole->exact && whole->value >= INT64_MIN && whole->value <= INT64_MAX)
    return put_cell(to, static_cast<int64_t>(whole->value));
  return put_cell(to, parse_real<double>(text).value_or(NAN));
}

std::optional<Misfit> check_not_nan(std::string_view text) {
  return invalid_unless(text != "NaN", "is not a number, which SQLite would store as NULL");
}

std::optional<Misfit> check_number(std::string_view text) {
  if (text.size() <= 15) return check_not_nan(text);
  std::array<char, kLongestPrinted + kPadding> stored{};
  put_number(stored.data(), text);
  if (static_cast<Storage>(stored[0]) == Storage::kInteger) return std::nullopt;
  const auto kept = parse_numeral({stored.data(), print_real(stored.data(), load_little<double>(&stored[1]))});
  return invalid_unless(kept && same_number(*kept, parse_numeral(text).value_or(Numeral{})),
                        "has more digits than SQLite keeps of a number");
}

// In a column of numeric affinity, text that looks like a number becomes one.
std::optional<Misfit> check_stays_text(std::string_view text) {
  if (!parse_numeral(trim(text))) return std::nullopt;
  const auto integer = parse_integer<int64_t>(text);
  const auto real = parse_real<double>(text);
  const bool kept =
      (integer && prints_as(*integer, text)) || (real && prints_as(*real, text) && *real != std::trunc(*real));
  return invalid_unless(kept, "is text that SQLite would turn into a number");
}

Converter encoder_for(const TargetColumn& target) {
  const auto bytes = [](Storage storage) {
    return bytes_encoder(1, 5, [storage](char* to, std::string_view value) { return put_bytes(to, storage, value); });
  };
  const auto integer = [](char* to, int64_t value) { return put_cell(to, value); };
  const Column& column = target.column;
  switch (column.kind) {
    case Kind::kBoolean: return value_encoder<bool>(9, integer);
    case Kind::kInt64: return value_encoder<int64_t>(9, integer);
    case Kind::kDouble: return value_encoder<double>(9, [](char* to, double value) { return put_cell(to, value); });
    case Kind::kNumberText: return bytes_encoder(0, 9, put_number);
    case Kind::kBinary:
      return bytes(column.jdbc == JdbcType::kVarChar && target.native_type != kUntyped ? Storage::kText
                                                                                       : Storage::kBlob);
    case Kind::kString:
      return target.native_type == kUntyped ? bytes_encoder(1, 9, put_untyped) : bytes(Storage::kText);
    case Kind::kTimestamp:
      // As SQLite's own functions write it, with no ".0".
      return then(value_encoder<int64_t>(kLongestPrinted,
                                         [](char* to, int64_t micros) {
                                           return print_timestamp(to, micros, false) -
                                                  (!is_infinite(micros) && micros % kMicrosPerSecond == 0 ? 2 : 0);
                                         }),
                  bytes(Storage::kText));
    default: return then(make_printer(column, Zone()), bytes(Storage::kText));
  }
}

void bind_row(sqlite3_stmt* statement, std::string_view row) {
  const char* at = row.begin();
  for (int index = 1; at < row.end(); ++index) {
    const auto storage = static_cast<Storage>(*at++);
    if (storage == Storage::kInteger) {
      sqlite3_bind_int64(statement, index, load_little<int64_t>(at));
      at += 8;
    } else if (storage == Storage::kReal) {
      sqlite3_bind_double(statement, index, load_little<double>(at));
      at += 8;
    } else if (storage == Storage::kText || storage == Storage::kBlob) {
      const auto size = load_little<int32_t>(at);
      const int status = storage == Storage::kText ? sqlite3_bind_text(statement, index, at + 4, size, SQLITE_STATIC)
                                                   : sqlite3_bind_blob(statement, index, at + 4, size, SQLITE_STATIC);
      if (status != SQLITE_OK) fail(ErrorKind::kData, "SQLite: {}.", sqlite3_errstr(status));
      at += 4 + size;
    } else {
      sqlite3_bind_null(statement, index);
    }
  }
}

class SqliteLoader final : public Loader {
 public:
  SqliteLoader(Session& session, const Dialect& dialect, Load load) : session_(session), load_(std::move(load)) {
    std::vector<std::string> names;
    std::vector<std::string> marks;
    for (const TargetColumn& column : load_.target.columns) {
      names.push_back(dialect.quote(column.column.name));
      marks.push_back(fmt::format("?{}", names.size()));
    }
    const auto pairs = [&](const std::vector<size_t>& columns, std::string_view separator) {
      std::vector<std::string> parts;
      parts.reserve(columns.size());
      for (const size_t i : columns) parts.push_back(fmt::format("{} = {}", names[i], marks[i]));
      return join(parts, separator);
    };
    const std::string& table = load_.target.sql_name;
    if ((load_.target.traits & kIsView) == 0) {
      std::vector<std::string> key;
      key.reserve(load_.key.size());
      for (const size_t i : load_.key) key.push_back(names[i]);
      create_index_ = fmt::format("CREATE INDEX IF NOT EXISTS {} ON {} ({})", kKeyIndex, table, join(key, ", "));
    }
    if (load_.action == Action::kDelete) {
      update_ = session_.prepare(fmt::format("DELETE FROM {} WHERE {}", table, pairs(load_.key, " AND ")));
      return;
    }
    // OR ABORT, since a table may ask for conflicts to drop or replace rows silently.
    if (load_.action != Action::kUpdate)
      insert_ = session_.prepare(
          fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({})", table, join(names, ", "), join(marks, ", ")));
    if (load_.action != Action::kInsert)
      update_ = session_.prepare(fmt::format("UPDATE OR ABORT {} SET {} WHERE {}", table,
                                             pairs(load_.updated_columns(), ", "), pairs(load_.key, " AND ")));
  }

  RowEncoder make_encoder() const override {
    RowEncoder encoder(kNull);
    for (size_t i = 0; i < load_.target.columns.size(); ++i) encoder.add_value(i, encoder_for(load_.target.columns[i]));
    return encoder;
  }

  LoadCounts load(const EncodedRows& rows) override {
    LoadCounts counts;
    for (size_t i = 0; i < rows.count(); ++i) {
      if (update_) index_after_many_scans();
      if (update_ && run(update_, rows.range(i, i + 1)) > 0) {
        ++counts.updated;
      } else if (insert_) {
        counts += count_inserted(load_, run(insert_, rows.range(i, i + 1)), 1);
      } else {
        ++counts.unmatched;
      }
    }
    return load_.action == Action::kDelete ? LoadCounts() : counts;
  }

  void finish() override {
    if (has_indexed_) session_.query(fmt::format("DROP INDEX IF EXISTS {}", kKeyIndex));
  }

 private:
  // Without an index, each record reads the whole table. Ours is gone before the commit, so nobody else sees it.
  void index_after_many_scans() {
    if (sqlite3_stmt_status(update_.get(), SQLITE_STMTSTATUS_FULLSCAN_STEP, 1) == 0) return;
    if (++scans_ % kScansPerIndex != 0 || create_index_.empty()) return;
    session_.query(create_index_);
    has_indexed_ = true;
  }

  int64_t run(const Statement& statement, std::string_view row) {
    sqlite3_reset(statement.get());
    bind_row(statement.get(), row);
    // What a view's triggers do counts only in the total.
    const int64_t before = sqlite3_total_changes64(session_.handle());
    session_.step(statement);
    return (load_.target.traits & kIsView) != 0
               ? std::min<int64_t>(sqlite3_total_changes64(session_.handle()) - before, 1)
               : sqlite3_changes64(session_.handle());
  }

  Session& session_;
  Load load_;
  Statement insert_;
  /// Or the DELETE.
  Statement update_;
  std::string create_index_;
  int64_t scans_ = 0;
  bool has_indexed_ = false;
};

class SqliteLoading final : public Loading {
 public:
  SqliteLoading(Session& session, const Dialect& dialect) : session_(session), dialect_(dialect) {}

  Target describe_table(const Table& table) override {
    Target target{.sql_name = table.sql_name, .routes_rows = table.is_view, .traits = table.is_view ? kIsView : 0};
    // Even a NOT NULL column is left to the server, where a NULL rowid asks for the next.
    for (const Row& row : session_.query(
             fmt::format("SELECT name, type, hidden, \"notnull\" FROM pragma_table_xinfo({}) WHERE hidden <> 1",
                         table.in_catalog))) {
      const ResultColumn declared = describe_type(text_at(row, 0), text_at(row, 1));
      TargetColumn& column = target.columns.emplace_back(TargetColumn{.column = declared.column,
                                                                      .sql_type = text_at(row, 1),
                                                                      .native_type = declared.native_type,
                                                                      .generated = text_at(row, 2) != "0",
                                                                      .is_not_null = text_at(row, 3) == "1",
                                                                      .keeps_bytes = declared.native_type == kUntyped});
      if (column.column.kind == Kind::kDecimal || column.column.kind == Kind::kNumberText) {
        // The declared size limits nothing.
        column.column = {.name = column.column.name, .kind = Kind::kNumberText};
        column.check = check_number;
      } else if (column.column.kind == Kind::kDouble) {
        column.check = check_not_nan;
      } else if (equal_ignoring_case(column.sql_type, "num")) {
        // CREATE TABLE AS gives this type to copies of decimal, date and boolean columns.
        column.check = [](std::string_view text) { return parse_numeral(text) ? check_number(text) : std::nullopt; };
      } else if (column.native_type == kUntyped && !column.sql_type.empty() &&
                 !equal_ignoring_case(column.sql_type, "any")) {
        column.check = check_stays_text;
      }
    }
    target.unique_keys =
        grouped(session_.query(fmt::format("SELECT '', name FROM pragma_table_xinfo({0}) WHERE pk"
                                           " UNION ALL SELECT l.name, i.name"
                                           " FROM pragma_index_list({0}) l, pragma_index_info(l.name) i"
                                           " WHERE l.\"unique\" AND NOT l.partial",
                                           table.in_catalog)));
    return target;
  }

  std::optional<Target> find_procedure(const std::string& /*schema*/, const std::string& /*name*/) override {
    return std::nullopt;
  }

  std::string type_for(const Column& column, int /*in_key_of*/) const override {
    switch (column.kind) {
      case Kind::kBoolean: return "BOOLEAN";
      case Kind::kInt32:
      case Kind::kInt64: return "INTEGER";
      case Kind::kFloat:
      case Kind::kDouble: return "REAL";
      // SQLite's numbers have 15 digits, or 18 if they are whole. Only text keeps more.
      case Kind::kDecimal:
      case Kind::kNumberText:
        if (column.precision == 0 || column.precision > (column.scale == 0 ? 18 : 15)) return "TEXT";
        return fmt::format("DECIMAL({}, {})", column.precision, column.scale);
      case Kind::kDate: return "DATE";
      case Kind::kTime: return "TIME";
      case Kind::kEpochMillis:
      case Kind::kInstant:
      case Kind::kTimestamp: return "DATETIME";
      case Kind::kUInt64:
      case Kind::kString: return "TEXT";
      case Kind::kBinary: return "BLOB";
    }
    std::unreachable();
  }

  void begin() override { session_.query("BEGIN IMMEDIATE"); }
  std::unique_ptr<Loader> open_loader(const Load& load) override {
    return std::make_unique<SqliteLoader>(session_, dialect_, load);
  }

  int64_t change(const std::string& sql) override {
    session_.query(sql.starts_with("INSERT ") ? "INSERT OR ABORT" + sql.substr(6) : sql);
    return sqlite3_changes64(session_.handle());
  }

 private:
  Session& session_;
  const Dialect& dialect_;
};

}  // namespace

std::unique_ptr<Loading> make_loading(Session& session, const Dialect& dialect) {
  return std::make_unique<SqliteLoading>(session, dialect);
}

}  // namespace ladle::db::sqlite
