#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/helper.h"
#include "db/connection.h"
#include "db/jdbc/protocol.h"

namespace ladle {
class TemporaryFolder;
}

namespace ladle::db::jdbc {

inline constexpr std::string_view kJavaAdvice =
    "Java 8 or later, to run the JDBC driver. Install a JRE, and set JAVA_HOME or put java on the PATH.";

/// That of $JAVA_HOME, or else the first on $PATH.
std::optional<std::string> find_java();

/// Where drivers are looked for. An entry may end in *. Throws a usage Error if a jar of the settings is not there.
std::vector<std::string> driver_class_path(const JdbcSettings& settings);

/// The compiled classes of java/bridge.
std::string_view bridge_jar();

/// Our ends of one connection's pipes. Neither blocks, and `replies` ends if the JVM does.
struct Pipes {
  int64_t id = 0;
  Descriptor requests;
  Descriptor replies;
};

/// A child process that runs the bridge. It ends with this object, or with us however we end. Thread-safe.
class Jvm {
 public:
  /// Shared by all connections that need the same one. Throws a usage Error if there is no Java.
  static std::shared_ptr<Jvm> get(const ConnectOptions& options);

  Jvm(std::vector<std::string> command, const std::string& class_path, const Properties& properties);
  Jvm(const Jvm&) = delete;
  Jvm& operator=(const Jvm&) = delete;
  ~Jvm();

  Pipes open_pipes();
  void cancel(int64_t id, int64_t serial) noexcept;
  /// For when a pipe has ended: throws an Error with the JVM's last words.
  [[noreturn]] void fail_as_ended() const;

 private:
  void send(Message& order);

  std::mutex mutex_;
  /// Holds the jar until the JVM has opened it.
  std::unique_ptr<TemporaryFolder> jar_folder_;
  Descriptor orders_;
  std::unique_ptr<Helper> helper_;
  int64_t next_id_ = 0;
};

}  // namespace ladle::db::jdbc
