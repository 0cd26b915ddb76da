#include "db/postgres/loading.h"

#include <algorithm>

#include "core/error.h"
#include "db/postgres/decode.h"
#include "db/postgres/encode.h"
#include "db/postgres/sequences.h"
#include "db/postgres/target_types.h"

namespace ladle::db::postgres {
namespace {

using namespace std::string_view_literals;

// Target::traits.
constexpr uint32_t kRefusesCopy = 1;  // A view, or a table with rules or row security.
constexpr uint32_t kUncounted = 2;    // Triggers or rules put its rows elsewhere, and they are not counted.
constexpr uint32_t kIsProcedure = 4;  // As opposed to a function.

constexpr std::string_view kBinaryHeader = "PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0"sv;
constexpr std::string_view kBinaryTrailer = "\xFF\xFF";
// The planner would rather read the whole table for each chunk than look its keys up.
constexpr std::string_view kByIndex = "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;";

/// COPY puts the rows straight into the table where that is all there is to do. Otherwise it puts them into a temporary
/// table, and one statement applies them from there. For a role that may not make one, they are in the statement
/// itself.
class CopyLoader final : public Loader {
 public:
  CopyLoader(Session& session, const Dialect& dialect, Load load)
      : session_(session),
        dialect_(dialect),
        load_(std::move(load)),
        target_(load_.target),
        scratch_(load_.action == Action::kDelete ? "pg_temp.ladle_keys" : "pg_temp.ladle_rows"),
        direct_(load_.action == Action::kInsert && (target_.traits & kRefusesCopy) == 0 && !target_.refers_to_itself),
        inline_(!direct_ &&
                first_value(session.query("SELECT has_database_privilege(current_database(), 'TEMP')")) == "f"),
        binary_(!inline_ && all_have_binary_forms(target_.columns)) {
    for (const TargetColumn& column : target_.columns) {
      names_.push_back(dialect.quote(column.column.name));
      fields_.push_back("s." + names_.back());
      if (!binary_ && oid_of(column.native_type) == kMoneyOid && column.column.kind == Kind::kNumberText)
        session_.execute("SET LOCAL lc_monetary = 'C'");
    }
    if (direct_ || inline_) return;
    std::vector<std::string> definitions;
    definitions.reserve(target_.columns.size());
    for (const TargetColumn& column : target_.columns)
      definitions.push_back(fmt::format("{} {}", names_[definitions.size()], column.sql_type));
    session_.execute(fmt::format("SET LOCAL work_mem = '64MB'; CREATE TABLE {} ({}) ON COMMIT DROP", scratch_,
                                 join(definitions, ", ")));
  }

  RowEncoder make_encoder() const override {
    if (inline_) return values_encoder(target_.columns);
    return binary_ ? binary_encoder(target_.columns) : text_encoder(target_.columns);
  }

  LoadCounts load(const EncodedRows& rows) override {
    const auto count = static_cast<int64_t>(rows.count());
    if (inline_) return apply(as_values(rows), count);
    const std::string into =
        direct_ ? fmt::format("{} ({})", target_.sql_name, join(names_, ", ")) : std::string(scratch_);
    const int64_t copied =
        session_.copy_in(fmt::format("COPY {} FROM STDIN{}", into, binary_ ? " (FORMAT binary)" : ""),
                         {binary_ ? kBinaryHeader : "", rows.all(), binary_ ? kBinaryTrailer : ""});
    if (direct_) return inserted(copied, count);
    // References are checked when a statement ends, so one statement has to insert all such rows.
    if (load_.action == Action::kInsert && target_.refers_to_itself) held_back_ += count;
    if (held_back_ > 0) return {.inserted = count};
    const LoadCounts counts = apply(scratch_, count);
    session_.execute(fmt::format("TRUNCATE {}", scratch_));
    return counts;
  }

  void finish() override {
    if (held_back_ > 0) check_all_taken(apply(scratch_, held_back_).inserted, held_back_);
  }

 private:
  LoadCounts inserted(int64_t taken, int64_t sent) const {
    return count_inserted(load_, (target_.traits & kUncounted) != 0 ? sent : taken, sent);
  }

