#include "db/mysql/loading.h"

#include <algorithm>
#include <map>

#include "core/log.h"
#include "db/foreign_keys.h"
#include "db/mysql/encode.h"
#include "db/mysql/snapshot.h"

namespace ladle::db::mysql {
namespace {

// Well below any server's max_allowed_packet, and quick to parse.
constexpr size_t kStatementBytes = size_t{512} << 10;
constexpr size_t kPacketOverhead = 1024;
// With many more in one statement, the server gives up on the index and reads the whole table.
constexpr size_t kKeysToLookUp = 900;
// InnoDB's keys have up to 3,072 bytes, at four for a character.
constexpr int kKeyCharacters = 760;
constexpr int kUsualKeyCharacters = 255;
// As the server quotes it when it overflows.
constexpr std::string_view kOtherKeyMark = "18446744073709551615";

bool is_view(Session& session, const Target& target) {
  return !session.query("SELECT 1 FROM information_schema.views WHERE " + target.in_catalog).empty();
}

std::vector<Row> unique_key_parts(Session& session, const Target& target) {
  return session.query(fmt::format("SHOW KEYS FROM {} WHERE Non_unique = 0", target.sql_name));
}

// Whether a unique key holds only the start of a column.
bool has_prefix_key(Session& session, const Target& target) {
  const auto is_prefix = [](const Row& part) { return part.at(7).has_value(); };
  return std::ranges::any_of(unique_key_parts(session, target), is_prefix);
}

// A view does not say what its tables' defaults are.
bool lacks_required_column(Session& session, const Target& target) {
  for (const Row& column : session.query("SHOW COLUMNS FROM " + target.sql_name)) {
    const auto name_of = [](const TargetColumn& loaded) { return loaded.column.name; };
    const std::string extra = lower(text_at(column, 5));
    if (text_at(column, 2) == "NO" && !column.at(4) && !extra.contains("auto_increment") &&
        !extra.contains("generated") && !std::ranges::contains(target.columns, text_at(column, 0), name_of))
      return true;
  }
  return is_view(session, target);
}

/// What the ways of loading share: the columns, and references among the table's own rows.
class MySqlLoader : public Loader {
 public:
  MySqlLoader(Session& session, const Dialect& dialect, const TypeRules& rules, Load load)
      : session_(session), dialect_(dialect), load_(std::move(load)) {
    for (const TargetColumn& column : load_.target.columns) {
      names_.push_back(dialect.quote(column.column.name));
      forms_.push_back(value_form(column, rules));
    }
    // MySQL checks a reference as each row goes in, and so cannot take one to a later row. Updates keep the checks,
    // since the actions of other tables' references depend on them.
    checks_deferred_ = load_.action == Action::kInsert && load_.target.refers_to_itself &&
                       session_.value("SELECT @@foreign_key_checks") == "1";
    if (!checks_deferred_) return;
    orphans_before_ = count_orphans("");
    session_.query("SET foreign_key_checks = 0");
  }

  void finish() override {
    if (!checks_deferred_) return;
    session_.query("SET foreign_key_checks = 1");
    for (const auto& [constraint, orphans] : count_orphans("LOCK IN SHARE MODE")) {
      if (orphans > orphans_before_[constraint])
        fail(ErrorKind::kData, "The foreign key constraint '{}' fails for {} of the rows.", constraint,
             orphans - orphans_before_[constraint]);
    }
  }

 protected:
  Session& session_;
  const Dialect& dialect_;
  Load load_;
  std::vector<std::string> names_;
  std::vector<ValueForm> forms_;

 private:
  // For each of the table's references, the rows that refer to nothing. A lock would keep the table's writers out, so
  // only the count just before the commit takes one.
  std::map<std::string, int64_t> count_orphans(std::string_view lock) {
    std::map<std::string, ForeignKey> references;
    for (const Row& row : session_.query(
             fmt::format("SELECT constraint_name, column_name, referenced_table_schema, referenced_table_name, "
                         "referenced_column_name, table_schema, table_name"
                         " FROM information_schema.key_column_usage WHERE {} AND referenced_table_name IS NOT NULL",
                         load_.target.in_catalog))) {
      ForeignKey& key = references[text_at(row, 0)];
      key.table = {.schema = text_at(row, 5), .name = text_at(row, 6)};
      key.parent = {.schema = text_at(row, 2), .name = text_at(row, 3)};
      key.columns.push_back(text_at(row, 1));
      key.parent_columns.push_back(text_at(row, 4));
    }
    std::map<std::string, int64_t> orphans;
    for (const auto& [constraint, key] : references) {
      const std::string sql = fmt::format("{} {}", count_orphans_sql(dialect_, key), lock);
      orphans[constraint] = std::stoll(session_.value(sql));
    }
    return orphans;
  }

