#include "db/postgres/replication.h"

#include <algorithm>
#include <future>

#include "core/clock.h"
#include "core/log.h"
#include "core/random_name.h"
#include "core/setback.h"
#include "core/stopwatch.h"
#include "db/postgres/backlog.h"
#include "db/postgres/decode.h"
#include "types/calendar.h"

namespace ladle::db::postgres {
namespace {

constexpr int kFirstToCopySlots = 120'000;
constexpr int kLogFileBytes = 16 << 20;

ConnectOptions for_replication(ConnectOptions options) {
  options.url.parameters.set("replication", "database");
  return options;
}

}  // namespace

WalPosition WalPosition::of(const std::string& text) {
  const std::vector<std::string> words = split(text, ' ');
  const auto timeline = words.size() == 3 ? parse_integer<uint32_t>(words[1]) : std::nullopt;
  return timeline ? WalPosition{.system = words[0], .timeline = *timeline, .lsn = lsn_of(words[2])} : WalPosition();
}

/// Reads any backlog, and then the stream.
class Replication::Reader final : public LogReader {
 public:
  Reader(std::unique_ptr<Replication> connection, std::string name, std::vector<PgOutput::Table> tables, uint64_t end)
      : connection_(std::move(connection)),
        name_(std::move(name)),
        stop_(connection_->session_.stop()),
        output_(std::move(tables)),
        reached_(std::ranges::min(output_.tables(), {}, &PgOutput::Table::lsn).lsn),
        end_(end),
        backlog_(connection_->may_copy_slots()
                     ? Backlog::open(connection_->session_.same_server(), name_, reached_, end)
                     : nullptr),
        stream_(connection_->session_) {
    if (!backlog_) start_stream();
  }

  // The server has taken our last report once it has answered the end of the stream, and only then is the slot free.
  ~Reader() override {
    try {
      if (backlog_) start_stream();
      stream_.send('c', "");
      const Stopwatch waited;
      while (waited.seconds() < 1 && stream_.next().type != 'Z') {
      }
      if (waited.seconds() < 1 && !stop_.stop_requested()) pass_over_released_log();
    } catch (const Error& error) {
      log::debug(error.what());
    }
    stream_.close();
  }

  bool read(ChangeHandler& handler) override {
    while (backlog_) {
      const std::optional<Backlog::Part> part = backlog_->next();
      throw_if_stopped(stop_);
      if (!part) {
        start_stream();
      } else if (part->message.empty() ? !output_.is_in_transaction() : take(part->message, handler)) {
        reached_ = std::max(reached_, part->reached);
        return true;
      }
    }
    while (true) {
      const auto [type, body] = stream_.next();
      throw_if_stopped(stop_);
      if (type == 'c' || type == 'C') fail(Setback::kLost, "PostgreSQL has stopped sending its log.");
      if (type == '\0') {
        // Its answer tells how far it has come where nothing is for us.
        report(true);
        if (!output_.is_in_transaction()) return false;
      }
      if (type != 'd') continue;
      EventBytes bytes(body);
      const bool is_keepalive = bytes.byte() == 'k';
      const auto sent = bytes.big<uint64_t>();
      bytes.take(is_keepalive ? 8 : 16);
      if (!is_keepalive) {
        if (take(bytes.rest(), handler)) return true;
        continue;
      }
      if (bytes.byte() != 0) report(false);
      if (output_.is_in_transaction() || sent <= reached_) continue;
      reached_ = sent;
      return true;
    }
  }

  bool has_reached_end() const override { return reached_ >= end_; }

  std::vector<std::string> positions() const override {
    std::vector<std::string> all;
    WalPosition position = connection_->end_;
    for (const PgOutput::Table& table : output_.tables()) {
      position.lsn = std::max(table.lsn, reached_);
      all.push_back(position.text());
    }
    return all;
  }

  void release(std::span<const std::string> positions) override {
    released_ = reached_;
    for (const std::string& position : positions) released_ = std::min(released_, WalPosition::of(position).lsn);
    report(false);
  }

  void stay_connected() override { report(false); }

 private:
  // Returns whether it ends a transaction.
  bool take(std::string_view message, ChangeHandler& handler) {
    const uint64_t commit_end = output_.take(message, handler);
    reached_ = std::max(reached_, commit_end);
    return commit_end != 0;
  }

