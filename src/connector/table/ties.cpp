#include "connector/table/ties.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "connector/table/replacement.h"
#include "core/digest.h"
#include "core/log.h"
#include "db/drivers/drivers.h"

namespace ladle {
namespace {

/// A key that the database does not have at the moment.
struct PendingKey {
  db::ForeignKey key;
  /// We took it away, rather than wished for it.
  bool was_lifted = false;
};

// Every later release must read this.
std::string pending_text(const std::vector<PendingKey>& keys) {
  nlohmann::json all = nlohmann::json::array();
  for (const auto& [key, was_lifted] : keys) {
    all.push_back({{"name", key.name},
                   {"schema", key.table.schema},
                   {"table", key.table.name},
                   {"parent", key.parent.name},
                   {"definition", key.definition},
                   {"lifted", was_lifted}});
  }
  return keys.empty() ? "" : all.dump(-1, ' ', true);
}

std::vector<PendingKey> pending_in(const std::string& text) {
  std::vector<PendingKey> keys;
  for (const nlohmann::json& key : nlohmann::json::parse(text.empty() ? "[]" : text)) {
    keys.push_back({.key = {.name = key.at("name"),
                            .table = {.schema = key.at("schema"), .name = key.at("table")},
                            .parent = {.name = key.at("parent")},
                            .definition = key.at("definition")},
                    .was_lifted = key.at("lifted")});
  }
  return keys;
}

bool is_same_key(const db::ForeignKey& a, const db::ForeignKey& b) {
  return a.name == b.name && a.table.name == b.table.name &&
         (a.table.schema == b.table.schema || b.table.schema.empty());
}

class DatabaseTies final : public Ties {
 public:
  DatabaseTies(db::ConnectOptions database, std::string schema, Request request)
      : database_(std::move(database)),
        schema_(std::move(schema)),
        request_(std::move(request)),
        pending_(pending_in(request_.pending)) {
    database_.purpose = db::Purpose::kLoad;
    database_.create_file = true;
    connect();
    if (dialect().list_foreign_keys.empty()) return;
    for (const Table& table : request_.tables) tables_[folded(table.name)] = table;
    const std::set<std::string> existing = existing_tables();
    for (db::ForeignKey key : request_.wanted) {
      if (existing.contains(folded(key.table.name))) continue;
      key.table.schema = key.parent.schema = schema_;
      key.name = fmt::format("ladle_{:x}", stable_digest(key.table.name + "\n" + db::reference_sql(dialect(), key)));
      key.definition = db::reference_sql(dialect(), key);
      wanted_[key.table.name].push_back(std::move(key));
    }
    if (db::checks_references(*connection_)) sort_out(db::list_foreign_keys(*connection_));
  }

  std::vector<std::string> parents_of(const std::string& table) const override {
    std::vector<std::string> parents;
    for (const Tie* tie : ties_of(table)) {
      if (!tie->is_loose && tie->child == table && tie->parent != table && !tie->parent.empty())
        parents.push_back(tie->parent);
    }
    return parents;
  }

  void loosen(const std::string& table, Upkeep& upkeep) override {
    const std::scoped_lock lock(mutex_);
    if (wanted_.contains(table)) wish_for(table, upkeep);
    const std::vector<Tie*> ties = ties_of(table);
    const bool can_ignore = !dialect().ignore_references.empty();
    // A table that is made anew takes its constraints along.
    const bool may_go = !upkeep.retyped.empty() || !upkeep.dropped.empty() || !upkeep.widened.empty();
    upkeep.ignores_references = can_ignore && !ties.empty() && (may_go || std::ranges::any_of(ties, &Tie::is_loose));
    for (Tie* tie : ties) {
      tie->is_unchecked = tie->is_unchecked || upkeep.ignores_references;
      if (!dialect().alters_definitions && tie->child == table) upkeep.references.push_back(tie->key);
      if (dialect().alters_definitions && !tie->is_lifted && (may_go || (tie->is_loose && !can_ignore)))
        lift(*tie, table);
    }
  }

  void restore() override {
    if (pending_.empty() && std::ranges::none_of(ties_, &Tie::is_unchecked)) return;
    // The run may have outlasted the server's patience with an idle connection.
    connect();
    std::vector<db::ForeignKey> doubtful;
    for (const Tie& tie : ties_) {
      if (tie.is_unchecked && !tie.is_lifted) doubtful.push_back(tie.key);
    }
    const std::string failure = add_pending();
    for (const db::ForeignKey& key : doubtful) {
      if (const int64_t orphans = db::count_orphans(*connection_, key); orphans > 0) {
        log::warning(fmt::format("In the target, {} of the rows in '{}' refer to none in '{}'.", with_commas(orphans),
                                 key.table.name, key.parent.name));
      }
    }
    if (!failure.empty()) throw Error(ErrorKind::kData, failure);
  }

 private:
  struct Tie {
    db::ForeignKey key;
    /// Empty for a table that is not in the run.
    std::string child;
    std::string parent;
    /// No order would satisfy it.
    bool is_loose = false;
    bool is_lifted = false;
    bool is_unchecked = false;
  };

  const db::Dialect& dialect() const { return connection_->dialect(); }
  // With no stop token, since keys must be put back after a Ctrl-C too.
  void connect() { connection_ = db::connect_database(database_, {}); }
  // MySQL may keep the names of tables in lower case, and SQLite matches them in any.
  std::string folded(const std::string& name) const { return dialect().columns_ignore_case ? lower(name) : name; }

  std::set<std::string> existing_tables() const {
    std::set<std::string> names;
    for (const std::string& name : connection_->list_tables(schema_, true)) names.insert(folded(name));
    return names;
  }

