#include "catalog/iceberg/catalog.h"

#include <nlohmann/json.hpp>

#include "catalog/iceberg/files.h"
#include "catalog/iceberg/metadata.h"
#include "catalog/iceberg/registry.h"
#include "core/error.h"
#include "core/random_name.h"
#include "format/compressed_stream.h"
#include "storage/locator/locate.h"

namespace ladle::iceberg {
namespace {

using nlohmann::json;

constexpr size_t kLargestMetadata = size_t{256} << 20;

/// Writes each version of a table's metadata as a file, and commits by having a Registry point at it.
class FileCatalog final : public Catalog {
 public:
  FileCatalog(std::unique_ptr<Registry> registry, std::string warehouse, const Properties& properties)
      : Catalog(properties),
        registry_(std::move(registry)),
        warehouse_(std::move(warehouse)),
        properties_(properties) {}

  std::optional<Table> load(const TableName& name) override {
    return registry_->find(name).transform([&](const std::string& file) { return read(name, file); });
  }

  Table stage(const TableName& name, std::span<const Field> fields, const PartitionSpec& spec,
              const std::string& location, const Properties& properties) override {
    for (const std::string& part : name.levels) check_folder_name(part);
    check_folder_name(name.table);
    std::string folder = registry_->make_namespace(name);
    if (!warehouse_.empty()) folder = fmt::format("{}/{}.db", warehouse_, join(name.levels, "."));
    if (folder.empty() && location.empty())
      fail(ErrorKind::kUsage, "The catalog has no place for {}. Give --iceberg-warehouse a folder.", name.shown());
    const Location place =
        location.empty() ? locate(folder, properties_).child(name.table) : locate(location, properties_);
    // Java and Python know Hadoop's s3a:// too, but Athena does not.
    const std::string& given = location.empty() ? folder : location;
    const std::string uri =
        given.starts_with("s3://") ? "s3" + place.uri().substr(place.uri().find("://")) : place.uri();
    try {
      json metadata = new_metadata(fields, spec, uri, properties);
      metadata.dump();  // Only to see whether it throws.
      Table table(name, std::move(metadata));
      table.is_staged = true;
      return table;
    } catch (const json::type_error&) {
      fail(ErrorKind::kUsage, "The names and properties of an Iceberg table must be UTF-8.");
    }
  }

  Verdict commit(const TableName& name, const std::string& request) override try {
    const json wanted = json::parse(request);
    const std::optional<std::string> old = registry_->find(name);
    const json base = old ? *read(name, *old).document : json();
    Verdict overtaken{Verdict::Outcome::kConflict, fmt::format("Another writer has changed {}.", name.shown())};
    // Another branch may have taken the sequence number.
    const auto is_late = [&](const json& update) {
      return update.contains("snapshot") && old &&
             update["snapshot"].at("sequence-number") <= base.at("last-sequence-number");
    };
    if (!meets(base, wanted.at("requirements")) || std::ranges::any_of(wanted.at("updates"), is_late)) return overtaken;
    const Table next(name, updated(base, wanted.at("updates"), old.value_or("")));
    const std::string file = write(next, old);
    if (registry_->repoint(next, old, file)) return {.outcome = Verdict::Outcome::kCommitted};
    const Location unused = locate(file, properties_);
    unused.files->remove_all(unused.path);
    return overtaken;
  } catch (const Error& error) {
    return {error.kind() == ErrorKind::kUsage ? Verdict::Outcome::kRefused : Verdict::Outcome::kUnknown, error.what()};
  }

 private:
  static void check_folder_name(const std::string& name) {
    if (name.contains('/') || name.find_first_not_of('.') == std::string::npos)
      fail(ErrorKind::kUsage, "An Iceberg table or namespace in this catalog cannot be called '{}'.", name);
  }

  Table read(const TableName& name, const std::string& uri) const {
    const std::unique_ptr<InputFile> file = locate(uri, properties_).open();
    const bool is_compressed = uri.ends_with(".gz.metadata.json") || uri.ends_with(".gz");
    const std::unique_ptr<ByteSource> source = decompressed_input(*file, is_compressed ? Codec::kGzip : Codec::kNone);
    std::string text;
    std::string piece(size_t{64} << 10, '\0');
    for (size_t got = 0; (got = source->read(piece)) > 0;) {
      text.append(piece, 0, got);
      if (text.size() > kLargestMetadata)
        fail(ErrorKind::kData, "'{}' is larger than {} MB.", uri, kLargestMetadata >> 20);
    }
    try {
      return {name, parse_json(text)};
    } catch (const json::exception& error) {
      fail(ErrorKind::kData, "'{}' is not the metadata of an Iceberg table: {}.", uri, error.what());
    }
  }

  std::string write(const Table& table, const std::optional<std::string>& old) const {
    const std::string previous = ladle::name_of(old.value_or(""));
    const int version = parse_integer<int>(previous.substr(0, previous.find('-'))).value_or(-1) + 1;
    const std::string uri = fmt::format("{}/{:05}-{}.metadata.json", Warehouse(table, properties_).metadata_folder(),
                                        version, random_token());
    const Location place = locate(uri, properties_);
    const std::unique_ptr<OutputFile> file = place.files->create(place.path);
    file->write(table.document->dump());
    file->close();
    place.files->sync_directory(parent_of(place.path));
    return uri;
  }

  std::unique_ptr<Registry> registry_;
  std::string warehouse_;
  Properties properties_;
};

std::unique_ptr<Registry> open_registry(const std::string& url, const Properties& properties,
                                        const std::stop_token& stop) {
  if (url.starts_with("sqlite:")) return open_sqlite_registry(url.substr(url.find(':') + 1), properties);
  return url == "glue" ? open_glue_registry(properties, stop)
                       : open_hive_registry(url == "hive" ? "" : url, properties, stop);
}

}  // namespace

std::unique_ptr<Catalog> open_catalog(const CatalogAddress& address, const Properties& properties,
                                      const std::stop_token& stop) {
  if (address.is_rest()) return open_rest_catalog(address, properties, stop);
  return std::make_unique<FileCatalog>(open_registry(address.url, properties, stop), address.warehouse, properties);
}

}  // namespace ladle::iceberg
