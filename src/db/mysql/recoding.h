#pragma once

#include <mutex>
#include <optional>

#include "db/mysql/session.h"

namespace ladle::db::mysql {

/// Turns text in any of the server's character sets into UTF-8. The server does it, so that the result is a SELECT's.
class Recoder {
 public:
  /// It connects when it first has to.
  explicit Recoder(ConnectOptions options) : options_(std::move(options)) {}

  /// For the stored bytes of the values that `fetch` is for, which also says what to do with those that Unicode would
  /// lose. It must not outlive the recoder.
  Decoder decoder(const std::string& charset, const Fetch& fetch);

 private:
  /// For each, its text and whether that gives the same bytes back.
  std::vector<std::pair<std::string, bool>> recode(const std::string& charset,
                                                   std::span<const std::string_view> values);

  ConnectOptions options_;
  std::mutex mutex_;
  std::optional<Session> session_;
};

}  // namespace ladle::db::mysql