  std::string name_in_run(const db::TableName& table) const {
    const auto found = tables_.find(folded(table.name));
    const bool is_in_schema = schema_.empty() ? table.is_at_hand : table.schema == schema_;
    return found != tables_.end() && is_in_schema ? found->second.name : "";
  }

  std::vector<Tie*> ties_of(const std::string& table) const {
    const auto found = by_table_.find(table);
    return found == by_table_.end() ? std::vector<Tie*>() : found->second;
  }

  void sort_out(std::vector<db::ForeignKey> keys) {
    for (db::ForeignKey& key : keys) {
      Tie tie{.child = name_in_run(key.table), .parent = name_in_run(key.parent)};
      tie.is_loose = !tie.parent.empty() && tables_.at(folded(tie.parent)).is_replaced;
      tie.key = std::move(key);
      if (!tie.child.empty() || !tie.parent.empty()) ties_.push_back(std::move(tie));
    }
    for (Tie& tie : ties_) {
      by_table_[tie.child].push_back(&tie);
      if (tie.parent != tie.child) by_table_[tie.parent].push_back(&tie);
    }
    std::map<std::string, bool> is_open;
    for (const Table& table : request_.tables) break_circles(table.name, is_open);
  }

  // A search in depth, which finds each circle at the key that leads back to a table on its way.
  void break_circles(const std::string& table, std::map<std::string, bool>& is_open) {
    if (!is_open.emplace(table, true).second) return;
    for (Tie* tie : ties_of(table)) {
      if (tie->is_loose || tie->child != table || tie->parent.empty() || tie->parent == table) continue;
      break_circles(tie->parent, is_open);
      tie->is_loose = is_open.at(tie->parent);
    }
    is_open[table] = false;
  }

  // Where a key cannot be added later, the table is made with it, though its parent may not be there yet.
  void wish_for(const std::string& table, Upkeep& upkeep) {
    upkeep.references = wanted_.at(table);
    if (!dialect().alters_definitions) return;
    for (const db::ForeignKey& key : upkeep.references) pending_.push_back({.key = key});
    request_.save_pending(pending_text(pending_));
  }

  void lift(Tie& tie, const std::string& table) {
    if (dialect().ignore_references.empty() && !db::owns_table(*connection_, tie.key.table)) {
      if (tie.parent == table && tie.child != table && tables_.at(folded(table)).is_replaced)
        refuse_to_replace(tie.key);
      return;
    }
    if (dialect().mysql_syntax && tie.key.definition == db::reference_sql(dialect(), tie.key)) {
      fail(ErrorKind::kUsage,
           "This login cannot see the actions of the foreign key '{}', so Ladle could not put it back after changing "
           "'{}'. Grant it REFERENCES ON {}.*.",
           tie.key.name, table, dialect().quote(tie.key.table.schema));
    }
    pending_.push_back({.key = tie.key, .was_lifted = true});
    request_.save_pending(pending_text(pending_));
    connection_->query(db::drop_key_sql(dialect(), tie.key));
    tie.is_lifted = true;
  }

  // A key holds for new rows even if some old ones break it, as they may at the source.
  void add(const db::ForeignKey& key) {
    constexpr std::string_view kNotValid = " NOT VALID";
    const bool validates = dialect().postgres_syntax && !key.definition.ends_with(kNotValid);
    if (!dialect().ignore_references.empty()) connection_->query(std::string(dialect().ignore_references));
    connection_->query(db::add_key_sql(dialect(), key) + std::string(validates ? kNotValid : ""));
    if (!validates) return;
    log::or_warn(fmt::format("So the foreign key '{}' is left NOT VALID.", key.name), [&] {
      connection_->query(
          fmt::format("ALTER TABLE {} VALIDATE CONSTRAINT {}", key.table.sql(dialect()), dialect().quote(key.name)));
    });
  }

  // Returns why a key that was lifted could not be put back, if any.
  std::string add_pending() {
    std::multimap<std::string, db::ForeignKey> present;
    for (const db::ForeignKey& key : db::list_foreign_keys(*connection_)) present.emplace(key.name, key);
    const std::set<std::string> existing = existing_tables();
    std::string failure;
    std::erase_if(pending_, [&](const PendingKey& pending) {
      const auto& [key, was_lifted] = pending;
      const auto [first, end] = present.equal_range(key.name);
      if (std::any_of(first, end, [&](const auto& other) { return is_same_key(other.second, key); })) return true;
      // A table that failed to be made wishes for its keys again.
      if (!was_lifted && !existing.contains(folded(key.table.name))) return true;
      if (!was_lifted && !existing.contains(folded(key.parent.name))) return false;
      try {
        add(key);
        present.emplace(key.name, key);
        return true;
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kTransient) {
          failure = fmt::format("{} So the next run will add the foreign key '{}'.", error.what(), key.name);
          return false;
        }
        log::warning(fmt::format("{} So the target is left without this key: {}", error.what(),
                                 db::add_key_sql(dialect(), key)));
        return true;
      }
    });
    request_.save_pending(pending_text(pending_));
    return failure;
  }

  db::ConnectOptions database_;
  std::string schema_;
  Request request_;
  std::unique_ptr<db::Connection> connection_;
  /// Those of the run, by folded name.
  std::map<std::string, Table> tables_;

  std::mutex mutex_;
  std::vector<PendingKey> pending_;
  std::map<std::string, std::vector<db::ForeignKey>> wanted_;
  std::vector<Tie> ties_;
  std::map<std::string, std::vector<Tie*>> by_table_;
};

}  // namespace

std::unique_ptr<Ties> open_ties(db::ConnectOptions database, std::string schema, Ties::Request request) {
  return std::make_unique<DatabaseTies>(std::move(database), std::move(schema), std::move(request));
}

}  // namespace ladle
