#include "store/records.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "db/drivers/drivers.h"
#include "store/formats.h"

namespace ladle::store {
namespace {

constexpr size_t kLongestName = 255;

std::unique_ptr<Database> open_existing(const db::Url& url) {
  if (const auto file = db::file_of(url); file && !std::filesystem::exists(*file)) return nullptr;
  auto database = std::make_unique<Database>(url);
  return database->format() == 0 ? nullptr : std::move(database);
}

}  // namespace

std::string ascii_json(const nlohmann::json& json) {
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string as_utf8(const std::string& text) { return nlohmann::json::parse(ascii_json(text)); }

nlohmann::json object_in(const std::string& text) {
  nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  return json.is_object() ? std::move(json) : nlohmann::json::object();
}

void check_name(const std::string& name, std::string_view owner) {
  const bool plain = std::ranges::none_of(name, [](unsigned char c) { return c < ' '; });
  if (trim(name).empty() || name.size() > kLongestName || !plain || as_utf8(name) != name)
    fail(ErrorKind::kUsage, "{} name must be one line of UTF-8 text, of 1 to {} bytes.", owner, kLongestName);
}

std::array<std::string, 4> checkpoint_values(Database& database, const Checkpoint& checkpoint) {
  const std::optional<Promise>& promise = checkpoint.promise;
  return {database.literal(to_text(checkpoint.position)), promise ? database.literal(promise->token) : "NULL",
          promise ? database.literal(promise->target) : "NULL",
          promise && promise->next ? database.literal(to_text(*promise->next)) : "NULL"};
}

Checkpoint checkpoint_in(std::span<const std::optional<std::string>> values) {
  Checkpoint checkpoint{.position = position_from_text(values[0].value_or(""))};
  if (const auto& token = values[1])
    checkpoint.promise = {
        .token = *token, .target = values[2].value_or(""), .next = values[3].transform(position_from_text)};
  return checkpoint;
}

std::unique_ptr<Database> open_database(const db::Url& url, bool create) {
  std::unique_ptr<Database> database = create ? std::make_unique<Database>(url) : open_existing(url);
  if (database) database->upgrade(migrations());
  return database;
}

std::unique_ptr<Database> open_unchanged(const db::Url& url) {
  std::unique_ptr<Database> database = open_existing(url);
  if (!database || database->format() == std::ssize(migrations())) return database;
  fail(ErrorKind::kUsage, "The store has format {}, and is shown only once it and this server both have format {}.",
       database->format(), std::max<int64_t>(database->format(), std::ssize(migrations())));
}

}  // namespace ladle::store
