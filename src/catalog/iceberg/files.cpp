#include "catalog/iceberg/files.h"

#include <array>
#include <ranges>

#include "core/error.h"
#include "core/log.h"
#include "core/random_name.h"
#include "storage/locator/locate.h"
#include "storage/object_store.h"
#include "storage/side_by_side.h"

namespace ladle::iceberg {
namespace {

struct StoreSetting {
  std::string_view iceberg;
  std::string_view hadoop;
  bool is_key = false;
};

constexpr auto kStoreSettings = std::to_array<StoreSetting>({{"s3.endpoint", "fs.s3a.endpoint"},
                                                             {"s3.path-style-access", "fs.s3a.path.style.access"},
                                                             {"client.region", "fs.s3a.endpoint.region"},
                                                             {"s3.region", "fs.s3a.endpoint.region"},
                                                             {"s3.sse.key", "fs.s3a.encryption.key"},
                                                             {"s3.access-key-id", "fs.s3a.access.key", true},
                                                             {"s3.secret-access-key", "fs.s3a.secret.key", true},
                                                             {"s3.session-token", "fs.s3a.session.token", true}});

std::string folder_of(const Table& table, std::string_view property, std::string_view usual) {
  std::string folder = table.properties.get(property).value_or(fmt::format("{}/{}", table.location, usual));
  return folder.erase(folder.find_last_not_of('/') + 1);
}

}  // namespace

bool has_own_keys(const Properties& properties) {
  if (find_secret("fs.s3a.access.key", properties)) return true;
  return std::ranges::any_of(properties.entries() | std::views::keys, [](const std::string& name) {
    return name.starts_with("fs.s3a.") && (name.ends_with(".access.key") || name.ends_with(".assumed.role.arn"));
  });
}

Warehouse::Warehouse(const Table& table, Properties properties)
    : properties_(std::move(properties)),
      data_folder_(folder_of(table, "write.data.path", "data")),
      metadata_folder_(folder_of(table, "write.metadata.path", "metadata")) {
  const std::string bucket = split(table.location + "///", '/')[2];
  const bool own_keys =
      has_own_keys(properties_) || find_secret("fs.s3a.bucket." + bucket + ".access.key", properties_);
  if (const std::string kind = table.storage.get("s3.sse.type").value_or("none"); kind != "none") {
    const Properties::Entries known{{"s3", "AES256"}, {"kms", "SSE-KMS"}, {"dsse-kms", "DSSE-KMS"}};
    properties_.set("fs.s3a.encryption.algorithm", known.contains(kind) ? known.at(kind) : "s3.sse.type=" + kind);
  }
  for (const auto& [name, value] : table.storage.entries()) {
    if (name.starts_with("adls.sas-token.")) properties_.set("fs.azure.sas.fixed.token", value);
    if (name == "gcs.oauth2.token" || (name == "s3.remote-signing-enabled" && value == "true"))
      log::note(fmt::format("The catalog offers {}, which Ladle cannot use. The site's own login to the store is used.",
                            name));
  }
  for (const StoreSetting& setting : kStoreSettings) {
    const auto value = table.storage.get(setting.iceberg);
    if (value && (setting.is_key ? !own_keys : !properties_.get(setting.hadoop)))
      properties_.set(setting.hadoop, *value);
  }
}

Location Warehouse::locate(const std::string& uri) const { return ladle::locate(uri, properties_); }

void Warehouse::remove(const std::string& uri) const {
  const Location file = locate(uri);
  file.files->remove_all(file.path);
}

NewFiles::NewFiles(const Warehouse& warehouse) : warehouse_(warehouse), stem_(random_token()) {}

NewFiles::~NewFiles() {
  if (kept_) return;
  try {
    side_by_side(list_.uris, [&](const std::string& uri) { warehouse_.remove(uri); });
    for (const Location& folder : std::views::reverse(list_.made)) folder.files->remove_if_empty(folder.path);
  } catch (const std::exception& error) {
    log::warning(fmt::format("{} So files remain which are in no snapshot, such as {}.", error.what(),
                             list_.uris.empty() ? "" : list_.uris.front()));
  }
}

void NewFiles::make_folder(const Location& folder) {
  if (folder.files->objects() != nullptr || folder.path == "/" || folder.files->stat(folder.path)) return;
  make_folder(folder.parent());
  folder.files->make_directory(folder.path);
  list_.made.push_back(folder);
}

NewFiles::File NewFiles::create(const std::string& folder, std::string_view prefix, std::string_view extension) {
  std::unique_lock lock(mutex_);
  if (list_.folders.insert(folder).second) make_folder(warehouse_.locate(folder));
  const std::string uri = fmt::format("{}/{}{}-{:05}{}", folder, prefix, stem_, list_.uris.size(), extension);
  list_.uris.push_back(uri);
  lock.unlock();
  const Location file = warehouse_.locate(uri);
  // Asking a store whether the name is free would cost two requests for each file.
  ObjectStore* store = file.files->objects();
  return {.uri = uri, .output = store != nullptr ? store->write(file.path) : file.files->create(file.path)};
}

void NewFiles::adopt(const List& others) {
  const std::scoped_lock lock(mutex_);
  list_.uris.append_range(others.uris);
  list_.folders.insert_range(others.folders);
  list_.made.append_range(others.made);
}

void NewFiles::sync() {
  const std::scoped_lock lock(mutex_);
  for (const std::string& uri : list_.folders) {
    const Location folder = warehouse_.locate(uri);
    folder.files->sync_directory(folder.path);
  }
  for (const Location& folder : list_.made) folder.files->sync_directory(parent_of(folder.path));
}

}  // namespace ladle::iceberg
