#include "storage/hdfs/webhdfs.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/clock.h"
#include "core/log.h"
#include "storage/hadoop_config.h"
#include "storage/hdfs/session.h"
#include "storage/hdfs/upload.h"
#include "storage/lease.h"
#include "storage/read_ahead.h"

namespace ladle::hdfs {
namespace {

using nlohmann::json;

struct Status {
  Status(const json& status, std::string name)
      : info{.name = std::move(name),
             .is_directory = status.at("type") == "DIRECTORY",
             .size = status.at("length").get<int64_t>(),
             .modified = status.at("modificationTime").get<int64_t>()},
        identity(status.value("fileId", int64_t{0})),
        access{.mode = parse_integer<int>(status.value("permission", ""), 8).value_or(0) & 07777,
               .owner = status.value("owner", ""),
               .group = status.value("group", "")},
        has_acl(status.value("aclBit", false)) {
    if (identity == 0) identity = info.modified;
    if (!info.is_directory) info.version = fmt::format("{} {} {}", identity, info.size, info.modified);
    info.mode = access.mode;
  }

  FileInfo info;
  /// Stays the same through a rename. Older gateways give no file id.
  int64_t identity;
  /// Without its ACL.
  Access access;
  bool has_acl;
};

/// An upload makes its file anew at each attempt, so the label has to come last.
class LabelledUpload final : public OutputFile {
 public:
  LabelledUpload(std::unique_ptr<OutputFile> upload, std::function<void(const std::string&)> attach)
      : upload_(std::move(upload)), attach_(std::move(attach)) {}

  void write(std::string_view bytes) override { upload_->write(bytes); }
  void close() override {
    upload_->close();
    if (!label_.empty()) attach_(label_);
  }
  int64_t size() const override { return upload_->size(); }
  void set_label(const std::string& label) override { label_ = label; }

 private:
  std::unique_ptr<OutputFile> upload_;
  std::function<void(const std::string&)> attach_;
  std::string label_;
};

// WebHDFS applies no umask. The bits before masking are for directories with a default ACL, which overrides it.
std::string permission_parameters(int wanted, const Properties& properties) {
  const int masked = wanted & ~umask_of(properties);
  return fmt::format("&permission={:o}&unmaskedpermission={:o}", masked,
                     properties.flag("ladle.hdfs.inherit-acl", true) ? wanted : masked);
}

std::string creation_parameters(const Properties& properties) {
  std::string parameters = permission_parameters(0666, properties) + "&createparent=false";
  if (const auto copies = hadoop_size(properties, "dfs.replication"))
    parameters += fmt::format("&replication={}", *copies);
  const auto block =
      hadoop_size(properties, "dfs.block.size").or_else([&] { return hadoop_size(properties, "dfs.blocksize"); });
  if (block) parameters += fmt::format("&blocksize={}", *block);
  return parameters;
}

class Files final : public WebHdfs, public std::enable_shared_from_this<Files> {
 public:
  Files(const std::string& scheme, const std::string& authority, const Properties& properties)
      : session_(std::make_shared<Session>(scheme, authority, properties)),
        create_("CREATE" + creation_parameters(properties)),
        make_directory_("MKDIRS" + permission_parameters(0777, properties)),
        has_trash_(std::strtod(hadoop_value(properties, "fs.trash.interval").value_or("0").c_str(), nullptr) > 0),
        terms_{.duration = lease_duration(properties), .touch = [this](const std::string& path) {
                 retry([&] { session_->transfer({"PUT", create_ + "&overwrite=true", path, "create"}); });
               }} {}

  std::string root() const override { return session_->root(); }

  void log_out() noexcept override { session_->log_out(); }

  std::string home() override {
    return ask({"GET", "GETHOMEDIRECTORY", "/", "reach"},
               [](const json& reply) { return reply.at("Path").get<std::string>(); });
  }

  std::optional<FileInfo> stat(const std::string& path) override {
    return status(path).transform([](const Status& found) { return found.info; });
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    const Call call{"GET", "LISTSTATUS", directory, "list"};
    return ask(call, [&](const json& reply) {
      std::vector<FileInfo> entries;
      for (const json& entry : reply.at("FileStatuses").at("FileStatus")) {
        entries.push_back(Status(entry, entry.at("pathSuffix").get<std::string>()).info);
        if (entries.back().name.empty()) session_->fail_to(call, ErrorKind::kUsage, "it is not a directory.");
      }
      std::ranges::sort(entries, {}, &FileInfo::name);
      return entries;
    });
  }

