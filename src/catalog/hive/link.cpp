#include "catalog/hive/link.h"

#include "core/log.h"

namespace ladle::hive {
namespace {

// After this long, a server may have closed the session and somebody may have changed the table.
constexpr double kStaleSeconds = 30;

}  // namespace

Link::Link(const Access& access, bool prefers_metastore, std::stop_token stop)
    : access_(access), stop_(std::move(stop)) {
  std::vector<Way> ways = access.ways(prefers_metastore);
  if (ways.empty()) {
    fail(ErrorKind::kUsage,
         "Cannot find Hive. Give --hs2-url jdbc:hive2://HOST:10000, or set HIVE_CONF_DIR to a folder whose "
         "hive-site.xml has hive.metastore.uris, or put hive or beeline on PATH.");
  }
  open_first_of(std::move(ways));
}

void Link::open_first_of(std::vector<Way> ways) {
  for (;; ways.erase(ways.begin())) {
    try {
      if (ways.front() == Way::kMetastore) {
        metastore_ = access_.open_metastore(stop_);
      } else {
        sql_ = access_.open_sql(ways.front(), stop_);
        metastore_.reset();
      }
      break;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled || ways.size() == 1) throw;
      log::warning(fmt::format("{} Trying {} instead.", error.what(), access_.shown(ways[1])));
    }
  }
  ways_ = std::move(ways);
}

const Habits& Link::habits() {
  if (habits_) return *habits_;
  // A statement is carried out by the settings of whatever runs it.
  const auto site = [&](const std::string& name) { return sql_ ? std::nullopt : access_.site_setting(name); };
  return habits_.emplace(learn_habits([&](const std::string& name) { return catalog().setting(name); }, site));
}

std::optional<Table> Link::describe(const Name& name) {
  std::optional<Table> table = catalog().describe(name);
  if (table) table->habits = habits();
  return table;
}

bool Link::try_sql() {
  if (!sql_ && ways_.size() == 1) return false;
  try {
    turn_to_sql("");
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    log::warning(error.what());
    ways_.resize(1);
    return false;
  }
}

void Link::turn_to_sql(std::string_view why) {
  if (sql_) return;
  if (ways_.size() == 1) {
    fail(ErrorKind::kUsage,
         "{}, so the metastore alone will not do. Give --hs2-url jdbc:hive2://HOST:10000, or put hive on PATH.", why);
  }
  open_first_of({ways_.begin() + 1, ways_.end()});
  habits_.reset();
}

bool Link::renew() {
  if (age_.seconds() < kStaleSeconds) return false;
  if (sql_) sql_ = access_.open_sql(ways_.front(), stop_);
  if (metastore_) metastore_ = access_.open_metastore(stop_);
  return true;
}

}  // namespace ladle::hive
