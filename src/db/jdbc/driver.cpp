#include "db/jdbc/driver.h"

#include <algorithm>

#include "core/log.h"
#include "core/pause.h"
#include "db/jdbc/catalog.h"
#include "db/jdbc/fence.h"
#include "db/jdbc/jvm.h"
#include "db/jdbc/loading.h"
#include "db/jdbc/session.h"
#include "db/sharing.h"

namespace ladle::db::jdbc {
namespace {

// Oracle notes which SCN goes with a time every three seconds.
constexpr auto kLongestLag = std::chrono::seconds(4);

class JdbcConnection final : public Connection, public Sharing {
 public:
  explicit JdbcConnection(const ConnectOptions& options) : session_(options), vendor_(session_.vendor()) {}

  const Dialect& dialect() const override { return session_.dialect(); }
  std::vector<Row> query(const std::string& sql) override { return first_rows(sql, 0); }
  std::vector<Row> first_rows(const std::string& sql, int64_t count) override {
    return reading([&] { return session_.query(on_chosen_rows(sql), count); });
  }
  void transact(Step step) override { session_.transact(step); }

  std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler) override {
    session_.begin(Isolation::kDefault);
    const std::optional<int64_t> changed = session_.evaluate(sql, handler);
    session_.transact(Step::kCommit);
    return changed;
  }

  std::string literal(const std::string& text, const Column& column) override {
    return jdbc::literal(vendor_, text, column);
  }

  std::vector<std::string> list_databases() override { return jdbc::list_databases(session_); }
  std::vector<std::string> list_tables(const std::string& schema, bool all) override {
    return jdbc::list_tables(session_, schema, all);
  }
  std::optional<Table> find_table(const std::string& schema, const std::string& name) override {
    return jdbc::find_table(session_, schema, name);
  }
  Footprint inspect(const QueryShape& shape) override { return jdbc::inspect(session_, shape); }

  std::vector<ResultColumn> describe(const std::string& sql) override {
    std::vector<ResultColumn> columns;
    for (const Described& column : session_.describe(sql)) columns.push_back(describe_type(vendor_, column));
    return columns;
  }

  std::optional<Estimate> estimate(const std::string& /*sql*/) override { return std::nullopt; }
  Fetch choose_fetch(const ResultColumn& column, Wish wish) override { return fetch_for(vendor_, column, wish); }

  Companions begin_snapshot(const Scope& scope, int wanted) override {
    const Invitation invitation = invite(scope, wanted > 0 ? wanted + 1 : 0);
    if (invitation.fit != Fit::kExact) return {.shortfall = invitation.shortfall};
    return open_companions(wanted, [&] {
      auto companion = std::make_unique<JdbcConnection>(invitation.database);
      companion->accept(invitation, 0);
      return companion;
    });
  }

  ConnectOptions address() const override { return session_.options(); }

  Invitation invite(const Scope& scope, int wanted) override {
    prepare_for(scope);
    const std::optional<std::string> moment = choose_moment(wanted > 0);
    if (vendor_.all_join && !moment) begin_reading();
    guard_transaction();
    if (moment) return {.database = address(), .scope = scope, .fit = Fit::kExact, .token = *moment, .guests = wanted};
    Invitation alone{.database = address(), .scope = scope};
    if (wanted > 1) {
      alone.shortfall = fmt::format(
          "{} (--snapshot none reads in parallel without one)",
          vendor_.moments.empty()
              ? fmt::format("through JDBC, connections to {} cannot share a snapshot", session_.facts().product)
              : fmt::format("to share a snapshot, connections need {}", vendor_.sharing_needs));
    }
    return alone;
  }

  std::string accept(const Invitation& invitation, int /*guest*/) override {
    prepare_for(invitation.scope);
    if (!join_moment(invitation.token))
      fail(ErrorKind::kTransient, "{} let one connection read the snapshot, and not another.",
           session_.facts().product);
    guard_transaction();
    return "";
  }

  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
            const BatchHandler& handler) override {
    try {
      reading([&] { session_.read(on_chosen_rows(sql), fetches, losses, handler); });
    } catch (const Error&) {
      if (vendor_.errors_abort) recover();
      throw;
    }
  }

  std::string product() override { return session_.facts().product + " " + session_.facts().version; }
  std::unique_ptr<Fence> fence() override { return make_fence(*this, vendor_); }
  std::unique_ptr<Loading> loading() override { return make_loading(session_); }
  void interrupt() noexcept override { session_.interrupt(); }