  bool checks_deferred_ = false;
  std::map<std::string, int64_t> orphans_before_;
};

class LoadDataLoader final : public MySqlLoader {
 public:
  using MySqlLoader::MySqlLoader;

  RowEncoder make_encoder() const override {
    RowEncoder encoder("\\N");
    for (size_t i = 0; i < forms_.size(); ++i) {
      encoder.add_value(i, forms_[i].text);
      encoder.add_constant(i + 1 < forms_.size() ? "\t" : "\n");
    }
    return encoder;
  }

  LoadCounts load(const EncodedRows& rows) override {
    std::vector<std::string> fields = names_;
    std::vector<std::string> assignments;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (forms_[i].expression == "{}") continue;
      fields[i] = fmt::format("@ladle_{}", i);
      assignments.push_back(fmt::format("{} = {}", names_[i], fill(forms_[i].expression, fields[i])));
    }
    const int64_t taken = session_.load_data(
        fmt::format("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {} CHARACTER SET utf8mb4 ({}){}{}", load_.target.sql_name,
                    join(fields, ", "), assignments.empty() ? "" : " SET ", join(assignments, ", ")),
        rows.all());
    check_all_taken(taken, rows.count());
    return {.inserted = taken};
  }
};

/// Sends many rows in one INSERT, or many UPDATEs or CALLs in one packet.
class StatementLoader final : public MySqlLoader {
 public:
  /// An upsert also makes the assignment `on_repeat` where it updates.
  StatementLoader(Session& session, const Dialect& dialect, const TypeRules& rules, Load load,
                  std::string_view on_repeat = "")
      : MySqlLoader(session, dialect, rules, std::move(load)),
        largest_packet_(std::stoull(session.value("SELECT @@max_allowed_packet"))) {
    if (load_.action == Action::kUpdate || load_.action == Action::kCall) {
      session_.allow_several_statements();
      return;
    }
    if (load_.action == Action::kDelete) {
      head_ = fmt::format("DELETE FROM {} WHERE ({}) IN (", load_.target.sql_name, join(names_, ", "));
      tail_ = ")";
      most_rows_ = kKeysToLookUp;
      return;
    }
    head_ = fmt::format("INSERT INTO {} ({}) VALUES ", load_.target.sql_name, join(names_, ", "));
    if (load_.action != Action::kUpsert) return;
    // Newer servers warn about VALUES().
    const bool alias = session_.has_row_aliases();
    const auto given = [&](size_t i) { return fill(alias ? "ladle_new.{}" : "VALUES({})", names_[i]); };
    std::vector<std::string> assignments;
    assignments.reserve(names_.size());
    for (size_t i = 0; i < names_.size(); ++i) assignments.push_back(names_[i] + " = " + given(i));
    // The server updates the row that any unique key finds. If that has another update key, an overflow stops it.
    if (load_.key_is_unique() && (load_.target.unique_keys.size() > 1 || has_prefix_key(session_, load_.target))) {
      std::string is_same = "TRUE";
      for (const size_t i : load_.key)
        is_same += fmt::format(" AND {}.{} = {}", load_.target.sql_name, names_[i], given(i));
      assignments.front() = fmt::format("{0} = IF({1} + (({2}) IS NOT TRUE), {3}, {3})", names_.front(), kOtherKeyMark,
                                        is_same, given(0));
    }
    if (!on_repeat.empty()) assignments.emplace_back(on_repeat);
    tail_ = fmt::format("{} ON DUPLICATE KEY UPDATE {}", alias ? " AS ladle_new" : "", join(assignments, ", "));
  }

  // Each row ends in a separator, which the last of a statement loses.
  RowEncoder make_encoder() const override {
    RowEncoder encoder("NULL");
    const auto add = [&](const std::string& before, size_t column) {
      encoder.add_constant(before);
      encoder.add_value(column, literal_encoder(forms_[column]));
    };
    if (load_.action == Action::kUpdate) {
      std::string before = fmt::format("UPDATE {} SET ", load_.target.sql_name);
      for (const size_t i : load_.updated_columns()) add(std::exchange(before, ", ") + names_[i] + " = ", i);
      before = " WHERE ";
      for (const size_t i : load_.key) add(std::exchange(before, " AND ") + names_[i] + " = ", i);
      encoder.add_constant(";");
      return encoder;
    }
    const bool call = load_.action == Action::kCall;
    for (size_t i = 0; i < forms_.size(); ++i)
      add(i > 0 ? "," : fmt::format("{}(", call ? "CALL " + load_.target.sql_name : ""), i);
    encoder.add_constant(call ? ");" : "),");
    return encoder;
  }

