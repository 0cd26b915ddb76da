#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/pack.h"
#include "storage/file_system.h"

/// The private folder in HDFS through which a job and its tasks talk, since nodes may be unable to reach the job's
/// machine. Every file appears whole, and is never changed.
///
///     lock.*          the job's lease, by which tasks know that it lives
///     setup
///     order.O         the present order, which is removed when it is done or given up
///     permit.O.T      task T may commit, with what its sink said
///     end             no order will follow
///     outbox/         the notes of tasks
namespace ladle::yarn {

inline constexpr std::string_view kLockName = "lock";
inline constexpr std::string_view kSetupName = "setup";
inline constexpr std::string_view kOrderPrefix = "order.";
inline constexpr std::string_view kEndName = "end";
inline constexpr std::string_view kOutboxName = "outbox";

std::string order_name(int order);
std::string permit_name(int order, int task);

/// The name of a file in the outbox. Of the kinds without an attempt, the first attempt to post one wins.
struct Note {
  enum Kind : uint8_t {
    kPresent,    // Empty, and renamed as an attempt goes on. `order` is 0 before its first.
    kBegun,      // Empty. For work that cannot be repeated.
    kReport,     // A Report.
    kCommitted,  // Empty.
    kStumble,    // The Failure of one attempt.
    kFailure,    // A Failure that another attempt would not mend.
  };

  Kind kind = kPresent;
  int order = 0;
  int task = 0;
  std::string attempt;
  int64_t rows = 0;

  std::string name() const;
  /// Nothing for any other file's name.
  static std::optional<Note> parse(std::string_view name);
};

/// Returns false, and changes nothing, if the file exists.
bool post(const Location& file, std::string_view bytes = {});

/// Throws a usage Error if it holds a place on this machine.
std::string encode(const Packed& message);
/// Its places are reached with the `site`'s properties.
Packed decode(const std::string& bytes, const Properties& site);

template <class Message>
bool send(const Location& file, const Message& message) {
  return post(file, encode(pack(message)));
}

template <class Message>
Message fetch(const Location& file, const Properties& site = {}) {
  return unpack<Message>(decode(file.open()->read_all(), site));
}

/// `path` on a file system that makes files for their owner alone. Throws a usage Error unless it is in HDFS.
Location locate_privately(const std::string& path, Properties properties);

}  // namespace ladle::yarn