  std::unique_ptr<InputFile> open(const std::string& path) override {
    const std::optional<Status> found = status(path);
    if (!found || found->info.is_directory)
      fail(ErrorKind::kUsage, "Cannot read '{}': {}.", shown(path), found ? "it is a directory" : "it does not exist");
    const auto self = shared_from_this();
    return read_ahead({.shown_path = shown(path),
                       .size = found->info.size,
                       .version = found->info.version,
                       .read = [self, path, version = found->info.version](
                                   int64_t offset, std::span<char> to) { self->read(path, version, offset, to); },
                       .label = [self, path] { return self->label_of(path); }});
  }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    const Call call{"PUT", create_, path, "create"};
    bool repeated = false;
    retry([&] {
      // An attempt whose answer was lost may have made the file.
      if (std::exchange(repeated, true) &&
          stat(path).transform([](const FileInfo& file) { return !file.is_directory && file.size == 0; }) == true)
        return;
      session_->transfer({call.method, call.operation + "&overwrite=false", path, call.action});
    });
    const auto self = shared_from_this();
    return std::make_unique<LabelledUpload>(
        upload_to(session_, call, [self, path] { return self->stat(path).value_or(FileInfo{}).size; }),
        [self, path](const std::string& label) {
          const std::string value = http::percent_encode("\"" + label + "\"");
          self->try_to({"PUT", "SETXATTR&xattr.name=user.ladle&flag=CREATE&xattr.value=" + value, path, "label"});
        });
  }

  void make_directory(const std::string& path) override {
    const Call call{"PUT", make_directory_, path, "create"};
    if (!ask(call, succeeded)) session_->fail_to(call, ErrorKind::kUsage, "HDFS refused.");
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::optional<Status> moved = status(from);
    if (!moved) fail(ErrorKind::kUsage, "Cannot move '{}': it does not exist.", shown(from));
    const auto holds_it = [&](const std::string& path) {
      return status(path).transform([](const Status& found) { return found.identity; }) == moved->identity;
    };
    bool repeated = false;
    retry([&] {
      if (std::exchange(repeated, true) && holds_it(to)) return;
      refuse_existing(to);
      // Given an option, HDFS refuses a name that exists and answers with nothing. HttpFS ignores the option, answers
      // true or false, and moves into a directory that has appeared since we looked.
      if (session_->ask(move(from, to)).is_null() || holds_it(to)) return;
      if (const std::string inside = child_of(to, name_of(from)); holds_it(inside)) session_->ask(move(inside, from));
      fail(ErrorKind::kUsage, "Cannot move '{}' to '{}': HDFS refused.", shown(from), shown(to));
    });
  }

  std::optional<Access> access(const std::string& path) override {
    std::optional<Status> found = status(path);
    if (found && found->has_acl) {
      found->access.acl = ask({"GET", "GETACLSTATUS", path, "reach"}, [](const json& reply) {
        return reply.at("AclStatus").at("entries").get<std::vector<std::string>>();
      });
    }
    return found.transform([](const Status& file) { return file.access; });
  }

  void grant(const std::string& path, const Access& wanted) override {
    const Access own = access(path).value_or(Access{});
    const auto set = [&](std::string_view what, const std::string& name, const std::string& now) {
      return name.empty() || name == now ||
             try_to({"PUT", fmt::format("SETOWNER&{}={}", what, http::percent_encode(name)), path, "change"});
    };
    const int mode = set("group", wanted.group, own.group) ? wanted.mode : without_group_rights(wanted.mode);
    const auto change = [&](const std::string& operation) {
      retry([&] { session_->ask({"PUT", operation, path, "set the access to"}); });
    };
    if (wanted.acl.empty() && !own.acl.empty()) change("REMOVEACL");
    if (!wanted.acl.empty() && wanted.acl != own.acl) {
      // HDFS lists no entry that the mode stands for, but wants them all. The mode then puts them right.
      const bool has_group =
          std::ranges::any_of(wanted.acl, [](const std::string& e) { return e.starts_with("group::"); });
      change("SETACL&aclspec=" +
             http::percent_encode(
                 fmt::format("user::rwx,{}other::---,{}", has_group ? "" : "group::---,", join(wanted.acl, ","))));
    }
    if (mode != own.mode || wanted.acl != own.acl) change(fmt::format("SETPERMISSION&permission={:o}", mode & 01777));
    set("owner", wanted.owner, own.owner);
  }

  void move_to_trash(const std::string& path, const std::string& had) override {
    using Pointer = json::json_pointer;
    // Hadoop before 2.9 answers neither question.
    const json defaults = try_to({"GET", "GETSERVERDEFAULTS", "/", "reach"}).value_or(json::object());
    if (!has_trash_ && defaults.value(Pointer("/FsServerDefaults/trashInterval"), 0.0) <= 0) return;
    const std::optional<json> root = try_to({"GET", "GETTRASHROOT", had, "reach"});
    std::string place = (root ? root->value("Path", "") : home() + "/.Trash") + "/Current" + had;
    const Call make_parents{"PUT", "MKDIRS&permission=700", parent_of(place), "create"};
    ask(make_parents, succeeded);
    // As Hadoop names a second deletion of the same path.
    if (stat(place)) place += std::to_string(now_millis());
    rename(path, place);
  }