  LoadCounts load(const EncodedRows& rows) override {
    const size_t room = largest_packet_ - std::min(largest_packet_, head_.size() + tail_.size() + kPacketOverhead);
    LoadCounts counts;
    for (size_t first = 0, end = 0; first < rows.count(); first = end) {
      const size_t last = first + std::min(rows.count() - first, most_rows_);
      for (end = first + 1; end < last && rows.range(first, end + 1).size() <= std::min(room, kStatementBytes);) ++end;
      const std::string_view body = rows.range(first, end);
      // The server would answer by closing the connection.
      if (body.size() > room) {
        fail(ErrorKind::kData, "As SQL the row takes {} bytes, and MySQL's max_allowed_packet is {}. Raise that.",
             with_commas(std::ssize(body)), with_commas(static_cast<int64_t>(largest_packet_)));
      }
      counts +=
          run(fmt::format("{}{}{}", head_, body.substr(0, body.size() - 1), tail_), static_cast<int64_t>(end - first));
    }
    return counts;
  }

 private:
  std::vector<Session::Change> change(const std::string& sql) {
    try {
      return session_.change(sql);
    } catch (const Error& error) {
      if (!std::string_view(error.what()).contains(fmt::format("{} + (", kOtherKeyMark))) throw;
      fail(ErrorKind::kData, "MySQL: Duplicate entry: a row with another update key has this value of a unique key.");
    }
  }

  LoadCounts run(const std::string& sql, int64_t rows) {
    const std::vector<Session::Change> changes = change(sql);
    if (load_.action == Action::kUpdate) {
      const int64_t updated = std::ranges::count_if(
          changes, [](const Session::Change& change) { return change.figures[0].value_or(change.affected) > 0; });
      return {.updated = updated, .unmatched = rows - updated};
    }
    if (load_.action == Action::kDelete) return {};
    if (load_.action == Action::kInsert) check_all_taken(changes.at(0).affected, rows);
    if (load_.action != Action::kUpsert) return {.inserted = rows};
    // An inserted row counts once, a changed one twice and an unchanged one not at all.
    const Session::Change& change = changes.at(0);
    const int64_t inserted =
        rows == 1 ? change.affected % 2
                  : change.affected - (2 * change.figures[1].value_or(std::max<int64_t>(change.affected - rows, 0)));
    return {.inserted = inserted, .updated = rows - inserted};
  }

  size_t largest_packet_;
  size_t most_rows_ = SIZE_MAX;
  std::string head_;
  std::string tail_;
};

/// For an update whose key has no index, where each UPDATE would read the whole table. A temporary table gathers the
/// last record of each key, and one statement applies them.
class JoiningLoader final : public Loader {
 public:
  /// Null if the server will not make that table.
  static std::unique_ptr<Loader> open(Session& session, const Dialect& dialect, const TypeRules& rules,
                                      const Load& load) {
    std::vector<std::string> definitions;
    definitions.reserve(load.target.columns.size());
    for (const TargetColumn& column : load.target.columns)
      definitions.push_back(
          fmt::format("{} {}{} NULL", dialect.quote(column.column.name), column.sql_type, column.collation));
    std::vector<std::string> key;
    key.reserve(load.key.size());
    for (const size_t i : load.key) key.push_back(load.target.columns[i].column.name);
    const std::string create = fmt::format(
        "CREATE TEMPORARY TABLE ladle_rows ({0}, ladle_records BIGINT DEFAULT 1, ladle_matched BOOLEAN DEFAULT FALSE,"
        " UNIQUE ({1})) ENGINE = InnoDB",
        join(definitions, ", "), dialect.quoted_list(key));
    return session.attempt(create) == 0 ? std::make_unique<JoiningLoader>(session, dialect, rules, load) : nullptr;
  }

