#include "db/postgres/logged_tables.h"

#include <algorithm>

#include "core/digest.h"

namespace ladle::db::postgres {
namespace {

constexpr int kFirstToLogTruncates = 110'000;
constexpr int kFirstWithGeneratedColumns = 120'000;
constexpr int kFirstToLogGeneratedColumns = 180'000;

// Each table and its descendants. `n` counts the tables from 1, and `tie` is empty for the table itself.
constexpr std::string_view kFamilies =
    "WITH RECURSIVE family (n, member, tie) AS (SELECT n, to_regclass(name)::oid, '' FROM unnest(ARRAY[{}]::text[])"
    " WITH ORDINALITY u (name, n) UNION SELECT n, inhrelid, i.xmin::text FROM pg_inherits i"
    " JOIN family ON inhparent = member)";

// A deferrable key is no replica identity.
constexpr std::string_view kMembers =
    " SELECT n, c.oid, format('%I.%I', nspname, relname), relkind, relpersistence, relreplident, relfilenode,"
    " pg_has_role(relowner, 'USAGE'), concat_ws(' ', c.oid, tie, p.oid, p.xmin, r.oid),"
    " puballtables OR (r.oid IS NOT NULL AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL),"
    " (SELECT string_agg(attname, E'\\001' ORDER BY array_position(indkey::int2[], attnum)) FROM pg_index"
    " JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:cardinality(indcollation) - 1])"
    " WHERE indrelid = c.oid AND indimmediate AND indisvalid"
    " AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END), relispartition"
    " FROM family JOIN pg_class c ON c.oid = member JOIN pg_namespace s ON s.oid = relnamespace"
    " LEFT JOIN pg_publication p ON pubname = '{}'"
    " LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid"
    " ORDER BY n, tie <> '', c.oid";

// The text of a value also depends on the labels and fields of all the types that it is made of.
constexpr std::string_view kColumns =
    ", own AS (SELECT n, a.*, a.xmin AS version FROM family JOIN pg_attribute a ON attrelid = member"
    " WHERE tie = '' AND attnum > 0 AND NOT attisdropped),"
    " parts (whole, part) AS (SELECT atttypid, atttypid FROM own WHERE atttypid >= 16384 OR atttypid IN (142, 143)"
    " UNION SELECT whole, inner_type FROM parts JOIN pg_type t ON t.oid = part,"
    " LATERAL (SELECT typelem UNION SELECT typbasetype"
    " UNION SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0"
    " UNION SELECT rngsubtype FROM pg_range WHERE rngtypid = part) i (inner_type) WHERE inner_type <> 0),"
    " types AS (SELECT whole, bool_or(part = 142) AS has_xml, string_agg(concat("
    "(SELECT string_agg(enumlabel || e.xmin::text, ' ' ORDER BY e.oid) FROM pg_enum e WHERE enumtypid = part),"
    " (SELECT string_agg(atttypid::text, ' ' ORDER BY attnum) FROM pg_attribute"
    " WHERE attrelid = typrelid AND attnum > 0)"
    "), ' ' ORDER BY part) AS details FROM parts JOIN pg_type t ON t.oid = part GROUP BY whole),"
    " filled AS (SELECT DISTINCT n, attname FROM family JOIN pg_attribute ON attrelid = member WHERE {})"
    " SELECT n, attname, concat_ws(' ', attnum, atttypid, atttypmod, details), version, filled.n IS NULL, {},"
    " has_xml AND (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = atttypid) = 142"
    " FROM own LEFT JOIN types ON whole = atttypid LEFT JOIN filled USING (n, attname) ORDER BY n, attnum";

void take_member(const Row& row, bool logs_truncates, Family& family) {
  enum : uint8_t {
    kFamily,
    kOid,
    kSqlName,
    kKind,
    kPersistence,
    kReplicaIdentity,
    kFile,
    kIsOurs,
    kIdentity,
    kIsPublished,
    kKey,
    kIsPartition
  };
  LoggedTable& table = family.table;
  const std::string kind = text_at(row, kKind);
  const std::string identity = text_at(row, kReplicaIdentity);
  const std::vector<std::string> key = split(text_at(row, kKey), '\1');
  const bool is_root = table.layout.identity == 0;
  if (is_root) {
    table = {.name = table.name, .key = key, .has_old_rows = true};
  } else if (text_at(row, kIsPartition) != "t") {
    table.obstacle = "other tables inherit from it";
  }
  Layout& layout = table.layout;
  layout.files = stable_digest(fmt::format("{} {}", layout.files, text_at(row, kFile)));
  layout.identity = stable_digest(
      fmt::format("{} {} {}", layout.identity, text_at(row, kIdentity), logs_truncates ? 0 : layout.files));
  if (kind == "p") return;

  const std::string name = text_at(row, kSqlName);
  family.members.push_back({.oid = static_cast<uint32_t>(std::stoul(text_at(row, kOid))),
                            .sql_name = name,
                            .is_published = text_at(row, kIsPublished) == "t",
                            .is_ours = text_at(row, kIsOurs) == "t"});
  table.has_old_rows = table.has_old_rows && identity == "f";
  if (identity != "f" && key != table.key) table.key.clear();
  if (kind != "r") {
    table.obstacle = fmt::format("{} is a view or a foreign table", name);
  } else if (text_at(row, kPersistence) != "p") {
    table.obstacle = fmt::format("{} is unlogged", name);
  } else if (identity == "n" || (identity != "f" && key.empty())) {
    table.obstacle = fmt::format(
        "{0} has no replica identity, so publishing it would make its updates fail (a primary key that is not "
        "deferrable would give it one, and so would ALTER TABLE {0} REPLICA IDENTITY FULL)",
        name);
  }
}

void take_column(const Row& row, bool logs_generated, LoggedTable& table) {
  enum : uint8_t { kFamily, kColumnName, kType, kDeclaration, kStartsNull, kGenerated, kIsXml };
  const std::string name = text_at(row, kColumnName);
  table.layout.columns.push_back({.name = name,
                                  .type = stable_digest(text_at(row, kType)),
                                  .declaration = stable_digest(text_at(row, kDeclaration)),
                                  .starts_null = text_at(row, kStartsNull) == "t"});
  const std::string generated = text_at(row, kGenerated);
  if (generated == "v" || (generated == "s" && !logs_generated))
    table.column_obstacles[name] = fmt::format("the log lacks the generated column '{}'", name);
  if (generated == "v" && table.has_old_rows)
    table.obstacle = fmt::format("publishing it would make its updates fail, since '{}' is virtual", name);
  if (text_at(row, kIsXml) == "t")
    table.column_obstacles[name] = fmt::format("the log lacks the declarations of the XML in '{}'", name);
}

}  // namespace

std::vector<Family> describe_families(Session& session, std::span<const TableName> tables,
                                      const std::string& publication) {
  std::vector<Family> families;
  std::vector<std::string> names;
  for (const TableName& name : tables) {
    families.push_back({.table = {.name = name, .obstacle = "it is gone"}});
    names.push_back(session.literal(name.sql({})));
  }
  const std::string with = fill(kFamilies, join(names, ", "));
  const int version = session.server_version();
  const auto family_of = [&](const Row& row) -> Family& { return families.at(std::stoul(text_at(row, 0)) - 1); };
  for (const Row& row : session.query(with + fill(kMembers, publication)))
    take_member(row, version >= kFirstToLogTruncates, family_of(row));
  for (const Row& row :
       session.query(with + fmt::format(kColumns, version >= kFirstToLogTruncates ? "atthasmissing" : "false",
                                        version >= kFirstWithGeneratedColumns ? "attgenerated" : "''")))
    take_column(row, version >= kFirstToLogGeneratedColumns, family_of(row).table);
  return families;
}

}  // namespace ladle::db::postgres
