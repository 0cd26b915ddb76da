#include "sync/tables.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "db/drivers/drivers.h"
#include "db/drivers/names.h"
#include "db/key_ranges.h"
#include "option/database.h"
#include "store/records.h"

namespace ladle::sync {
namespace {

constexpr std::array<std::string_view, 4> kModeNames = {"replace", "append", "merge", "log"};

bool is_glob(std::string_view pattern) { return pattern.find_first_of("*?[") != std::string_view::npos; }

// What gh-ost and pt-online-schema-change make beside a table while they alter it.
bool is_shadow(const std::string& name, const std::set<std::string>& tables) {
  const size_t end = name.rfind('_');
  const size_t start = name.find_first_not_of('_');
  return start > 0 && end != std::string::npos && end > start &&
         std::string_view(" _gho _ghc _del _new _old ").contains(fmt::format(" {} ", name.substr(end))) &&
         tables.contains(name.substr(start, end - start));
}

// A * stands for no other schema's tables.
bool entry_matches(const std::string& pattern, const std::string& schema, const std::string& table) {
  if (schema.empty()) return matches(pattern, table);
  const size_t dot = pattern.find('.');
  return dot != std::string::npos && matches(pattern.substr(0, dot), schema) && matches(pattern.substr(dot + 1), table);
}

class Chooser {
 public:
  Chooser(const File& file, const std::stop_token& stop) : file_(file), stop_(stop), is_matched_(file.entries.size()) {}

  void take_from(size_t server, bool keys_are_wanted) {
    const Arguments arguments = file_.arguments_of_server(server);
    db::ConnectOptions options;
    try {
      check_connection_options(arguments);
      options = connect_options(arguments);
    } catch (const Error& error) {
      file_.fail_at(1, file_.servers[server], error);
    }
    connection_ = db::connect_database(options, stop_);
    server_ = server;
    own_schema_ = arguments.text("schema-name");
    server_name_ =
        file_.lists_servers ? file_.servers[server].get("name").value_or(db::address_of(options.url)) + "/" : "";
    const std::string_view login = connection_->dialect().own_login;
    login_ = login.empty() ? "" : db::text_at(connection_->query(std::string(login)).at(0), 0);
    take_schema("");
    for (const std::string& schema : other_schemas()) take_schema(schema);
    if (keys_are_wanted && server == 0 && !connection_->dialect().list_foreign_keys.empty())
      keys_ = db::list_foreign_keys(*connection_);
  }

  Choice finish(std::span<const std::string> former) {
    for (size_t i = 0; i < file_.entries.size(); ++i) {
      const Entry& entry = file_.entries[i];
      if (is_matched_[i] || std::ranges::any_of(former, [&](const auto& name) { return matches(entry.pattern, name); }))
        continue;
      file_.fail_at(entry.line,
                    fmt::format("'{}' matches no table.{}", entry.pattern, did_you_mean(entry.pattern, listed_)));
    }
    for (const auto& [mask, is_found] : masks_) {
      if (!is_found) file_.fail_at(mask.first, fmt::format("The mask of '{}' matches no column.", mask.second));
    }
    Choice choice{.foreign_keys = keys_between_copies()};
    for (auto& [name, table] : tables_) {
      check(table);
      choice.tables.push_back(std::move(table));
    }
    return choice;
  }

 private:
  std::set<std::string> other_schemas() const {
    std::set<std::string> found;
    const std::string sql(connection_->dialect().list_schemas);
    std::optional<std::vector<std::string>> all;
    for (const Entry& entry : file_.entries) {
      if (!entry.pattern.contains('.')) continue;
      const std::string glob = entry.pattern.substr(0, entry.pattern.find('.'));
      if (sql.empty() && !is_glob(glob) && !db::file_of(database_url(file_.arguments_of_server(server_))))
        found.insert(glob);
      if (sql.empty()) continue;
      if (!all) all = db::first_column(connection_->query(sql));
      std::ranges::copy_if(*all, std::inserter(found, found.end()),
                           [&](const auto& name) { return matches(glob, name); });
    }
    return found;
  }

  bool is_excluded(const std::string& schema, const std::string& table) const {
    return std::ranges::any_of(file_.excluded, [&](const std::string& pattern) {
      return matches(pattern, table) || entry_matches(pattern, schema, table);
    });
  }