  JoiningLoader(Session& session, const Dialect& dialect, const TypeRules& rules, const Load& load)
      : session_(session),
        gatherer_(session, dialect, rules,
                  {.target = {.sql_name = "ladle_rows", .columns = load.target.columns}, .action = Action::kUpsert},
                  "ladle_records = ladle_records + 1") {
    const auto pairs = [&](const std::vector<size_t>& columns, std::string_view separator) {
      std::vector<std::string> parts;
      parts.reserve(columns.size());
      for (const size_t i : columns)
        parts.push_back(fill("t.{} = s.{}", dialect.quote(load.target.columns[i].column.name)));
      return join(parts, separator);
    };
    update_ = fmt::format("UPDATE {} t STRAIGHT_JOIN ladle_rows s ON {} SET {}, s.ladle_matched = TRUE",
                          load.target.sql_name, pairs(load.key, " AND "), pairs(load.updated_columns(), ", "));
  }

  RowEncoder make_encoder() const override { return gatherer_.make_encoder(); }

  LoadCounts load(const EncodedRows& rows) override {
    gatherer_.load(rows);
    session_.change(update_);
    const int64_t updated =
        std::stoll(session_.value("SELECT COALESCE(SUM(ladle_records), 0) FROM ladle_rows WHERE ladle_matched"));
    session_.change("DELETE FROM ladle_rows");
    return {.updated = updated, .unmatched = static_cast<int64_t>(rows.count()) - updated};
  }

 private:
  Session& session_;
  StatementLoader gatherer_;
  std::string update_;
};

class MySqlLoading final : public Loading {
 public:
  MySqlLoading(Session& session, const Dialect& dialect, const TypeRules& rules)
      : session_(session), dialect_(dialect), rules_(rules) {}

  Target describe_table(const Table& table) override {
    const std::string& named = table.in_catalog;
    const Row facts =
        session_
            .query(fmt::format("SELECT (SELECT COUNT(*) FROM information_schema.tables JOIN information_schema.engines "
                               "USING (engine) WHERE {0} AND transactions = 'NO'),"
                               " (SELECT COUNT(*) FROM information_schema.key_column_usage WHERE {0} AND "
                               "referenced_table_schema = table_schema AND referenced_table_name = table_name)",
                               named))
            .at(0);
    Target target{.sql_name = table.sql_name,
                  .in_catalog = named,
                  .can_roll_back = text_at(facts, 0) == "0",
                  .refers_to_itself = text_at(facts, 1) != "0"};
    for (const Row& row : session_.query("SHOW FULL COLUMNS FROM " + table.sql_name)) {
      TargetColumn& column = target.columns.emplace_back(describe_target(text_at(row, 0), text_at(row, 1), rules_));
      const std::string extra = lower(text_at(row, 6));
      if (row.at(2)) column.collation = " COLLATE " + text_at(row, 2);
      column.generated = extra.contains("virtual generated") || extra.contains("stored generated");
      column.is_not_null = text_at(row, 3) == "NO";
      // For NULL, a TIMESTAMP would store the time. Other types refuse it, unless a trigger or a counter fills it in.
      column.required = column.is_not_null && column.sql_type.starts_with("timestamp");
    }
    std::vector<Row> parts = unique_key_parts(session_, target);
    for (Row& part : parts) part = {part.at(2), part.at(4)};
    target.unique_keys = grouped(parts);
    if (table.is_view) target.can_roll_back = view_can_roll_back(target);
    return target;
  }

  std::optional<Target> find_procedure(const std::string& schema, const std::string& name) override {
    const std::string named =
        fmt::format("{} AND specific_name = {} AND routine_type = 'PROCEDURE'",
                    schema.empty() ? "DATABASE()" : session_.literal(schema), session_.literal(name));
    if (session_.query("SELECT 1 FROM information_schema.routines WHERE routine_schema = " + named).empty())
      return std::nullopt;
    Target target{.sql_name = TableName{.schema = schema, .name = name}.sql(dialect_)};
    for (const Row& row : session_.query(
             fmt::format("SELECT parameter_name, dtd_identifier, parameter_mode FROM information_schema.parameters "
                         "WHERE specific_schema = {} ORDER BY ordinal_position",
                         named))) {
      if (text_at(row, 2) != "IN")
        fail(ErrorKind::kUsage, "Parameter '{}' of procedure '{}' is not IN, as --call needs.", text_at(row, 0), name);
      target.columns.push_back(describe_target(text_at(row, 0), text_at(row, 1), rules_));
    }
    return target;
  }

