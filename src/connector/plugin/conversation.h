#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>

#include "connector/plugin/description.h"
#include "core/helper.h"
#include "format/ipc.h"

namespace ladle::plugin {

/// What a plug-in is started for.
struct Launch {
  std::string name;
  std::string program;
  /// By name, with any secrets. They go with each call.
  Json options = Json::object();
  /// How long it may be silent.
  std::chrono::seconds patience{10};
};

/// One process of a plug-in, for one thread at a time. Its input ends with this object, on which it must discard what
/// it has not committed.
///
/// An error that it reports is thrown with its own kind. A crash, a silence or a malformed reply is a data Error.
class Conversation {
 public:
  Conversation(Launch launch, std::stop_token stop);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  void call(std::string_view name, Json arguments = Json::object());
  /// Hands the reply to `take`, in which a missing member or a wrong type counts as malformed.
  void reply(const std::function<void(const Json&)>& take);
  /// The same for one that only says that all is well.
  void reply();
  /// Fails unless the reply has that count of rows.
  void confirm_rows(int64_t rows);

  void send(std::string_view bytes);
  /// Reads a stream to its end, and returns its columns. They go to `approve` before any row.
  Schema receive_rows(const std::function<void(const Schema&)>& approve, LossLog& losses, const BatchHandler& handler);

  /// Ends any wait with a kCancelled Error. Any thread may call it.
  void interrupt() noexcept { is_interrupted_ = true; }

 private:
  /// Waits until the plug-in has written something or, if `for_sending`, has room for more. Returns true for the first.
  bool wait(bool for_sending);
  /// Waits for more bytes, which take the place of `unread_`.
  void fill();
  /// Drops the line breaks that the plug-in sends to show that it is alive, and returns whether something else has
  /// come.
  bool has_spoken();
  char next_byte();
  void receive(std::span<char> to);
  void expect_stream();
  [[noreturn]] void fail_as_malformed(std::string_view how);

  Launch launch_;
  std::stop_token stop_;
  std::atomic<bool> is_interrupted_ = false;
  Descriptor input_;
  Descriptor output_;
  std::unique_ptr<Helper> helper_;
  ByteBuffer received_;
  std::string_view unread_;
};

}  // namespace ladle::plugin