  // A glob takes what import-all-tables does. A view, or a table of ours, has to be named.
  std::vector<size_t> entries_for(const std::string& schema, const std::string& table, bool is_usual) {
    const std::string name = Shard{.schema = schema, .table = table}.qualified();
    std::vector<size_t> found;
    for (size_t i = 0; i < file_.entries.size(); ++i) {
      const std::string& pattern = file_.entries[i].pattern;
      if (pattern == name || (is_usual && is_glob(pattern) && entry_matches(pattern, schema, table)))
        found.push_back(i);
    }
    for (const size_t i : found) is_matched_[i] = true;
    return found;
  }

  void take_schema(const std::string& schema) {
    const std::string& in_catalog = schema.empty() ? own_schema_ : schema;
    std::set<std::string> usual(std::from_range, connection_->list_tables(in_catalog, false));
    usual.erase("ladle_commits");
    for (const std::string& table : std::set(usual)) {
      if (is_shadow(table, usual)) usual.erase(table);
    }
    std::map<std::string, std::vector<size_t>> entries;
    for (const std::string& table : connection_->list_tables(in_catalog, true)) {
      if (schema.empty()) listed_.push_back(table);
      std::vector<size_t> found = entries_for(schema, table, usual.contains(table));
      if (!found.empty() && !is_excluded(schema, table)) entries[table] = std::move(found);
    }
    std::vector<std::string> chosen(std::from_range, std::views::keys(entries));
    std::map<std::string, std::string> filters = without_descendants(*connection_, in_catalog, chosen);
    for (const std::string& table : chosen)
      add({.server = server_, .schema = schema, .table = table}, entries[table], filters[table]);
  }

  void add(Shard shard, std::span<const size_t> entries, const std::string& filter) {
    const std::string& schema = shard.schema.empty() ? own_schema_ : shard.schema;
    Settings& settings = shard.settings = file_.common;
    settings.overlay(file_.servers[server_]);
    for (const size_t i : entries) settings.overlay(file_.entries[i].settings);
    const int line = file_.entries[entries.back()].line;
    settings.values["table"] = {.value = shard.table, .line = line};
    settings.values["schema-name"] = {.value = schema, .line = line};
    if (!filter.empty()) settings.values["where"].value = db::both(settings.get("where").value_or(""), filter);
    keep_masks_of_columns(shard, schema);
    shard.label = server_name_ + shard.qualified();
    if (!login_.empty()) {
      shard.grant =
          fmt::format("GRANT SELECT ON {} TO {};",
                      db::TableName{.schema = schema, .name = shard.table}.sql(connection_->dialect()), login_);
    }
    const std::string name =
        replace_all(replace_all(settings.get("into").value_or("{table}"), "{schema}", schema), "{table}", shard.table);
    Table& table = tables_[name];
    table.name = name;
    table.line = line;
    table.mode =
        static_cast<Mode>(std::ranges::find(kModeNames, settings.get("mode").value_or("replace")) - kModeNames.begin());
    table.shards.push_back(std::move(shard));
  }

  // A mask may be meant for many tables, but one that fits none of them is a mistake that would leave values clear.
  void keep_masks_of_columns(Shard& shard, const std::string& schema) {
    std::map<std::string, Setting>& masks = shard.settings.masks;
    std::erase_if(masks, [](const auto& mask) { return !mask.second.value; });
    if (masks.empty()) return;
    const std::vector<std::string> columns = connection_->find_table(schema, shard.table).value_or(db::Table()).columns;
    for (const auto& [column, mask] : masks)
      masks_[{mask.line, column}] |= std::ranges::contains(columns, column, lower);
  }

