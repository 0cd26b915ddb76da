#include "db/postgres/sequences.h"

#include <fmt/format.h>

namespace ladle::db::postgres {

std::string sequences_of(const std::string& relations, const std::string& column) {
  return fmt::format(
      "SELECT oid FROM pg_class WHERE relkind = 'S' AND oid IN (WITH a AS (SELECT attrelid, attnum FROM pg_attribute"
      " WHERE attrelid IN ({}) AND attname = {}) SELECT objid FROM pg_depend JOIN a ON refclassid ="
      " 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum UNION ALL"
      " SELECT refobjid FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid"
      " JOIN a ON adrelid = attrelid AND adnum = attnum)",
      relations, column);
}

std::vector<Sequence> read_sequences(Session& session, const std::string& oids) {
  enum : uint8_t { kOid, kSqlName, kMayUpdate, kMaySelect, kMayUse, kIsPrimary, kHasCatalog };
  std::vector<Sequence> sequences;
  for (const Row& row : session.query(fmt::format(
           "SELECT oid, oid::regclass, has_sequence_privilege(oid, 'UPDATE'), has_sequence_privilege(oid, 'SELECT'),"
           " has_sequence_privilege(oid, 'USAGE'), NOT pg_is_in_recovery(),"
           " current_setting('server_version_num')::int >= 100000 FROM ({}) s",
           oids))) {
    const auto holds = [&](size_t fact) { return text_at(row, fact) == "t"; };
    Sequence& sequence = sequences.emplace_back(text_at(row, kSqlName), holds(kMayUpdate));
    if (!holds(kHasCatalog) && !holds(kMaySelect)) continue;
    std::string last = "NULL";
    if (holds(kIsPrimary) && holds(kMaySelect))
      last = fmt::format("(SELECT last_value - (NOT is_called)::int::numeric FROM {})", sequence.name);
    else if (holds(kIsPrimary) && holds(kMayUse))
      last = "coalesce(pg_sequence_last_value(seqrelid), seqstart - 1::numeric)";
    const Row facts =
        session.row(holds(kHasCatalog)
                        ? fmt::format("SELECT seqincrement, seqcache, seqmax, {} FROM pg_sequence WHERE seqrelid = {}",
                                      last, text_at(row, kOid))
                        : fmt::format("SELECT increment_by, cache_value, max_value, {} FROM {}", last, sequence.name));
    const auto number = [&](size_t fact) { return parse_integer<Int128>(text_at(facts, fact)); };
    sequence.increment = number(0);
    sequence.cache = number(1);
    sequence.largest = number(2);
    sequence.last = number(3);
  }
  return sequences;
}

}  // namespace ladle::db::postgres
