#include "storage/ftp/files.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/log.h"
#include "core/setback.h"
#include "core/strings.h"
#include "storage/ftp/listing.h"
#include "storage/ftp/server.h"
#include "storage/lease.h"
#include "storage/read_ahead.h"

namespace ladle::ftp {
namespace {

// Servers limit the connections of one user, often to not many more.
constexpr int64_t kUsualConnections = 5;
constexpr size_t kUploadBytes = size_t{8} << 20;

/// Sent piece by piece, so that no connection has to stay open while the source is slow.
class Upload final : public OutputFile {
 public:
  using Append = std::function<void(std::string_view)>;

  Upload(Append append, std::function<void(int64_t)> confirm_size)
      : append_(std::move(append)), confirm_size_(std::move(confirm_size)) {}

  void write(std::string_view bytes) override {
    size_ += std::ssize(bytes);
    if (held_.size() + bytes.size() > kUploadBytes) send_held();
    bytes.size() > kUploadBytes ? append_(bytes) : held_.append(bytes);
  }
  void close() override {
    send_held();
    held_ = {};
    if (size_ > 0) confirm_size_(size_);
  }
  int64_t size() const override { return size_; }

 private:
  void send_held() {
    if (held_.size() > 0) append_(held_.view());
    held_.clear();
  }

  Append append_;
  std::function<void(int64_t)> confirm_size_;
  ByteBuffer held_;
  int64_t size_ = 0;
};

/// No request is repeated: a connection that fails throws a Setback, after which the job starts over.
class RemoteFiles final : public Files, public std::enable_shared_from_this<RemoteFiles> {
 public:
  RemoteFiles(std::string root, Server server, int connections, const Properties& properties)
      : root_(std::move(root)),
        is_sftp_(server.protocol == Protocol::kSftp),
        client_(std::move(server), connections),
        terms_{.duration = lease_duration(properties), .touch = [this](const std::string& path) { touch(path); }} {}

  std::string root() const override { return root_; }

  std::string home() override {
    const std::string home = perform("reach", {.path = "/"}).home;
    return home.starts_with('/') ? home : "/";
  }

  std::optional<FileInfo> stat(const std::string& path) override {
    // SFTP answers about a folder as about a file, and only a listing tells them apart.
    const Request as_folder{.path = child_of(path, ""),
                            .receive = is_sftp_ ? [](std::string_view) {} : decltype(Request::receive)()};
    if (try_to(as_folder)) return FileInfo{.name = name_of(path), .is_directory = true};
    return stat_file(path);
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<FileInfo> entries;
    for (Listed& listed : listing(directory)) {
      const std::string path = child_of(directory, listed.info.name);
      std::optional<FileInfo> exact = listed.is_link ? stat(path) : std::nullopt;
      if (!listed.is_link && !listed.info.is_directory) exact = stat_file(path);
      // Without an answer it is a folder, or has just gone, or may not be read, which opening it will show.
      entries.push_back(exact.value_or(listed.info));
      entries.back().mode = listed.info.mode;
    }
    std::ranges::sort(entries, {}, &FileInfo::name);
    return entries;
  }

  std::unique_ptr<InputFile> open(const std::string& path) override {
    const FileInfo file = info_of(path, perform("read", {.path = path}));
    return read_ahead({.shown_path = shown(path),
                       .size = file.size,
                       .version = file.version,
                       .read = [self = shared_from_this(), path, file](int64_t offset, std::span<char> to) {
                         self->read(path, file, offset, to);
                       }});
  }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    refuse_existing(path);
    touch(path);
    const auto self = shared_from_this();
    const auto append = [self, path](std::string_view bytes) {
      self->perform("write", {.path = path, .upload = bytes, .appends = true});
    };
    return std::make_unique<Upload>(append, [self, path](int64_t sent) {
      if (const int64_t stored = self->stat_file(path).value_or(FileInfo()).size; stored != sent)
        fail(Setback::kLost, "Cannot write '{}': the server has {} bytes of it where {} were sent.", self->shown(path),
             stored, sent);
    });
  }

  void make_directory(const std::string& path) override {
    try {
      client_.perform(command(is_sftp_ ? "mkdir" : "MKD", path));
    } catch (const Refusal& refusal) {
      if (!is_directory(path)) throw Denied(cannot("create", path, refusal));
    }
  }

  void rename(const std::string& from, const std::string& to) override {
    refuse_existing(to);
    Request request = command(is_sftp_ ? "rename " + quoted(from) : "RNTO", to);
    if (!is_sftp_) request.commands.insert(request.commands.begin(), "RNFR " + from);
    try {
      perform("move", from, request);
    } catch (const Setback&) {
      // Only the answer may have been lost. A rename can be the commit, which must not be reported as failed.
      if (stat(from) || !stat(to)) throw;
    }
  }

  std::optional<Access> access(const std::string& path) override {
    const std::optional<Listed> listed = entry_of(path);
    if (!listed || listed->group.empty() || listed->is_link) return std::nullopt;
    return Access{.mode = listed->info.mode, .group = listed->group};
  }

  void grant(const std::string& path, const Access& wanted) override {
    const bool keeps_group = wanted.group.empty() || wanted.group == access(path).value_or(Access()).group;
    const int mode = keeps_group ? wanted.mode : without_group_rights(wanted.mode);
    // Many FTP servers take only three digits, or no such command.
    try_to(command(is_sftp_ ? fmt::format("chmod {:o}", mode) : fmt::format("SITE CHMOD {:03o}", mode & 0777), path));
  }