  // Like the temporary table, it has a `ctid` that rises from row to row.
  std::string as_values(const EncodedRows& rows) const {
    std::string list;
    for (size_t i = 0; i < names_.size(); ++i)
      list += fmt::format("column{}::text::{} AS {}, ", i + 1, target_.columns[i].sql_type, names_[i]);
    return fmt::format("(SELECT {}row_number() OVER () AS ctid FROM (VALUES {}) v)", list,
                       rows.all().substr(0, rows.all().size() - 1));
  }

  std::string insert_from(std::string_view rows) const {
    return fmt::format("INSERT INTO {} ({}) {} SELECT {} FROM {}", target_.sql_name, join(names_, ", "),
                       dialect_.overriding_identity, join(fields_, ", "), rows);
  }

  std::string pairs(const std::vector<size_t>& columns, std::string_view table, std::string_view separator) const {
    std::vector<std::string> parts;
    parts.reserve(columns.size());
    for (const size_t i : columns) parts.push_back(fmt::format("{}{} = {}", table, names_[i], fields_[i]));
    return join(parts, separator);
  }

  // The start of a WITH clause, and the name for the last record of each key with the count of those it stands for.
  std::pair<std::string, std::string> last_records(std::string_view rows) {
    std::vector<std::string> parts;
    parts.reserve(load_.key.size());
    for (const size_t i : load_.key) parts.push_back(fields_[i]);
    const std::string key = join(parts, ", ");
    const std::string select = "s.*, ctid::text AS ladle_place";
    // Keys rarely repeat, and looking costs a fraction of the sort.
    if (!inline_ &&
        session_.query(fmt::format("SELECT FROM {} s GROUP BY {} HAVING count(*) > 1 LIMIT 1", rows, key)).empty())
      return {"WITH", fmt::format("(SELECT {}, 1 AS ladle_records FROM {} s) s", select, rows)};
    // A key that holds a NULL matches nothing, not even its like.
    const std::string group = fmt::format("{0}, CASE WHEN NOT ROW({0}) IS NOT NULL THEN s.ctid::text END", key);
    return {fmt::format("WITH s AS (SELECT DISTINCT ON ({0}) {1}, count(*) OVER (PARTITION BY {0}) AS ladle_records"
                        " FROM {2} s ORDER BY {0}, ctid DESC),",
                        group, select, rows),
            "s"};
  }

  std::string_view planning() const { return load_.has_unique_key() ? kByIndex : ""; }

  LoadCounts update(std::string_view rows, int64_t count) {
    const auto [with, records] = last_records(rows);
    const std::string updating = fmt::format(
        "{}{} u AS (UPDATE {} t SET {} FROM {} WHERE {} RETURNING s.ladle_place, s.ladle_records)", planning(), with,
        target_.sql_name, pairs(load_.updated_columns(), "", ", "), records, pairs(load_.key, "t.", " AND "));
    const auto figures = [&](const std::string& rest) { return session_.row(updating + rest); };
    if (load_.action == Action::kUpdate) {
      const int64_t updated =
          std::stoll(text_at(figures(" SELECT coalesce(sum(ladle_records), 0) FROM (SELECT DISTINCT * FROM u) u"), 0));
      return {.updated = updated, .unmatched = count - updated};
    }
    const Row counts = figures(fmt::format(
        ", i AS ({} RETURNING 1) SELECT (SELECT count(*) FROM i), (SELECT count(*) FROM {}) - (SELECT count(*) FROM u)",
        insert_from(records + " WHERE s.ladle_place NOT IN (SELECT ladle_place FROM u)"), records));
    const int64_t new_keys = std::stoll(text_at(counts, 1));
    LoadCounts done = inserted(std::stoll(text_at(counts, 0)), new_keys);
    done.updated = count - new_keys;
    return done;
  }

  LoadCounts apply(std::string_view rows, int64_t count) {
    if (load_.action == Action::kInsert)
      return inserted(session_.change(insert_from(fmt::format("{} s", rows))), count);
    if (load_.action == Action::kDelete) {
      session_.execute(fmt::format("{}DELETE FROM {} t USING {} s WHERE {}", planning(), target_.sql_name, rows,
                                   pairs(load_.key, "t.", " AND ")));
      return {};
    }
    if (load_.action != Action::kCall) return update(rows, count);
    const std::string call = fmt::format("{} {}({})", (target_.traits & kIsProcedure) != 0 ? "CALL" : "PERFORM",
                                         target_.sql_name, join(fields_, ", "));
    session_.execute("DO " +
                     session_.literal(fmt::format(
                         "DECLARE s record; BEGIN FOR s IN SELECT * FROM {} r LOOP {}; END LOOP; END", rows, call)));
    return {.inserted = count};
  }

