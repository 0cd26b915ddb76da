#pragma once

#include <map>
#include <string>
#include <vector>

#include "connector/connector.h"
#include "connector/table/target.h"

namespace ladle {

/// The statements that make a table for a source's columns, or bring one up to date with them.
class Definition {
 public:
  /// It asks the source for its declarations at once, if the table is new or a sync has changes for it. `loading` and
  /// `request` must outlive it.
  Definition(const db::Dialect& dialect, db::Loading& loading, std::string_view driver, const TargetSpec& spec,
             const WriteRequest& request, bool is_new);

  struct Creation {
    std::string create;
    /// What gives the table its primary key once the rows are in. Empty if it has it from the start, or has none.
    std::string add_key;
  };
  /// `spec` names the table, which may first have a `passing_name`. It gets its key under its own.
  Creation create(const TargetSpec& spec, const Schema& offered, bool key_can_wait,
                  const std::string& passing_name = "") const;

  struct Alterations {
    /// No statement would do, and a new table has to take its place.
    bool needs_new_table = false;
    /// Those that lose nothing, and those that drop columns.
    std::vector<std::string> gains;
    std::vector<std::string> drops;
  };
  /// For a request with an Upkeep.
  Alterations alter(const db::Target& table, const Schema& offered) const;

 private:
  /// As the source declares it, if that is known.
  const db::TargetColumn* declared(const std::string& name) const;
  std::string type_of(const Column& column, int in_key_of) const;
  bool is_not_null(const Column& column) const;
  bool can_index(const Column& column) const;
  std::vector<std::string> constraints(const Schema& offered, const std::vector<std::string>& key) const;
  std::vector<std::string> widen(const db::Target& table, const db::TargetColumn& old, const Column& column) const;

  const db::Dialect& dialect_;
  const db::Loading& loading_;
  const WriteRequest& request_;
  db::Target source_;
  /// By column, the source's own types that the target's database has too.
  std::map<std::string, std::string> own_types_;
};

}  // namespace ladle