  void remove_all(const std::string& path) override {
    const Call call{"DELETE", "DELETE&recursive=true", path, "remove"};
    if (!ask(call, succeeded) && status(path)) session_->fail_to(call, ErrorKind::kUsage, "HDFS refused.");
  }

  void remove_if_empty(const std::string& directory) override {
    try {
      // Asking first keeps an exception out of the NameNode's log.
      const json summary =
          session_->ask({"GET", "GETFILESTATUS", directory, "reach"}).value("FileStatus", json::object());
      if (summary.value("type", "") == "DIRECTORY" && summary.value("childrenNum", 0) <= 0)
        session_->ask({"DELETE", "DELETE&recursive=false", directory, "remove"});
    } catch (const Error& error) {
      log::debug(error.what());
    }
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return try_lease(*this, path, terms_); }

 private:
  static bool succeeded(const json& reply) { return reply.at("boolean").get<bool>(); }

  static Call move(const std::string& from, const std::string& to) {
    return {"PUT", "RENAME&renameoptions=NONE&destination=" + http::percent_encode(to, "/"), from, "move"};
  }

  void retry(const std::function<void()>& attempt) { session_->patience().retry(attempt); }

  /// For a call that is safe to repeat.
  template <class Interpret>
  std::invoke_result_t<Interpret, const json&> ask(const Call& call, Interpret interpret) {
    const json reply = session_->patience().retry([&] { return session_->ask(call); });
    try {
      return interpret(reply);
    } catch (const json::exception&) {
      session_->fail_to(call, ErrorKind::kUsage, "the server does not answer as WebHDFS does.");
    }
  }

  /// For what a cluster may have turned off, or not allow this user. Nothing if it is refused.
  std::optional<json> try_to(const Call& call) {
    try {
      return session_->patience().retry([&] { return session_->ask(call); });
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kTransient) throw;
      log::debug(error.what());
      return std::nullopt;
    }
  }

  // Asking for the one name would put an exception in the NameNode's log for each file that lacks it.
  std::string label_of(const std::string& path) {
    const json reply = try_to({"GET", "GETXATTRS&encoding=text", path, "reach"}).value_or(json::object());
    for (const json& attribute : reply.value("XAttrs", json::array())) {
      if (attribute.value("name", "") == "user.ladle") return replace_all(attribute.value("value", ""), "\"", "");
    }
    return {};
  }

  std::optional<Status> status(const std::string& path) {
    try {
      return ask({"GET", "GETFILESTATUS", path, "reach"},
                 [&](const json& reply) { return Status(reply.at("FileStatus"), name_of(path)); });
    } catch (const Refusal& refusal) {
      if (refusal.exception() != "FileNotFoundException") throw;
      return std::nullopt;
    }
  }

  void read(const std::string& path, const std::string& version, int64_t offset, std::span<char> to) {
    const Call call{"GET", fmt::format("OPEN&offset={}&length={}", offset, to.size()), path, "read"};
    // Each request opens the path anew, and must not join the bytes of two files.
    const auto has_changed = [&] { return stat(path).value_or(FileInfo{}).version != version; };
    const bool is_whole = session_->patience().retry([&] {
      try {
        if (session_->transfer(call, to) < to.size())
          session_->fail_to(call, ErrorKind::kTransient, "the DataNode sent too little.");
      } catch (const Error&) {
        if (!has_changed()) throw;
        return false;
      }
      return !has_changed();
    });
    if (!is_whole) fail_as_changed(shown(path));
  }

  std::shared_ptr<Session> session_;
  std::string create_;
  std::string make_directory_;
  bool has_trash_;
  LeaseTerms terms_;
};

}  // namespace

std::shared_ptr<WebHdfs> open_webhdfs(const std::string& scheme, const std::string& authority,
                                      const Properties& properties) {
  return std::make_shared<Files>(scheme, authority, properties);
}

int umask_of(const Properties& properties) {
  const std::string text = hadoop_value(properties, "fs.permissions.umask-mode").value_or("022");
  if (const auto octal = parse_integer<int>(text, 8); octal && *octal >= 0 && *octal <= 0777) return *octal;
  int allowed = 0;
  for (const std::string& clause : split(text, ',')) {
    const size_t equals = clause.find_first_not_of("ugoa");
    if (equals == std::string::npos || clause[equals] != '=' ||
        clause.find_first_not_of("rwx", equals + 1) != std::string::npos)
      fail(ErrorKind::kUsage, "fs.permissions.umask-mode must be like 022 or u=rwx,g=rx,o=, not '{}'.", text);
    int rights = 0;
    for (const char right : clause.substr(equals + 1)) rights |= 1 << std::string_view("xwr").find(right);
    for (const char who : equals == 0 ? "a" : clause.substr(0, equals))
      allowed |= who == 'a' ? rights * 0111 : rights << (3 * std::string_view("ogu").find(who));
  }
  return 0777 & ~allowed;
}

}  // namespace ladle::hdfs
