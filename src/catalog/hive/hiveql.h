#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/hive/table.h"

/// Statements in HiveQL, each on one line with no semicolon. Names and values stay text in all of Hive's clients.
namespace ladle::hive {

/// Throws a usage Error for a name with a character that Hive or one of its clients would act on.
std::string quote_name(std::string_view name);
std::string quote_name(const Name& name);
std::string quote_text(std::string_view text);
/// Undoes the escapes between the quotes of a string.
std::string unescape_text(std::string_view text);

/// With their types, in brackets.
std::string field_list(const std::vector<Field>& fields);

/// A value for each partition key, or kFromRows.
using PartitionSpec = std::vector<std::optional<std::string>>;
inline const std::optional<std::string> kFromRows;

/// Of a spec that has them all.
std::vector<std::string> values_of(const PartitionSpec& partition);

/// " PARTITION (...)", or "" for a table with no partition keys.
std::string partition_clause(const Table& table, const PartitionSpec& partition);

std::string create_statement(const Table& table, bool if_missing = false);
/// Hive undoes no escape in the path of LOAD DATA, and takes it for a pattern.
bool can_load_from(const std::string& uri);
/// Moves the files of the folder `uri`.
std::string load_statement(const Table& table, const PartitionSpec& partition, const std::string& uri, bool overwrite);

/// Sets the storage, parameters and further partition keys that the end of a CREATE TABLE gives, or else `stanza`.
void apply_stanza(std::string_view stanza, Table& table);

}  // namespace ladle::hive
