#include "storage/arrow/libhdfs.h"

#include <arrow/filesystem/hdfs.h>

#include "core/error.h"
#include "storage/hadoop_config.h"
#include "storage/lease.h"

namespace ladle {
namespace {

/// Arrow replaces files and makes parents where we must refuse, so each change looks first.
class Tree final : public FileSystem {
 public:
  Tree(ArrowFiles files, const Properties& properties)
      : files_(std::move(files)),
        terms_{.duration = lease_duration(properties), .touch = [this](const std::string& path) {
                 require_parent(path);
                 files_.write(path)->close();
               }} {}

  std::string root() const override { return files_.root(); }
  std::optional<FileInfo> stat(const std::string& path) override { return files_.stat(path); }

  std::vector<FileInfo> list(const std::string& directory) override {
    if (!is_directory(directory)) fail(ErrorKind::kUsage, "Cannot list '{}': it is no directory.", shown(directory));
    return files_.list(directory, false);
  }

  std::unique_ptr<InputFile> open(const std::string& path) override { return files_.open(path); }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    require_free(path);
    return files_.write(path);
  }

  void make_directory(const std::string& path) override { files_.make_directory(path); }

  void rename(const std::string& from, const std::string& to) override {
    require_free(to);
    files_.move(from, to);
  }

  void remove_all(const std::string& path) override { files_.remove(path); }

  // Arrow removes only whole trees, which could take with it what another run has just put there.
  void remove_if_empty(const std::string& directory) override {
    if (is_hidden(name_of(directory)) && is_directory(directory) && list(directory).empty()) files_.remove(directory);
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return try_lease(*this, path, terms_); }

 private:
  void require_parent(const std::string& path) {
    if (!is_directory(parent_of(path)))
      fail(ErrorKind::kUsage, "Cannot create '{}': its directory does not exist.", shown(path));
  }

  void require_free(const std::string& path) {
    require_parent(path);
    refuse_existing(path);
  }

  ArrowFiles files_;
  LeaseTerms terms_;
};

}  // namespace

std::shared_ptr<FileSystem> as_file_system(ArrowFiles files, const Properties& properties) {
  return std::make_shared<Tree>(std::move(files), properties);
}

std::shared_ptr<FileSystem> open_libhdfs(const std::string& authority, const Properties& properties) {
  const std::string root = "hdfs://" + authority;
  arrow::fs::HdfsOptions options;
  // With no port of its own, libhdfs takes the host as a whole URI, and so finds a nameservice too.
  options.ConfigureEndPoint(root, 0);
  options.ConfigureReplication(0);  // That of dfs.replication.
  for (const auto& [name, value] : properties.entries()) {
    if (name.starts_with("dfs.") || name.starts_with("fs.")) options.ConfigureExtraConf(name, value);
  }
  auto files = arrow::fs::HadoopFileSystem::Make(options);
  if (!files.ok()) {
    fail(ErrorKind::kUsage,
         "Cannot reach {} through libhdfs: {}. It needs JAVA_HOME, HADOOP_HOME or ARROW_LIBHDFS_DIR, and "
         "CLASSPATH=$(hadoop classpath --glob).",
         root, replace_all(files.status().message(), "\n", " "));
  }
  return as_file_system(ArrowFiles(*std::move(files), root, ""), properties);
}

}  // namespace ladle