 private:
  void prepare_for(const Scope& scope) {
    if (!vendor_.all_join) begin_reading();
    tables_ = scope.query.empty() ? scope.tables : std::vector<std::string>();
  }

  void begin_reading() {
    const std::string test(vendor_.isolation_test);
    const bool allowed = test.empty() || !session_.attempt(test).value_or(std::vector<Row>()).empty();
    session_.begin(allowed ? vendor_.isolation : Isolation::kDefault);
  }

  // Reads again without a snapshot if a table cannot be read in one. The refusal comes as the statement first touches
  // that table, which is usually before it has given any row.
  template <class Read>
  std::invoke_result_t<Read> reading(const Read& read) {
    try {
      return read();
    } catch (const Refusal& refusal) {
      if (!std::ranges::contains(vendor_.isolation_refusals, refusal.code()) || session_.gave_rows()) throw;
      log::warning(fmt::format("{} So the rows are read without a snapshot, as Sqoop read them.", refusal.what()));
    }
    session_.transact(Step::kRollBack);
    session_.begin(Isolation::kReadCommitted);
    return read();
  }

  // Our statements on a table name it first, and that is where its partitions and its moment go.
  std::string on_chosen_rows(std::string sql) const {
    const std::vector<std::string>& partitions = session_.options().url.jdbc.partitions;
    if (as_of_.empty() && partitions.empty()) return sql;
    for (const std::string& table : tables_) {
      const size_t at = sql.find(" FROM " + table);
      if (at == std::string::npos) continue;
      std::vector<std::string> parts;
      parts.reserve(partitions.size());
      for (const std::string& name : partitions)
        parts.push_back(fmt::format("{} PARTITION ({}){}", table, dialect().quote(name), as_of_));
      std::string chosen = parts.empty() ? table + as_of_ : parts.front();
      if (parts.size() > 1) chosen = fmt::format("(SELECT * FROM {})", join(parts, " UNION ALL SELECT * FROM "));
      return sql.replace(at + 6, table.size(), chosen);
    }
    return sql;
  }

  bool join_moment(const std::string& moment) {
    const auto can_be_read = [&](const std::string& table) {
      try {
        session_.query(on_chosen_rows("SELECT 1 FROM " + table), 1);
        return true;
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kCancelled) throw;
        return false;
      }
    };
    as_of_ = fill(vendor_.as_of, moment);
    if (!as_of_.empty() && !tables_.empty() && std::ranges::all_of(tables_, can_be_read)) return true;
    as_of_.clear();
    return session_.attempt(fill(vendor_.join_moment, moment)).has_value();
  }

  std::optional<std::string> find_moment() {
    for (const std::string_view sql : vendor_.moments) {
      if (const auto rows = session_.attempt(std::string(sql))) return first_value(*rows);
      if (vendor_.errors_abort) session_.transact(Step::kRollBack);
    }
    const std::string lagging(vendor_.lagging_moment);
    if (lagging.empty() || tables_.empty() || !session_.attempt(lagging)) return std::nullopt;
    // What was committed before the job began must not be missed.
    pause_for(kLongestLag, session_.options().stop);
    return first_value(session_.query(lagging));
  }

  // The token of a point in time that this connection is at, and that others can join.
  std::optional<std::string> choose_moment(bool has_guests) {
    // Unlike the present, the user's moment is not tested: if it cannot be read, the job must fail.
    if (const std::string& given = session_.options().url.jdbc.moment; !given.empty()) {
      as_of_ = fill(vendor_.as_of, given);
      return given;
    }
    std::optional<std::string> moment = has_guests ? find_moment() : std::nullopt;
    return moment && (!vendor_.all_join || join_moment(*moment)) ? moment : std::nullopt;
  }

  void guard_transaction() {
    if (vendor_.errors_abort) session_.transact(Step::kSetSavepoint);
  }

  void recover() {
    try {
      session_.transact(Step::kReturnToSavepoint);
    } catch (const Error& error) {
      log::debug(error.what());
    }
  }

  Session session_;
  const Vendor& vendor_;
  std::vector<std::string> tables_;  // That are being read, unless by a query.
  std::string as_of_;
};

}  // namespace

std::unique_ptr<Connection> connect(const ConnectOptions& options) { return std::make_unique<JdbcConnection>(options); }

const Driver& driver() {
  static constexpr Driver kDriver{.connect = connect, .takes_schema = true, .class_path = [](const Url& url) {
                                    return driver_class_path(url.jdbc);
                                  }};
  return kDriver;
}

}  // namespace ladle::db::jdbc
