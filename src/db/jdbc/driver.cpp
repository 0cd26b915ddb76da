#include "db/jdbc/driver.h"

#include "core/log.h"
#include "db/jdbc/catalog.h"
#include "db/jdbc/fence.h"
#include "db/jdbc/loading.h"
#include "db/jdbc/session.h"
#include "db/sharing.h"

namespace ladle::db::jdbc {
namespace {

class JdbcConnection final : public Connection, public Sharing {
 public:
  explicit JdbcConnection(const ConnectOptions& options) : session_(options), vendor_(session_.vendor()) {}

  const Dialect& dialect() const override { return session_.dialect(); }
  std::vector<Row> query(const std::string& sql) override { return session_.query(sql); }
  std::vector<Row> first_rows(const std::string& sql, int64_t count) override { return session_.query(sql, count); }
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
    if (!vendor_.all_join) begin_reading();
    const std::optional<std::string> moment = wanted > 0 ? share_moment() : std::nullopt;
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
    if (!vendor_.all_join) begin_reading();
    query(fill(vendor_.join_moment, invitation.token));
    guard_transaction();
    return "";
  }

  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
            const BatchHandler& handler) override {
    try {
      session_.read(sql, fetches, losses, handler);
    } catch (const Error&) {
      if (vendor_.errors_abort) recover();
      throw;
    }
  }

  std::unique_ptr<Fence> fence() override { return make_fence(*this, vendor_); }
  std::unique_ptr<Loading> loading() override { return make_loading(session_); }
  void interrupt() noexcept override { session_.interrupt(); }

 private:
  void begin_reading() {
    const std::string test(vendor_.isolation_test);
    const bool allowed = test.empty() || !session_.attempt(test).value_or(std::vector<Row>()).empty();
    session_.begin(allowed ? vendor_.isolation : Isolation::kDefault);
  }

  // The token of a point in time that this connection is at, and that others can join.
  std::optional<std::string> share_moment() {
    for (const std::string_view sql : vendor_.moments) {
      const auto rows = session_.attempt(std::string(sql));
      if (!rows && vendor_.errors_abort) session_.transact(Step::kRollBack);
      if (!rows) continue;
      std::string moment = text_at(rows->at(0), 0);
      if (!vendor_.all_join || session_.attempt(fill(vendor_.join_moment, moment))) return moment;
    }
    return std::nullopt;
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
};

}  // namespace

std::unique_ptr<Connection> connect(const ConnectOptions& options) { return std::make_unique<JdbcConnection>(options); }

}  // namespace ladle::db::jdbc
