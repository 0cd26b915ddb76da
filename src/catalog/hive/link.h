#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "catalog/hive/access.h"
#include "core/stopwatch.h"

namespace ladle::hive {

/// The service that a job talks to. For one thread at a time.
class Link {
 public:
  /// Takes the first of the ways that lets this user in, with a warning for each that does not. `access` must outlive
  /// the link.
  Link(const Access& access, bool prefers_metastore, std::stop_token stop);

  Catalog& catalog() const { return sql_ ? static_cast<Catalog&>(*sql_) : *metastore_; }
  /// One of these is null.
  SqlCatalog* sql() const { return sql_.get(); }
  Metastore* metastore() const { return metastore_.get(); }
  /// The link cannot be used afterwards.
  std::unique_ptr<SqlCatalog> take_sql() { return std::move(sql_); }
  /// For messages.
  std::string way() const { return access_.shown(ways_.front()); }

  const Habits& habits();
  /// As Catalog::describe, with the table's habits.
  std::optional<Table> describe(const Name& name);

  /// Leaves the metastore for a way that runs statements. Returns false, and stays, if none can be opened.
  bool try_sql();
  /// The same, but throws a usage Error that gives `why` the metastore will not do.
  void turn_to_sql(std::string_view why);

  /// Connects again if the link is so old that the server may have closed its session. Returns whether it did.
  bool renew();

 private:
  void open_first_of(std::vector<Way> ways);

  const Access& access_;
  std::stop_token stop_;
  std::vector<Way> ways_;  // The first is the one in use.
  std::unique_ptr<SqlCatalog> sql_;
  std::unique_ptr<Metastore> metastore_;
  std::optional<Habits> habits_;
  Stopwatch age_;
};

}  // namespace ladle::hive
