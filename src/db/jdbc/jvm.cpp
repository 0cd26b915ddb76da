#include "db/jdbc/jvm.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/home.h"
#include "core/log.h"
#include "core/process.h"

namespace ladle::db::jdbc {
namespace {

namespace fs = std::filesystem;

constexpr int kPipeBytes = 1 << 20;
// The heap grows beyond its first size only for large values. In a smaller young generation, the rows that several
// connections have fetched are copied by each collection.
constexpr std::array kHeapOptions = {"-Xms160m", "-Xmn96m", "-Xmx1g"};
// Oracle's login can stall on /dev/random.
constexpr std::array kJvmOptions = {"-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseSerialGC", "-XX:-UsePerfData",
                                    "-Djava.awt.headless=true", "-Djava.security.egd=file:/dev/./urandom"};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int checked(int result, std::string_view action) {
  if (result < 0) fail(ErrorKind::kTransient, "Cannot {} for the JDBC bridge: {}.", action, std::strerror(errno));
  return result;
}

std::unique_ptr<TemporaryFolder> make_bridge_folder() { return std::make_unique<TemporaryFolder>("ladle-jdbc"); }

}  // namespace

std::vector<std::string> driver_class_path(const JdbcSettings& settings) {
  std::vector<std::string> entries = settings.jars;
  for (const std::string& jar : entries) {
    if (!jar.ends_with('*') && access(jar.c_str(), R_OK) != 0)
      fail(ErrorKind::kUsage, "Cannot read '{}', which -libjars names: {}.", jar, std::strerror(errno));
  }
  entries.push_back(ladle_home() + "/drivers/*");
  if (const std::string sqoop = variable("SQOOP_HOME"); !sqoop.empty()) entries.push_back(sqoop + "/lib/*");
  entries.append_range(split(variable("HADOOP_CLASSPATH"), ':'));
  // An empty entry would stand for the working directory.
  std::erase(entries, "");
  return entries;
}

std::optional<std::string> find_java() {
  for (const fs::path folder : java_folders()) {
    if (access((folder / "java").c_str(), X_OK) == 0) return folder / "java";
  }
  return std::nullopt;
}

std::shared_ptr<Jvm> Jvm::get(const ConnectOptions& options) {
  const auto java = find_java();
  if (!java) fail(ErrorKind::kUsage, "This --connect URL needs {}", kJavaAdvice);
  std::vector<std::string> command{*java};
  command.append_range(kJvmOptions);
  command.push_back("-Duser.timezone=" + options.client_zone);
  const std::string given = variable("LADLE_JAVA_OPTIONS");
  // Java does not start with a first size above the limit.
  if (!given.contains("-Xmx")) command.append_range(kHeapOptions);
  command.append_range(split(given, ' '));
  std::erase(command, "");
  const std::string class_path = join(driver_class_path(options.url.jdbc), ":");

  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Jvm>> running;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<Jvm>& known = running[join(command, " ") + class_path];
  std::shared_ptr<Jvm> jvm = known.lock();
  if (!jvm) known = jvm = std::make_shared<Jvm>(command, class_path, options.url.jdbc.system_properties);
  return jvm;
}

Jvm::Jvm(std::vector<std::string> command, const std::string& class_path, const Properties& properties)
    : jar_folder_(make_bridge_folder()) {
  const std::string jar = jar_folder_->path() / "bridge.jar";
  checked(std::ofstream(jar, std::ios::binary) << bridge_jar() << std::flush ? 0 : -1, fmt::format("write '{}'", jar));
  command.insert(command.end(), {"-cp", jar + ":" + class_path, "ladle.bridge.Bridge"});
  log::debug(join(command, " "));

  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  orders_ = Descriptor(ends[0]);
  const Descriptor input(ends[1]);
  helper_ = std::make_unique<Helper>(std::move(command), input.get());
  // These may hold the password of a key store, and so are not arguments.
  for (const auto& [name, value] : properties.entries()) {
    if (name != "user.timezone") send(Message(Order::kSetProperty).add(name).add(value));
  }
}

Jvm::~Jvm() { orders_ = Descriptor(); }

void Jvm::send(Message& order) {
  // A failure means that the JVM has ended, which the next read shows.
  const std::string_view bytes = order.framed();
  while (::send(orders_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

// Java cannot be handed a descriptor once it runs, so the pipes have names until both sides have opened them.
Pipes Jvm::open_pipes() {
  const std::scoped_lock lock(mutex_);
  const auto folder = jar_folder_ ? std::move(jar_folder_) : make_bridge_folder();
  const auto make = [](const std::string& path, int mode) {
    checked(mkfifo(path.c_str(), 0600), "make a pipe");
    Descriptor end(checked(open(path.c_str(), mode | O_NONBLOCK | O_CLOEXEC), "open a pipe"));
    fcntl(end.get(), F_SETPIPE_SZ, kPipeBytes);
    return end;
  };
  const std::string requests = folder->path() / "requests";
  const std::string replies = folder->path() / "replies";
  // A pipe that we also read from never raises SIGPIPE.
  Pipes pipes{.id = next_id_++, .requests = make(requests, O_RDWR), .replies = make(replies, O_RDONLY)};
  send(Message(Order::kOpen).add_long(pipes.id).add(requests).add(replies));
  char opened = 0;
  ssize_t size = 0;
  while ((size = read(orders_.get(), &opened, 1)) < 0 && errno == EINTR) {
  }
  if (size != 1) fail_as_ended();
  return pipes;
}

void Jvm::cancel(int64_t id, int64_t serial) noexcept {
  try {
    const std::scoped_lock lock(mutex_);
    send(Message(Order::kCancel).add_long(id).add_long(serial));
  } catch (const std::exception& error) {
    log::debug(error.what());
  }
}

void Jvm::fail_as_ended() const {
  fail(ErrorKind::kTransient, "The Java process that runs the JDBC driver ended{}", helper_->ending());
}

}  // namespace ladle::db::jdbc
