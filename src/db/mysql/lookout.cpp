#include "db/mysql/lookout.h"

#include <mysqld_error.h>

#include <future>

#include "core/error.h"
#include "core/pause.h"
#include "db/mysql/session.h"
#include "db/mysql/snapshot.h"

namespace ladle::db::mysql {
namespace {

constexpr std::chrono::milliseconds kUsualAnswer(50);
// Now and then MySQL 5.7 never wakes an idle session that is killed, which then keeps its locks.
constexpr std::chrono::milliseconds kTimeToLeave(200);

/// Other users' sessions are hidden from a login with few grants. But whoever waits for a reader's lock also holds up
/// all who come after, so this tries the tables as one of those would, and asks what its own session is waiting for.
class MySqlLookout final : public Lookout {
 public:
  MySqlLookout(ConnectOptions options, std::span<const std::string> tables, Row server,
               std::vector<std::string> readers)
      : options_(std::move(options)),
        server_(std::move(server)),
        readers_(std::move(readers)),
        tables_(std::from_range, tables),
        prober_(log_in()) {
    prober_id_ = prober_->value("SELECT CONNECTION_ID()");
    prober_->query("SET lock_wait_timeout = 1");
  }

  bool sees_a_waiter() override {
    if (!answer_.valid()) answer_ = std::async(std::launch::async, [this] { probe(); });
    if (answer_.wait_for(kUsualAnswer) == std::future_status::ready) {
      answer_.get();
      return false;
    }
    if (!asker_) asker_ = log_in();
    return !asker_
                ->query("SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting for table%' AND id = " +
                        prober_id_)
                .empty();
  }

  void end_readers(const std::stop_token& has_left) override {
    if (!pause_for(kTimeToLeave, has_left)) return;
    for (const std::string& id : readers_) asker_->attempt("KILL CONNECTION " + id);
  }

 private:
  void probe() {
    std::string sql = "DO 0";
    for (const std::string& table : tables_) sql += ", " + touch(table);
    const unsigned refusal = prober_->attempt(sql);
    if (refusal == 0 || refusal == ER_LOCK_WAIT_TIMEOUT) return;
    prober_->query("DO 0");  // Throws if the session is lost.
    // A query's words may name tables that it does not read, and that are denied to us.
    const auto is_denied = [&](const std::string& table) {
      const unsigned own = prober_->attempt("DO " + touch(table));
      return own != 0 && own != ER_LOCK_WAIT_TIMEOUT;
    };
    std::erase_if(tables_, is_denied);
  }

  std::unique_ptr<Session> log_in() const {
    auto session = std::make_unique<Session>(options_);
    if (session->query(fmt::format("SELECT {}", kWhichServer)).at(0) != server_)
      fail(ErrorKind::kTransient, "The address led to another server.");
    return session;
  }

  ConnectOptions options_;
  Row server_;
  std::vector<std::string> readers_;
  std::vector<std::string> tables_;
  std::unique_ptr<Session> prober_;
  std::unique_ptr<Session> asker_;
  std::string prober_id_;
  std::future<void> answer_;
};

}  // namespace

std::unique_ptr<Lookout> make_lookout(ConnectOptions options, std::span<const std::string> tables, Row server,
                                      std::vector<std::string> readers) {
  return std::make_unique<MySqlLookout>(std::move(options), tables, std::move(server), std::move(readers));
}

}  // namespace ladle::db::mysql