  void remove_all(const std::string& path) override {
    // This also removes a link, and not what it leads to.
    if (try_to(command(is_sftp_ ? "rm" : "DELE", path)) || !stat(path)) return;
    for (const Listed& listed : listing(path)) remove_all(child_of(path, listed.info.name));
    perform("remove", path, command(is_sftp_ ? "rmdir" : "RMD", path));
  }

  void remove_if_empty(const std::string& directory) override {
    try {
      // Some servers remove a folder with all that is in it.
      if (listing(directory).empty()) client_.perform(command(is_sftp_ ? "rmdir" : "RMD", directory));
    } catch (const Error& error) {
      log::debug(error.what());
    }
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return try_lease(*this, path, terms_); }

 private:
  static std::string quoted(const std::string& path) {
    return '"' + replace_all(replace_all(path, "\\", "\\\\"), "\"", "\\\"") + '"';
  }

  Request command(std::string_view verb, const std::string& path) const {
    return {.path = "/", .commands = {fmt::format("{} {}", verb, is_sftp_ ? quoted(path) : path)}};
  }

  std::string cannot(std::string_view action, const std::string& path, const Refusal& refusal) const {
    return fmt::format("Cannot {} '{}': {}", action, shown(path), refusal.what());
  }

  /// A refusal throws "Cannot ACTION 'PATH'".
  Reply perform(std::string_view action, const std::string& path, const Request& request) {
    try {
      return client_.perform(request);
    } catch (const Refusal& refusal) {
      throw Error(ErrorKind::kUsage, cannot(action, path, refusal));
    }
  }

  Reply perform(std::string_view action, const Request& request) { return perform(action, request.path, request); }

  /// Nothing if it is refused.
  std::optional<Reply> try_to(const Request& request) {
    try {
      return client_.perform(request);
    } catch (const Refusal&) {
      return std::nullopt;
    }
  }

  void touch(const std::string& path) { perform("create", {.path = path, .upload = ""}); }

  FileInfo info_of(const std::string& path, const Reply& reply) const {
    if (!reply.modified)
      fail(ErrorKind::kUsage, "Cannot read '{}': the server does not tell its size and time.", shown(path));
    const int64_t size = reply.size.value_or(0);
    return {.name = name_of(path),
            .size = size,
            .modified = *reply.modified * 1000,
            .version = fmt::format("{} {}", size, *reply.modified)};
  }

  std::optional<FileInfo> stat_file(const std::string& path) {
    const std::optional<Reply> reply = try_to({.path = path});
    // libcurl does not always fail when the server refuses both SIZE and MDTM.
    return reply && (reply->modified || reply->size) ? std::optional(info_of(path, *reply)) : std::nullopt;
  }

  std::vector<Listed> listing(const std::string& directory) {
    std::string text;
    const auto receive = [&](std::string_view more) { text += more; };
    perform("list", directory,
            {.path = child_of(directory, ""), .lister = is_sftp_ ? "" : "LIST -a", .receive = receive});
    std::vector<Listed> entries;
    for (const std::string& line : split(text, '\n')) {
      if (std::optional<Listed> listed = parse_listed(line)) entries.push_back(std::move(*listed));
    }
    return entries;
  }

  std::optional<Listed> entry_of(const std::string& path) {
    if (!is_directory(parent_of(path))) return std::nullopt;
    for (Listed& listed : listing(parent_of(path))) {
      if (listed.info.name == name_of(path)) return listed;
    }
    return std::nullopt;
  }

  void read(const std::string& path, const FileInfo& file, int64_t offset, std::span<char> to) {
    size_t received = 0;
    const auto receive = [&](std::string_view bytes) {
      received += bytes.copy(to.subspan(received).data(), to.size() - received);
    };
    // A range that is given up before its end costs FTP its connection.
    const bool is_whole = std::ssize(to) == file.size;
    const auto range = is_whole ? std::nullopt : std::optional(std::pair(offset, std::ssize(to)));
    perform("read", {.path = path, .receive = receive, .range = range});
    // Each request opens the path anew, and must not join the bytes of two files.
    if (received < to.size() || stat_file(path).value_or(FileInfo()).version != file.version)
      fail_as_changed(shown(path));
  }

  std::string root_;
  bool is_sftp_;
  Client client_;
  LeaseTerms terms_;
};

}  // namespace

std::string without_password(const std::string& authority) {
  const size_t at = authority.rfind('@');
  return at == std::string::npos ? authority
                                 : authority.substr(0, std::min(authority.find(':'), at)) + authority.substr(at);
}

std::shared_ptr<Files> open_files(const std::string& scheme, const std::string& authority,
                                  const StoreSettings& settings) {
  const std::string limit = scheme == "sftp" ? "fs.sftp.connection.max" : "ladle.ftp.connection.max";
  const auto connections = std::clamp<int64_t>(settings.properties.integer(limit).value_or(kUsualConnections), 1, 1000);
  return std::make_shared<RemoteFiles>(scheme + "://" + without_password(authority),
                                       server_of(scheme, authority, settings), connections, settings.properties);
}

}  // namespace ladle::ftp