  void start_stream() {
    backlog_.reset();
    stream_.ask(fmt::format("START_REPLICATION SLOT {0} LOGICAL {1} (proto_version '1', publication_names '{0}')",
                            name_, lsn_text(reached_)));
    while (stream_.next().type != 'W') throw_if_stopped(stop_);
    report(false);
  }

  // A slot lets go only of log that the server passes over after it was released, which might not be until the next
  // run. pg_replication_slot_advance would be quicker, but on many releases it also lets go of catalog rows that are
  // needed.
  void pass_over_released_log() {
    stream_.ask(fmt::format(
        "SELECT count(*) FROM (SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = '{0}' AND"
        " confirmed_flush_lsn - restart_lsn > {1} OFFSET 0) s, pg_logical_slot_peek_binary_changes('{0}',"
        " confirmed_flush_lsn, 1, 'proto_version', '1', 'publication_names', '{0}')",
        name_, kLogFileBytes));
    while (stream_.next().type != 'Z') throw_if_stopped(stop_);
  }

  // A server that shuts down waits until all that it has sent is flushed or, if nothing ever was, received. So what
  // has been released is said once.
  void report(bool wants_answer) {
    if (backlog_) return;
    std::array<char, 34> body{'r'};
    const uint64_t flushed = std::exchange(released_, 0);
    char* at = store_big(store_big(store_big(&body[1], reached_), flushed), flushed);
    *store_big(at, (now_millis() * 1000) - (kDaysTo2000 * kMicrosPerDay)) = wants_answer ? 1 : 0;
    stream_.send('d', {body.data(), body.size()});
  }

  std::unique_ptr<Replication> connection_;
  std::string name_;
  std::stop_token stop_;
  PgOutput output_;
  uint64_t reached_;
  uint64_t end_;
  uint64_t released_ = 0;
  /// Null once the stream has started.
  std::unique_ptr<Backlog> backlog_;
  Conversation stream_;
};

Replication::Replication(const Session& beside) : session_(for_replication(beside.same_server())) {
  const Row row = session_.row("IDENTIFY_SYSTEM");
  end_ = WalPosition::of(fmt::format("{} {} {}", text_at(row, 0), text_at(row, 1), text_at(row, 2)));
}

bool Replication::descends_from(const WalPosition& position) {
  if (position.system != end_.system || position.timeline > end_.timeline || position.lsn > end_.lsn) return false;
  if (position.timeline == end_.timeline) return true;
  // Each line has an earlier timeline, and where the server left it.
  const std::string history = text_at(session_.row(fmt::format("TIMELINE_HISTORY {}", end_.timeline)), 1);
  return std::ranges::any_of(split(history, '\n'), [&](const std::string& line) {
    const std::vector<std::string> fields = split(line, '\t');
    return fields.size() > 1 && fields[0] == std::to_string(position.timeline) && position.lsn <= lsn_of(fields[1]);
  });
}

// A copy of a slot would not wait for the standbys that have to have a change first.
bool Replication::may_copy_slots() {
  return session_.server_version() >= kFirstToCopySlots &&
         first_value(session_.query("SELECT current_setting('synchronized_standby_slots', true)")).empty();
}

Row Replication::make_slot(const std::string& arguments) {
  auto made = std::async(std::launch::async, [&] { return session_.query("CREATE_REPLICATION_SLOT " + arguments); });
  if (made.wait_for(std::chrono::seconds(5)) != std::future_status::ready)
    log::note("Waiting for PostgreSQL's open transactions to end, since a copy needs an exact position in the log.");
  return made.get().at(0);
}

void Replication::create_slot(const std::string& name, bool follows_failover) {
  make_slot(fmt::format("{} LOGICAL pgoutput {}", name,
                        follows_failover ? "(SNAPSHOT 'nothing', FAILOVER)" : "NOEXPORT_SNAPSHOT"));
}

Replication::Snapshot Replication::export_snapshot() {
  const Row slot = make_slot(fmt::format("ladle_copy_{} TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT", random_name()));
  return {.name = text_at(slot, 2),
          .position = {.system = end_.system, .timeline = end_.timeline, .lsn = lsn_of(text_at(slot, 1))}};
}

std::unique_ptr<LogReader> Replication::read(std::unique_ptr<Replication> connection, const std::string& name,
                                             std::vector<PgOutput::Table> tables, uint64_t end) {
  return std::make_unique<Reader>(std::move(connection), name, std::move(tables), end);
}

}  // namespace ladle::db::postgres