  Session& session_;
  const Dialect& dialect_;
  Load load_;
  const Target& target_;
  std::string_view scratch_;
  bool direct_;
  bool inline_;
  bool binary_;
  std::vector<std::string> names_;
  std::vector<std::string> fields_;
  int64_t held_back_ = 0;
};

class PostgresLoading final : public Loading {
 public:
  PostgresLoading(Session& session, const Dialect& dialect) : session_(session), dialect_(dialect) {}

  Target describe_table(const Table& table) override {
    const std::string oid = fmt::format("{}::regclass", session_.literal(table.sql_name));
    enum : uint8_t { kNeedsInsert, kIsRouted, kRefersToItself, kHasTriggers };
    const Row facts = session_.row(fmt::format(
        "SELECT relkind = 'v' OR relhasrules OR row_security_active(oid),"
        " relkind <> 'p' AND (relhasrules OR (relhassubclass AND relhastriggers)),"
        " EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND confrelid = c.oid AND NOT condeferred),"
        " EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal) FROM pg_class c WHERE oid = {}",
        oid));
    const auto holds = [&](size_t fact) { return text_at(facts, fact) == "t"; };
    Target target{.sql_name = table.sql_name,
                  .columns = describe("SELECT * FROM " + table.sql_name),
                  .refers_to_itself = holds(kRefersToItself),
                  .routes_rows = holds(kNeedsInsert) || holds(kIsRouted),
                  .traits = (holds(kNeedsInsert) ? kRefusesCopy : 0) | (holds(kIsRouted) ? kUncounted : 0)};
    const std::vector<Row> columns =
        session_.query(fmt::format("SELECT format_type(atttypid, atttypmod), attnotnull,"
                                   " coalesce(to_jsonb(a) ->> 'attgenerated', '') <> '' FROM pg_attribute a"
                                   " WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                                   oid));
    if (columns.size() != target.columns.size()) fail_columns_changed();
    for (size_t i = 0; i < columns.size(); ++i) {
      target.columns[i].sql_type = text_at(columns[i], 0);
      target.columns[i].is_not_null = text_at(columns[i], 1) == "t";
      target.columns[i].required = target.columns[i].is_not_null && !holds(kHasTriggers);
      target.columns[i].generated = text_at(columns[i], 2) == "t";
    }
    target.unique_keys = grouped(session_.query(fmt::format(
        "SELECT indexrelid, attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid"
        " AND attnum = ANY (indkey[0:cardinality(indcollation) - 1])"
        " WHERE indrelid = {} AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL ORDER BY 1",
        oid)));
    return target;
  }

  std::optional<Target> find_procedure(const std::string& schema, const std::string& name) override {
    const std::vector<Row> found =
        session_.query(fmt::format("SELECT p.oid, format('%I.%I', nspname, proname), to_jsonb(p) ->> 'prokind'"
                                   " FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace"
                                   " WHERE proname IN ({}, {}) AND nspname = {}",
                                   session_.literal(name), session_.literal(lower(name)),
                                   schema.empty() ? "ANY (current_schemas(false))" : session_.literal(schema)));
    if (found.empty()) return std::nullopt;
    if (found.size() > 1)
      fail(ErrorKind::kUsage, "There are {} procedures called '{}', and --call cannot choose among them.", found.size(),
           name);
    const std::vector<Row> parameters =
        session_.query(fmt::format("SELECT format_type(type, NULL), coalesce(nullif(proargnames[n], ''), 'arg' || n)"
                                   " FROM pg_proc, unnest(proargtypes) WITH ORDINALITY AS a (type, n)"
                                   " WHERE oid = {} ORDER BY n",
                                   text_at(found.front(), 0)));
    std::vector<std::string> list;
    list.reserve(parameters.size());
    for (const Row& parameter : parameters)
      list.push_back(fmt::format("NULL::{} AS {}", text_at(parameter, 0), dialect_.quote(text_at(parameter, 1))));
    Target target{.sql_name = text_at(found.front(), 1),
                  .columns = describe("SELECT " + join(list, ", ")),
                  .traits = text_at(found.front(), 2) == "p" ? kIsProcedure : 0};
    for (size_t i = 0; i < parameters.size(); ++i) target.columns[i].sql_type = text_at(parameters[i], 0);
    return target;
  }

  std::string type_for(const Column& column, int /*in_key_of*/) const override {
    switch (column.kind) {
      case Kind::kBoolean: return "boolean";
      case Kind::kInt32: return "integer";
      case Kind::kInt64: return "bigint";
      case Kind::kUInt64: return "numeric(20)";
      case Kind::kFloat: return "real";
      case Kind::kDouble: return "double precision";
      case Kind::kDecimal:
      case Kind::kNumberText:
        return column.precision == 0 ? "numeric" : fmt::format("numeric({}, {})", column.precision, column.scale);
      case Kind::kDate: return "date";
      case Kind::kTime: return "time";
      case Kind::kEpochMillis:
      case Kind::kTimestamp: return "timestamp";
      case Kind::kInstant: return "timestamptz";
      case Kind::kString: return "text";
      case Kind::kBinary: return "bytea";
    }
    std::unreachable();
  }

  // A schema that the role may not use is an error to to_regtype, which is why this comes before the transaction.
  bool has_type(const TargetColumn& column) override {
    try {
      return session_.row(fmt::format("SELECT to_regtype({})", session_.literal(column.sql_type))).at(0).has_value();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUsage) throw;
      return false;
    }
  }

  std::string follow_ids(const Load& load, bool may_move) override {
    std::string remarks;
    const std::string table = session_.literal(load.target.sql_name) + "::regclass";
    if (session_.query(sequences_of(table)).empty()) return remarks;
    for (const TargetColumn& column : load.target.columns) {
      if (column.column.is_integer()) remarks += follow_ids_of(load.target, column.column.name, may_move);
    }
    return remarks;
  }

  void begin() override { session_.execute("BEGIN"); }
  std::unique_ptr<Loader> open_loader(const Load& load) override {
    return std::make_unique<CopyLoader>(session_, dialect_, load);
  }
  int64_t change(const std::string& sql) override { return session_.change(sql); }

 private:
  std::vector<TargetColumn> describe(const std::string& sql) {
    std::vector<TargetColumn> columns;
    for (const Session::Field& field : session_.describe(sql)) columns.push_back(describe_target(session_, field));
    return columns;
  }

  std::string follow_ids_of(const Target& target, const std::string& column, bool may_move) {
    const std::string table = session_.literal(target.sql_name) + "::regclass";
    const std::vector<Sequence> found = read_sequences(session_, sequences_of(table, session_.literal(column)));
    if (found.empty() || found.front().increment.value_or(1) < 0) return "";
    const Sequence& sequence = found.front();
    const std::string& name = sequence.name;
    const std::string may_read =
        fmt::format("SELECT has_column_privilege({}, {}, 'SELECT')", table, session_.literal(column));
    if (!sequence.last || first_value(session_.query(may_read)) != "t")
      return fmt::format(" The sequence {} was not moved on, and may be behind the ids in '{}'.", name, column);
    const std::vector<Row> behind = session_.query(
        fmt::format("SELECT n FROM (SELECT max({}) AS n FROM {}) t WHERE n > {} AND n <= {}", dialect_.quote(column),
                    target.sql_name, *sequence.last, sequence.largest.value_or(0)));
    if (behind.empty()) return "";
    const std::string move = fmt::format("SELECT setval({}, {})", session_.literal(name), text_at(behind.front(), 0));
    if (!may_move || !sequence.may_move || sequence.increment != 1)
      return fmt::format(" The sequence {} was not moved on, and is behind the ids in '{}'. To move it, run: {}.", name,
                         column, move);
    session_.execute(move);
    return fmt::format(" The sequence {} was moved on to {}.", name, text_at(behind.front(), 0));
  }

  Session& session_;
  const Dialect& dialect_;
};

}  // namespace

std::unique_ptr<Loading> make_loading(Session& session, const Dialect& dialect) {
  return std::make_unique<PostgresLoading>(session, dialect);
}

}  // namespace ladle::db::postgres
