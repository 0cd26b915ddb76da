#include "catalog/hive/access.h"
#include "catalog/iceberg/registry.h"
#include "core/log.h"
#include "core/scoped.h"

namespace ladle::iceberg {
namespace {

class HiveRegistry final : public Registry {
 public:
  HiveRegistry(const Properties& properties, std::stop_token stop)
      : access_({}, properties),
        locks_(properties.flag("iceberg.engine.hive.lock-enabled", true)),
        stop_(std::move(stop)) {
    if (!std::ranges::contains(access_.ways(true), hive::Way::kMetastore))
      fail(ErrorKind::kUsage,
           "The site names no Hive metastore. Give --iceberg-catalog its address, as thrift://HOST:9083.");
  }

  // Each call has a connection of its own, since a long import may outlast one. Only the first can be cancelled.
  std::optional<std::string> find(const TableName& name) override {
    return access_.open_metastore(std::exchange(stop_, {}))
        ->describe(flat_name(name))
        .transform([&](const hive::Table& table) { return file_in(table.parameters, name); });
  }

  std::string make_namespace(const TableName& name) override {
    return access_.open_metastore({})->make_database(flat_name(name).database);
  }

  // Other writers take this lock, and only newer metastores can compare and swap without it.
  bool repoint(const Table& table, const std::optional<std::string>& old, const std::string& file) override {
    const std::unique_ptr<hive::Metastore> metastore = access_.open_metastore({});
    const hive::Name name = flat_name(table.name);
    const std::optional<int64_t> lock = locks_ ? std::optional(metastore->lock(name)) : std::nullopt;
    const ScopeExit unlock([&] {
      if (lock)
        log::or_warn("The table's lock stays until the metastore times it out.", [&] { metastore->unlock(*lock); });
    });
    std::optional<hive::Table> entry = metastore->describe(name);
    if (entry.transform([&](const hive::Table& found) { return file_in(found.parameters, table.name); }) != old)
      return false;
    if (!entry) entry = new_entry(name, table);
    point_at(entry->parameters, old, file);
    if (std::ranges::all_of(table.fields, [](const Field& field) { return field.type.has_value(); }))
      entry->columns = hive_columns(table);
    if (old) {
      metastore->alter(*entry, locks_ ? Properties() : expecting(*old));
    } else {
      metastore->create(*entry);
    }
    return true;
  }

 private:
  static Properties expecting(const std::string& file) {
    Properties context;
    context.set("expected_parameter_key", kMetadataLocation);
    context.set("expected_parameter_value", file);
    return context;
  }

  // As Iceberg's own library makes it. Hive reads it only through its storage handler, which other sites lack.
  static hive::Table new_entry(const hive::Name& name, const Table& table) {
    hive::Table entry{.name = name,
                      .storage = {.location = table.location,
                                  .serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
                                  .input_format = "org.apache.hadoop.mapred.FileInputFormat",
                                  .output_format = "org.apache.hadoop.mapred.FileOutputFormat"},
                      .external = true};
    entry.parameters.set("uuid", table.uuid);
    if (!table.properties.flag("engine.hive.enabled")) return entry;
    const std::string classes = "org.apache.iceberg.mr.hive.HiveIceberg";
    entry.storage.serde = classes + "SerDe";
    entry.storage.input_format = classes + "InputFormat";
    entry.storage.output_format = classes + "OutputFormat";
    entry.parameters.set("storage_handler", classes + "StorageHandler");
    return entry;
  }

  hive::Access access_;
  bool locks_;
  std::stop_token stop_;
};

}  // namespace

std::unique_ptr<Registry> open_hive_registry(const std::string& uris, const Properties& properties,
                                             const std::stop_token& stop) {
  Properties own = properties;
  if (!uris.empty()) own.set("hive.metastore.uris", uris);
  return std::make_unique<HiveRegistry>(own, stop);
}

}  // namespace ladle::iceberg
