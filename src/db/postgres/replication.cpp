#include "db/postgres/replication.h"

#include <algorithm>
#include <future>

#include "core/clock.h"
#include "core/log.h"
#include "core/random_name.h"
#include "core/setback.h"
#include "core/stopwatch.h"
#include "db/postgres/decode.h"
#include "types/calendar.h"

namespace ladle::db::postgres {
namespace {

constexpr int kMomentMillis = 50;
constexpr size_t kBytesAtOnce = size_t{512} << 10;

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

class Replication::Reader final : public LogReader {
 public:
  Reader(std::unique_ptr<Replication> connection, const std::string& name, std::vector<PgOutput::Table> tables,
         uint64_t end)
      : connection_(std::move(connection)),
        stop_(connection_->session_.same_server().stop),
        stream_(connection_->session_.stream()),
        output_(std::move(tables)),
        reached_(std::ranges::min(output_.tables(), {}, &PgOutput::Table::lsn).lsn),
        end_(end) {
    send('Q', fmt::format("START_REPLICATION SLOT {0} LOGICAL {1} (proto_version '1', publication_names '{0}'){2}",
                          name, lsn_text(reached_), '\0'));
    while (next_message().first != 'W') throw_if_stopped(stop_);
  }

  // The server has taken our last report once it has answered this, and only then is the slot free.
  ~Reader() override {
    try {
      send('c', "");
      for (const Stopwatch waited; waited.seconds() < 1 && next_message().first != 'Z';) {
      }
    } catch (const Error& error) {
      log::debug(error.what());
    }
    stream_.close();
  }

  bool read(ChangeHandler& handler) override {
    while (true) {
      const auto [type, body] = next_message();
      throw_if_stopped(stop_);
      if (type == 'c' || type == 'C') fail(Setback::kLost, "PostgreSQL has stopped sending its log.");
      if (type == '\0') {
        // Its answer tells how far it has come where nothing is for us.
        report(true);
        if (!output_.is_in_transaction()) return false;
      }
      if (type != 'd') continue;
      EventBytes bytes(body);
      if (bytes.byte() == 'w') {
        bytes.take(24);
        const uint64_t commit_end = output_.take(bytes.rest(), handler);
        if (commit_end == 0) continue;
        reached_ = std::max(reached_, commit_end);
        return true;
      }
      const auto sent = bytes.big<uint64_t>();
      bytes.take(8);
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
  void send(char type, std::string_view body) {
    if (!stream_.send(message(type, body))) fail(Setback::kLost, "The connection to PostgreSQL was lost.");
  }

  // A server that shuts down waits until all that it has sent is flushed or, if nothing ever was, received. So what
  // has been released is said once.
  void report(bool wants_answer) {
    std::array<char, 34> body{'r'};
    const uint64_t flushed = std::exchange(released_, 0);
    char* at = store_big(store_big(store_big(&body[1], reached_), flushed), flushed);
    *store_big(at, (now_millis() * 1000) - (kDaysTo2000 * kMicrosPerDay)) = wants_answer ? 1 : 0;
    send('d', {body.data(), body.size()});
  }

  // The type is NUL if none has come for a moment. The body lasts until the next call.
  std::pair<char, std::string_view> next_message() {
    constexpr size_t kHeader = 5;
    while (true) {
      const std::string_view rest = received_.view().substr(taken_);
      const size_t size = rest.size() < kHeader ? kHeader : size_t{load_big<uint32_t>(&rest[1])} + 1;
      if (size < kHeader) fail_malformed_event();
      if (rest.size() >= size) {
        taken_ += size;
        const std::string_view body = rest.substr(kHeader, size - kHeader);
        if (rest.front() == 'E') parse_error(body).raise();
        return {rest.front(), body};
      }
      received_.drop_front(std::exchange(taken_, 0));
      if (!stream_.receive(received_, std::max(size, kBytesAtOnce), kMomentMillis))
        fail(Setback::kLost, "The connection to PostgreSQL was lost.");
      if (received_.size() == rest.size()) return {};
    }
  }

  std::unique_ptr<Replication> connection_;
  std::stop_token stop_;
  Stream stream_;
  PgOutput output_;
  uint64_t reached_;
  uint64_t end_;
  uint64_t released_ = 0;
  ByteBuffer received_;
  size_t taken_ = 0;
};

Replication::Replication(const Session& beside) : session_(for_replication(beside.same_server())) {
  const Row row = session_.query("IDENTIFY_SYSTEM").at(0);
  end_ = WalPosition::of(fmt::format("{} {} {}", text_at(row, 0), text_at(row, 1), text_at(row, 2)));
}

bool Replication::descends_from(const WalPosition& position) {
  if (position.system != end_.system || position.timeline > end_.timeline || position.lsn > end_.lsn) return false;
  if (position.timeline == end_.timeline) return true;
  // Each line has an earlier timeline, and where the server left it.
  const std::string history = text_at(session_.query(fmt::format("TIMELINE_HISTORY {}", end_.timeline)).at(0), 1);
  return std::ranges::any_of(split(history, '\n'), [&](const std::string& line) {
    const std::vector<std::string> fields = split(line, '\t');
    return fields.size() > 1 && fields[0] == std::to_string(position.timeline) && position.lsn <= lsn_of(fields[1]);
  });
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
