#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "db/postgres/conversation.h"

namespace ladle::db::postgres {

/// Reads a part of the log in ranges, from temporary copies of a slot. The server decodes two ranges at once, and sends
/// them in bulk, while a stream costs it a packet for each row.
class Backlog {
 public:
  /// Either a message of pgoutput, or else how far all commits have been given. A transaction may come twice.
  struct Part {
    std::string_view message;
    uint64_t reached = 0;
  };

  /// `name` is that of the slot and of the publication, and `options` are for replication. Null unless it would pay.
  static std::unique_ptr<Backlog> open(const ConnectOptions& options, const std::string& name, uint64_t from,
                                       uint64_t to);

  /// Nothing at its end, which may come early. The part is empty if the server is still at work.
  std::optional<Part> next();

 private:
  struct Lane {
    explicit Lane(const ConnectOptions& options) : session(options) {}

    Session session;
    std::string slot;
    /// Null while libpq has the session.
    std::unique_ptr<Conversation> answer;
    uint64_t range_end = 0;
    bool has_messages = false;
  };

  Backlog(std::string name, uint64_t from, uint64_t to) : name_(std::move(name)), from_(from), to_(to) {}
  void add_lane(const ConnectOptions& options);
  void ask_for_range(std::unique_ptr<Lane> lane);

  std::string name_;
  /// What has not been asked for.
  uint64_t from_;
  uint64_t to_;
  uint64_t range_bytes_ = 0;
  /// In the order of their ranges.
  std::deque<std::unique_ptr<Lane>> lanes_;
};

}  // namespace ladle::db::postgres