  void check(const Table& table) const {
    const Settings& settings = table.settings();
    const auto refuse = [&](std::string_view cause) { file_.fail_at(table.line, cause); };
    try {
      store::check_name(table.name, "A target's");
    } catch (const Error& error) {
      refuse(error.what());
    }
    const auto check_column = settings.get("check-column");
    if (table.has_check_column() && !check_column)
      refuse(fmt::format("The mode {} needs a check-column, and '{}' has none.", name_of(table.mode), table.name));
    if (table.has_check_column() && settings.masks.contains(lower(check_column.value_or(""))))
      refuse(fmt::format("The check-column of '{}' cannot be masked, since its last value is kept.", table.name));
    for (const auto& [column, mask] : settings.masks) {
      if (mask.value == "hmac-sha256" && !settings.get("mask-key-file"))
        file_.fail_at(mask.line, "hmac-sha256 needs a mask-key-file.");
    }
    std::set<std::string> labels;
    for (const Shard& shard : table.shards) {
      const Shard& first = table.shards.front();
      const auto both = [&] {
        return fmt::format("'{}' and '{}' both go into '{}'", first.label, shard.label, table.name);
      };
      if (!labels.insert(shard.label).second)
        refuse(fmt::format("Two servers are called '{}'. Give each a name.", shard.label));
      if (shard.qualified() != first.qualified() && (!shard.settings.get("into") || !settings.get("into")))
        refuse(both() +
               ". If they are shards, say so with 'into'. If not, give one another name, as with into: "
               "\"{schema}_{table}\".");
      for (const char* key :
           {"mode", "history", "check-column", "shard-column", "merge-key", "columns", "mask-key-file"}) {
        if (shard.settings.get(key) != settings.get(key))
          refuse(fmt::format("{}, and so need the same {}.", both(), key));
      }
      const auto plain = [](const auto& mask) { return std::pair(mask.first, mask.second.value); };
      if (!std::ranges::equal(shard.settings.masks, settings.masks, {}, plain, plain))
        refuse(both() + ", and so need the same masks.");
    }
    if (table.mode == Mode::kMerge && labels.size() > 1 && !settings.get("shard-column") &&
        !settings.get("merge-key")) {
      refuse(
          fmt::format("The shards of '{}' could replace each other's rows. Give it a shard-column or, if no two have "
                      "the same key, a merge-key.",
                      table.name));
    }
  }

  // Any other target may lack a row that the source has, or have it under another value.
  std::vector<db::ForeignKey> keys_between_copies() const {
    std::map<std::pair<std::string, std::string>, const Table*> copies;
    for (const auto& [name, table] : tables_) {
      const Settings& settings = table.settings();
      if (table.mode != Mode::kReplace || table.shards.size() > 1 || settings.get("where") ||
          settings.get("shard-column"))
        continue;
      copies[{settings.get("schema-name").value_or(""), table.shards.front().table}] = &table;
    }
    const auto target_of = [&](const db::TableName& source, const std::vector<std::string>& columns) -> const Table* {
      auto found = copies.find({source.schema, source.name});
      if (found == copies.end() && source.is_at_hand) found = copies.find({"", source.name});
      if (found == copies.end()) return nullptr;
      const Settings& settings = found->second->settings();
      const auto is_masked = [&](const std::string& column) { return settings.masks.contains(lower(column)); };
      return settings.get("columns") || std::ranges::any_of(columns, is_masked) ? nullptr : found->second;
    };
    std::vector<db::ForeignKey> keys;
    for (db::ForeignKey key : keys_) {
      const Table* child = target_of(key.table, key.columns);
      const Table* parent = target_of(key.parent, key.parent_columns);
      if (child == nullptr || parent == nullptr) continue;
      key.table = {.name = child->name};
      key.parent = {.name = parent->name};
      keys.push_back(std::move(key));
    }
    return keys;
  }

  const File& file_;
  const std::stop_token& stop_;
  std::vector<bool> is_matched_;
  /// By line and column, whether any table has it.
  std::map<std::pair<int, std::string>, bool> masks_;
  std::vector<std::string> listed_;
  std::map<std::string, Table> tables_;
  std::vector<db::ForeignKey> keys_;

  /// The rest are of the server at hand.
  size_t server_ = 0;
  std::unique_ptr<db::Connection> connection_;
  std::string own_schema_;
  std::string server_name_;
  std::string login_;
};

}  // namespace

std::string_view name_of(Mode mode) { return kModeNames.at(std::to_underlying(mode)); }

bool matches(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

Choice choose_tables(const File& file, std::span<const std::string> former, bool keys_are_wanted,
                     const std::stop_token& stop) {
  Chooser chooser(file, stop);
  for (size_t server = 0; server < file.servers.size(); ++server) chooser.take_from(server, keys_are_wanted);
  return chooser.finish(former);
}

}  // namespace ladle::sync
