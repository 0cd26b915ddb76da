#include <nlohmann/json.hpp>

#include "catalog/iceberg/registry.h"
#include "core/error.h"
#include "core/part.h"
#include "core/scoped.h"
#include "storage/http/client.h"
#include "storage/locator/locate.h"
#include "storage/patience.h"
#include "storage/s3/sdk.h"

namespace ladle::iceberg {
namespace {

using nlohmann::json;

class GlueRegistry final : public Registry {
 public:
  GlueRegistry(const Properties& properties, std::stop_token stop)
      : login_(from_part<s3::Sdk>().find_login(
            {.properties = properties,
             .secret = [&](const std::string& name) { return find_secret(name, properties); }},
            properties.get("iceberg.glue.region").value_or(""), "Glue")),
        catalog_id_(properties.get("iceberg.glue.id")),
        patience_(properties),
        stop_(std::move(stop)) {
    const char* named = std::getenv("AWS_ENDPOINT_URL_GLUE");
    if (named == nullptr) named = std::getenv("AWS_ENDPOINT_URL");
    const std::string usual =
        fmt::format("https://glue.{}.amazonaws.com{}", login_.region, login_.region.starts_with("cn-") ? ".cn" : "");
    url_ = properties.get("iceberg.glue.endpoint").value_or(named != nullptr ? named : usual);
  }

  std::optional<std::string> find(const TableName& name) override {
    const ScopeExit no_more_stops([this] { stop_ = {}; });
    const json table = get_table(name);
    return table.is_null() ? std::nullopt : std::optional(file_in(properties_in(member(table, "Parameters")), name));
  }

  std::string make_namespace(const TableName& name) override {
    const std::string database = flat_name(name).database;
    const json found = read("GetDatabase", {{"Name", database}});
    if (found.is_null()) call("CreateDatabase", {{"DatabaseInput", {{"Name", database}}}}, "AlreadyExistsException");
    const json& location = member(member(found, "Database"), "LocationUri");
    return location.is_string() ? location.get<std::string>() : "";
  }

  // Glue refuses an update unless it names the version that the table has.
  bool repoint(const Table& table, const std::optional<std::string>& old, const std::string& file) override {
    const hive::Name name = flat_name(table.name);
    const json entry = old ? get_table(table.name) : json();
    Properties parameters = properties_in(member(entry, "Parameters"));
    if (old && (entry.is_null() || file_in(parameters, table.name) != *old)) return false;
    point_at(parameters, old, file);
    json input{{"Name", name.table}, {"TableType", "EXTERNAL_TABLE"}, {"Parameters", parameters.entries()}};
    for (const char* kept : {"Description", "Owner", "Retention", "StorageDescriptor"}) {
      if (entry.contains(kept)) input[kept] = entry[kept];
    }
    json& storage = input["StorageDescriptor"];
    storage["Location"] = table.location;
    json columns = json::array();
    for (const hive::Field& column : hive_columns(table)) {
      const json& known = member(storage, "Columns");
      const auto same =
          std::ranges::find_if(known, [&](const json& each) { return member(each, "Name") == column.name; });
      json& described = columns.emplace_back(same != known.end() ? *same : json{{"Name", column.name}});
      if (column.type != "string" || !described.value("Type", "").contains('<')) described["Type"] = column.type;
    }
    storage["Columns"] = std::move(columns);
    json request{{"DatabaseName", name.database}, {"TableInput", std::move(input)}};
    if (!old) return !call("CreateTable", request, "AlreadyExistsException").is_null();
    request.update({{"VersionId", member(entry, "VersionId")}, {"SkipArchive", true}});
    return !call("UpdateTable", request, "ConcurrentModificationException").is_null();
  }

 private:
  json get_table(const TableName& name) {
    const hive::Name flat = flat_name(name);
    return member(read("GetTable", {{"DatabaseName", flat.database}, {"Name", flat.table}}), "Table");
  }

  json read(std::string_view action, const json& request) {
    return patience_.retry([&] { return call(action, request, "EntityNotFoundException"); });
  }

  /// Null for the `expected` exception.
  json call(std::string_view action, json request, std::string_view expected) const {
    if (catalog_id_) request["CatalogId"] = *catalog_id_;
    const std::string body = request.dump(-1, ' ', false, json::error_handler_t::replace);
    const s3::AccessKeys keys = login_.keys();
    std::vector<std::string> headers{"Content-Type: application/x-amz-json-1.1",
                                     fmt::format("X-Amz-Target: AWSGlue.{}", action)};
    if (!keys.token.reveal().empty()) headers.push_back("X-Amz-Security-Token: " + keys.token.reveal());
    const http::Response response =
        http::Client({.may_use_proxy = true,
                      .login = http::Login::kAws,
                      .user = keys.id,
                      .password = keys.secret,
                      .service = login_.region + ":glue"})
            .send({.method = "POST", .url = url_, .headers = headers, .body = body, .stop = stop_});
    const json reply = json::parse(response.body, nullptr, false);
    if (response.ok()) return reply.is_object() ? reply : json::object();
    const Properties error = reply.is_object() ? properties_in(reply) : Properties();
    const std::string type = error.get("__type").value_or("");
    if (type.ends_with(expected)) return nullptr;
    const bool may_pass = response.status >= 500 || response.status == http::kTooManyRequests ||
                          type.contains("Throttling") || type.contains("Timeout");
    fail(may_pass ? ErrorKind::kTransient : ErrorKind::kUsage, "Glue refused {} (HTTP {}): {} {:.300}", action,
         response.status, type, redact(error.get("Message").value_or(error.get("message").value_or(""))));
  }

  s3::Login login_;
  std::string url_;
  std::optional<std::string> catalog_id_;
  Patience patience_;
  std::stop_token stop_;
};

}  // namespace

std::unique_ptr<Registry> open_glue_registry(const Properties& properties, const std::stop_token& stop) {
  return std::make_unique<GlueRegistry>(properties, stop);
}

}  // namespace ladle::iceberg
