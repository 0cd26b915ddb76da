#include "storage/arrow/cloud_stores.h"

#include <arrow/filesystem/azurefs.h>
#include <arrow/filesystem/gcsfs.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/error.h"
#include "core/log.h"
#include "storage/arrow/files.h"
#include "storage/hadoop_config.h"
#include "storage/local.h"
#include "storage/patience.h"

namespace ladle {
namespace {

class ArrowStore final : public ObjectStore {
 public:
  explicit ArrowStore(ArrowFiles files) : files_(std::move(files)) {}

  std::string root() const override { return files_.root(); }
  std::optional<FileInfo> stat(const std::string& path) override { return files_.stat(path); }

  std::vector<FileInfo> children(const std::string& directory) override {
    // Arrow's shallow listing of Google's store leaves out the directories that have no marker.
    std::map<std::string, FileInfo> entries;
    for (FileInfo& entry : files_.list(directory, !is_azure())) {
      if (const size_t slash = entry.name.find('/'); slash != std::string::npos)
        entry = {.name = entry.name.substr(0, slash), .is_directory = true};
      entries.emplace(entry.name, entry);
    }
    return {std::from_range, std::views::values(entries)};
  }

  std::vector<std::string> descendants(const std::string& directory) override {
    std::vector<std::string> names;
    for (FileInfo& entry : files_.list(directory, true)) {
      if (!entry.is_directory) names.push_back(std::move(entry.name));
    }
    return names;
  }

  std::unique_ptr<InputFile> open(const std::string& path) override { return files_.open(path); }
  std::unique_ptr<OutputFile> write(const std::string& path) override { return files_.write(path); }
  void remove(const std::string& path) override { files_.remove(path); }

  // Azure has real directories, and Arrow leaves markers where there are none.
  void prune(const std::string& directory) override {
    try {
      if (stat(directory).value_or(FileInfo{}).is_directory && descendants(directory).empty()) files_.remove(directory);
    } catch (const Error& error) {
      log::debug(error.what());
    }
  }

  std::unique_ptr<OutputFile> stage(const std::string& path, const std::string& /*destination*/) override {
    return write(path);
  }
  void stage_copy(const std::string& original, const std::string& path, const std::string& /*destination*/) override {
    copy(original, path);
  }
  void promote(const std::string& path, const std::string& destination) override { copy(path, destination); }

 private:
  bool is_azure() const { return !root().starts_with("gs://"); }

  void copy(const std::string& from, const std::string& to) {
    // Arrow copies a blob only to a directory that exists.
    if (is_azure()) files_.make_directory(parent_of(to));
    files_.copy(from, to);
  }

  ArrowFiles files_;
};

template <class FileSystem, class Options>
std::unique_ptr<ObjectStore> open_store(const Options& options, const std::string& root, const std::string& bucket) {
  auto files = FileSystem::Make(options);
  check_storage(files.status(), "reach", root);
  return std::make_unique<ArrowStore>(ArrowFiles(*std::move(files), root, bucket));
}

// Of SCHEME://ADDRESS/.
std::pair<std::string, std::string> scheme_and_address(const std::string& url) {
  const size_t mark = url.find("://");
  if (mark == std::string::npos) fail(ErrorKind::kUsage, "The endpoint '{}' must start with https:// or http://.", url);
  return {url.substr(0, mark), url.substr(mark + 3, url.find_last_not_of('/') - mark - 2)};
}

}  // namespace

std::unique_ptr<ObjectStore> open_google_store(const std::string& bucket, const StoreSettings& settings) {
  const Properties& properties = settings.properties;
  const auto key_file = hadoop_value(properties, "fs.gs.auth.service.account.json.keyfile").or_else([&] {
    return hadoop_value(properties, "google.cloud.auth.service.account.json.keyfile");
  });
  using arrow::fs::GcsOptions;
  GcsOptions options;
  if (hadoop_value(properties, "fs.gs.auth.type") == "UNAUTHENTICATED") {
    options = GcsOptions::Anonymous();
  } else {
    options = key_file ? GcsOptions::FromServiceAccountCredentials(read_local_file(*key_file)) : GcsOptions::Defaults();
  }
  if (const auto url = hadoop_value(properties, "fs.gs.storage.root.url"))
    std::tie(options.scheme, options.endpoint_override) = scheme_and_address(*url);
  options.project_id = hadoop_value(properties, "fs.gs.project.id");
  options.retry_limit_seconds = std::max<double>(1, static_cast<double>(Patience(properties).limit().count()));
  return open_store<arrow::fs::GcsFileSystem>(options, "gs://" + bucket, bucket);
}

std::unique_ptr<ObjectStore> open_azure_store(const std::string& scheme, const std::string& authority,
                                              const StoreSettings& settings) {
  const std::string root = scheme + "://" + authority;
  const size_t at = authority.find('@');
  const size_t dot = authority.find('.', at);
  if (dot == std::string::npos)
    fail(ErrorKind::kUsage, "'{}' must be of the form {}://CONTAINER@ACCOUNT.dfs.core.windows.net.", root, scheme);
  const std::string host = authority.substr(at + 1);
  // fs.azure.KEY.HOST comes before fs.azure.KEY.
  const auto secret = [&](const std::string& key) {
    return settings.secret(fmt::format("fs.azure.{}.{}", key, host)).or_else([&] {
      return settings.secret("fs.azure." + key);
    });
  };
  const auto text = [&](const std::string& key) {
    return hadoop_value(settings.properties, fmt::format("fs.azure.{}.{}", key, host)).or_else([&] {
      return hadoop_value(settings.properties, "fs.azure." + key);
    });
  };

  arrow::fs::AzureOptions options;
  options.account_name = authority.substr(at + 1, dot - at - 1);
  options.dfs_storage_authority = replace_all(authority.substr(dot), ".blob.", ".dfs.");
  options.blob_storage_authority = replace_all(authority.substr(dot), ".dfs.", ".blob.");
  // In the background, writes would pile up in memory behind a slow network.
  options.background_writes = false;
  if (const auto url = text("abfs.endpoint")) {
    std::tie(options.blob_storage_scheme, options.blob_storage_authority) = scheme_and_address(*url);
    std::tie(options.dfs_storage_scheme, options.dfs_storage_authority) = scheme_and_address(*url);
  }

  arrow::Status login;
  if (const auto key = secret("account.key")) {
    login = options.ConfigureAccountKeyCredential(key->reveal());
  } else if (const auto token = secret("sas.fixed.token")) {
    login = options.ConfigureSASCredential((token->reveal().starts_with('?') ? "" : "?") + token->reveal());
  } else if (const auto password = secret("account.oauth2.client.secret")) {
    // https://login.microsoftonline.com/TENANT/oauth2/token
    std::vector<std::string> endpoint = split(text("account.oauth2.client.endpoint").value_or(""), '/');
    endpoint.resize(4);
    login = options.ConfigureClientSecretCredential(endpoint.back(), text("account.oauth2.client.id").value_or(""),
                                                    password->reveal());
  }
  check_storage(login, "log in to", root);
  return open_store<arrow::fs::AzureFileSystem>(options, root, authority.substr(0, at));
}

}  // namespace ladle