  std::string type_for(const Column& column, int in_key_of) const override {
    const int key_length = std::min(kUsualKeyCharacters, kKeyCharacters / std::max(in_key_of, 1));
    switch (column.kind) {
      case Kind::kBoolean: return "BOOLEAN";
      case Kind::kInt32: return "INT";
      case Kind::kInt64: return "BIGINT";
      case Kind::kUInt64: return "BIGINT UNSIGNED";
      case Kind::kFloat: return "FLOAT";
      case Kind::kDouble: return "DOUBLE";
      case Kind::kDecimal:
      case Kind::kNumberText:
        if (column.precision > 65 || column.scale > 30) return "LONGTEXT";
        return column.precision == 0 ? "DECIMAL(65, 30)"
                                     : fmt::format("DECIMAL({}, {})", column.precision, column.scale);
      case Kind::kDate: return "DATE";
      case Kind::kTime: return "TIME(6)";
      // A TIMESTAMP would end in 2038, so instants are kept as their fields in --time-zone.
      case Kind::kInstant:
      case Kind::kEpochMillis:
      case Kind::kTimestamp: return "DATETIME(6)";
      case Kind::kString: return in_key_of > 0 ? exact_text_type(key_length) : "LONGTEXT CHARACTER SET utf8mb4";
      case Kind::kBinary: return in_key_of > 0 ? fmt::format("VARBINARY({})", key_length) : "LONGBLOB";
    }
    std::unreachable();
  }

  bool has_type(const TargetColumn& column) override {
    return column.collation.empty() || has_collation(column.collation.substr(column.collation.rfind(' ') + 1));
  }

  void begin() override { session_.query("START TRANSACTION"); }

  std::unique_ptr<Loader> open_loader(const Load& load) override {
    // LOAD DATA makes up a value for a column that has none, where INSERT stops.
    if (load.action == Action::kInsert && !lacks_required_column(session_, load.target) &&
        session_.can_load_data(load.target.sql_name))
      return std::make_unique<LoadDataLoader>(session_, dialect_, rules_, load);
    if (load.action == Action::kUpdate && lacks_index(load)) {
      if (auto joining = JoiningLoader::open(session_, dialect_, rules_, load)) return joining;
      log::note(fmt::format("No index of {} starts with the update key, so each record reads the whole table.",
                            load.target.sql_name));
    }
    return std::make_unique<StatementLoader>(session_, dialect_, rules_, load);
  }

  int64_t change(const std::string& sql) override { return session_.change(sql).at(0).affected; }

 private:
  bool lacks_index(const Load& load) const {
    const auto starts_with_key = [&](const Row& index) {
      return std::ranges::any_of(load.key, [&](size_t i) { return index.at(4) == load.target.columns[i].column.name; });
    };
    return std::ranges::none_of(
               session_.query(fmt::format("SHOW KEYS FROM {} WHERE Seq_in_index = 1", load.target.sql_name)),
               starts_with_key) &&
           !is_view(session_, load.target);
  }

  bool has_collation(const std::string& name) const {
    return session_.accepts(
        fmt::format("SELECT CAST('' AS CHAR CHARACTER SET {}) COLLATE {}", name.substr(0, name.find('_')), name));
  }

  // Keys that differed at the source must still differ, if only by their case or by spaces at their end.
  std::string exact_text_type(int length) const {
    const char* collation = session_.is_mariadb() ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
    return has_collation(collation) ? fmt::format("VARCHAR({}) CHARACTER SET utf8mb4 COLLATE {}", length, collation)
                                    : fmt::format("VARBINARY({})", 4 * length);
  }

  // Its tables may be hidden from us. But only one that can roll back begins a transaction when it is opened.
  bool view_can_roll_back(const Target& view) {
    session_.query("SET autocommit = 0");
    const bool opened =
        session_.attempt("DO " + touch(view.sql_name)) == 0 ||
        session_.attempt(fmt::format("INSERT INTO {} ({}) SELECT NULL FROM DUAL WHERE FALSE", view.sql_name,
                                     dialect_.quote(view.columns.at(0).column.name))) == 0;
    const bool has_begun = session_.is_in_transaction();
    session_.query("SET autocommit = 1");
    return has_begun || !opened;
  }

  Session& session_;
  const Dialect& dialect_;
  const TypeRules& rules_;
};

}  // namespace

std::unique_ptr<Loading> make_loading(Session& session, const Dialect& dialect, const TypeRules& rules) {
  return std::make_unique<MySqlLoading>(session, dialect, rules);
}

}  // namespace ladle::db::mysql
