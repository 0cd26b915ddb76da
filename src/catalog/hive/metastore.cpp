#include "catalog/hive/metastore.h"

#include <ranges>

#include "catalog/hive/kerberos.h"
#include "core/log.h"
#include "core/pause.h"
#include "core/stopwatch.h"

namespace ladle::hive {
namespace {

using thrift::Value;
using enum Value::Type;

// The fields of the metastore's structures that we use.
namespace table_field {
constexpr int16_t kName = 1, kDatabase = 2, kOwner = 3, kStorage = 7, kKeys = 8, kParameters = 9, kType = 12;
}
namespace storage_field {
constexpr int16_t kColumns = 1, kLocation = 2, kInput = 3, kOutput = 4, kBuckets = 6, kSerde = 7, kBucketColumns = 8,
                  kSortColumns = 9, kParameters = 10;
}
namespace serde_field {
constexpr int16_t kClass = 2, kParameters = 3;
}
namespace partition_field {
constexpr int16_t kValues = 1, kDatabase = 2, kTable = 3, kStorage = 6, kParameters = 7;
}

// As many as Hive's own client asks for at once.
constexpr size_t kPartitionsPerCall = 300;
// Else the metastore would record the files that it finds, which are not yet those that will be there.
constexpr std::string_view kNoStatistics = "DO_NOT_UPDATE_STATS";

std::vector<Field> fields_of(const Value& list) {
  std::vector<Field> fields;
  for (const Value& field : list.items()) fields.push_back({.name = field[1].text(), .type = field[2].text()});
  return fields;
}

Value value_of(const std::vector<Field>& fields) {
  std::vector<Value> items;
  items.reserve(fields.size());
  for (const Field& field : fields)
    items.push_back(Value::structure({{1, Value::string(field.name)}, {2, Value::string(field.type)}}));
  return Value::list(kStruct, std::move(items));
}

std::vector<std::string> texts_of(const Value& list) {
  return list.items() | std::views::transform(&Value::text) | std::ranges::to<std::vector>();
}

Storage storage_from(const Value& storage) {
  using namespace storage_field;
  return {.location = storage[kLocation].text(),
          .serde = storage[kSerde][serde_field::kClass].text(),
          .input_format = storage[kInput].text(),
          .output_format = storage[kOutput].text(),
          .parameters = storage[kSerde][serde_field::kParameters].entries(),
          .bucketed = storage[kBuckets].number() > 0,
          .width = storage[kColumns].items().size()};
}

Value value_of(const Storage& storage, const std::vector<Field>& columns) {
  using namespace storage_field;
  return Value::structure({{kColumns, value_of(columns)},
                           {kLocation, storage.location.empty() ? Value() : Value::string(storage.location)},
                           {kInput, Value::string(storage.input_format)},
                           {kOutput, Value::string(storage.output_format)},
                           {kBuckets, Value::of(kI32, -1)},
                           {kSerde, Value::structure({{serde_field::kClass, Value::string(storage.serde)},
                                                      {serde_field::kParameters, Value::map(storage.parameters)}})},
                           {kBucketColumns, Value::list(kString, {})},
                           {kSortColumns, Value::list(kStruct, {})},
                           {kParameters, Value::map({})}});
}

Value leaving_statistics_alone(Properties context = {}) {
  context.set(kNoStatistics, "true");
  return Value::structure({{1, Value::map(context)}});
}

// Returns whether there were any.
bool remove_statistics(Value& owner, int16_t field) {
  const Properties all = owner[field].entries();
  Properties kept;
  for (const auto& [name, value] : all.entries()) {
    const bool is_statistic = name == "COLUMN_STATS_ACCURATE" || name == "numRows" || name == "numFiles" ||
                              name == "totalSize" || name == "rawDataSize" || name.starts_with("spark.sql.statistics.");
    if (!is_statistic) kept.set(name, value);
  }
  owner.set(field, Value::map(kept));
  return kept.entries().size() < all.entries().size();
}

Value::Fields naming(const Name& table, Value::Fields more) {
  more.insert(more.begin(), {{1, Value::string(table.database)}, {2, Value::string(table.table)}});
  return more;
}

}  // namespace

Metastore::Metastore(const Endpoint& endpoint, const std::stop_token& stop)
    : client_(endpoint, stop), user_(endpoint.login == Login::kKerberos ? ticket_holder() : endpoint.user) {
  // Without a login, this says who is to own the folders that the metastore makes.
  if (endpoint.login == Login::kNone) call("set_ugi", {{1, Value::string(user_)}, {2, Value::list(kString, {})}});
}

Value Metastore::call(const std::string& method, Value::Fields arguments, int16_t not_found) {
  log::debug("Hive metastore: " + method);
  const Value reply = client_.call(method, std::move(arguments));
  if (reply[0].is_present() || reply.items().empty() || reply[not_found].is_present()) return reply[0];
  const std::string& reason = reply.items().front()[1].text();
  fail(ErrorKind::kUsage, "The Hive metastore refused {}: {}", method, reason.substr(0, reason.find('\n')));
}

Value Metastore::get_table(const Name& name, bool may_lack) {
  // Only a client that says it knows of insert-only tables is told about one.
  const Value capabilities = Value::structure({{1, Value::list(kI32, {Value::of(kI32, 2)})}});
  const int16_t not_found = may_lack ? 2 : 0;
  try {
    return call("get_table_req", {{1, Value::structure(naming(name, {{3, capabilities}}))}}, not_found)[1];
  } catch (const thrift::UnknownMethod&) {
    return call("get_table", naming(name, {}), not_found);
  }
}

std::optional<std::string> Metastore::setting(const std::string& name) {
  // It refuses to tell some, and gives the second argument for one that it lacks.
  const Value value = call("get_config_value", {{1, Value::string(name)}, {2, Value::string("")}}, 1);
  return value.text().empty() ? std::nullopt : std::optional(value.text());
}

std::optional<Table> Metastore::describe(const Name& name) {
  using namespace table_field;
  const Value table = get_table(name, true);
  if (!table.is_present()) return std::nullopt;
  return Table{.name = name,
               .columns = fields_of(table[kStorage][storage_field::kColumns]),
               .partition_keys = fields_of(table[kKeys]),
               .storage = storage_from(table[kStorage]),
               .parameters = table[kParameters].entries(),
               .external = table[kType].text() == "EXTERNAL_TABLE",
               .is_view = table[kType].text().ends_with("VIEW")};
}

std::optional<Storage> Metastore::describe_partition(const Table& table, std::span<const std::string> values) {
  const std::vector<Partition> found = partitions(table.name, {{partition_name(table.partition_keys, values)}});
  return found.empty() ? std::nullopt : std::optional(found.front().storage);
}

std::string Metastore::database_location(const std::string& database) {
  const Value found = call("get_database", {{1, Value::string(database)}}, 1);
  if (!found.is_present()) fail(ErrorKind::kUsage, "Hive has no database '{}'.", database);
  return found[3].text();
}

void Metastore::create(const Table& table) {
  using namespace table_field;
  Properties parameters = table.parameters;
  // The type alone would leave it managed.
  if (table.external) parameters.set("EXTERNAL", "TRUE");
  call("create_table",
       {{1, Value::structure({{kName, Value::string(table.name.table)},
                              {kDatabase, Value::string(table.name.database)},
                              {kOwner, Value::string(user_)},
                              {kStorage, value_of(table.storage, table.columns)},
                              {kKeys, value_of(table.partition_keys)},
                              {kParameters, Value::map(parameters)},
                              {kType, Value::string(table.external ? "EXTERNAL_TABLE" : "MANAGED_TABLE")}})}});
}

void Metastore::add_columns(const Table& table, const std::vector<Field>& columns) {
  Value whole = get_table(table.name);
  Value storage = whole[table_field::kStorage];
  // The stored fields are changed in place, so that they keep their comments.
  std::vector<Value> all = storage[storage_field::kColumns].items();
  for (const Field& column : columns) {
    const auto old = std::ranges::find(all, column.name, [](const Value& field) { return field[1].text(); });
    if (old != all.end()) {
      old->set(2, Value::string(column.type));
    } else {
      all.append_range(value_of({column}).items());
    }
  }
  storage.set(storage_field::kColumns, Value::list(kStruct, all));
  whole.set(table_field::kStorage, storage);
  call("alter_table_with_cascade", naming(table.name, {{3, whole}, {4, Value::flag(true)}}));
}

void Metastore::rename(const Name& from, const Name& to) {
  Value table = get_table(from);
  table.set(table_field::kName, Value::string(to.table));
  call("alter_table_with_environment_context", naming(from, {{3, table}, {4, leaving_statistics_alone()}}));
}

void Metastore::drop(const Name& name, bool keep_files) {
  call("drop_table", naming(name, {{3, Value::flag(!keep_files)}}), 1);
}

std::vector<std::string> Metastore::partition_names(const Name& table) {
  return texts_of(call("get_partition_names", naming(table, {{3, Value::of(kI16, -1)}})));
}

std::vector<Value> Metastore::get_partitions(const Name& table, std::span<const std::string> names) {
  return call("get_partitions_by_names", naming(table, {{3, Value::strings(names)}})).items();
}

std::vector<Partition> Metastore::partitions(const Name& table, std::span<const std::string> names) {
  std::vector<Partition> found;
  for (const auto some : names | std::views::chunk(kPartitionsPerCall)) {
    for (const Value& partition : get_partitions(table, some)) {
      found.push_back({.values = texts_of(partition[partition_field::kValues]),
                       .storage = storage_from(partition[partition_field::kStorage])});
    }
  }
  return found;
}

void Metastore::add_partitions(const Name& table, std::span<const std::string> names) {
  using namespace partition_field;
  Value storage = get_table(table)[table_field::kStorage];
  const std::string location = storage[storage_field::kLocation].text();
  for (const auto some : names | std::views::chunk(kPartitionsPerCall)) {
    std::vector<Value> added;
    for (const std::string& name : some) {
      storage.set(storage_field::kLocation, Value::string(fmt::format("{}/{}", location, name)));
      added.push_back(Value::structure({{kValues, Value::strings(partition_values(name))},
                                        {kDatabase, Value::string(table.database)},
                                        {kTable, Value::string(table.table)},
                                        {kStorage, storage},
                                        {kParameters, Value::map({})}}));
    }
    const Value::Fields request = {{3, Value::list(kStruct, added)}, {4, Value::flag(true)}, {5, Value::flag(false)}};
    call("add_partitions_req", {{1, Value::structure(naming(table, request))}});
  }
}

void Metastore::drop_partition(const Name& table, const std::string& name) {
  call("drop_partition_by_name", naming(table, {{3, Value::string(name)}, {4, Value::flag(false)}}), 1);
}

void Metastore::forget_statistics(const Name& table, std::span<const std::string> names) {
  if (Value whole = get_table(table); remove_statistics(whole, table_field::kParameters))
    call("alter_table_with_environment_context", naming(table, {{3, whole}, {4, leaving_statistics_alone()}}));
  for (const auto some : names | std::views::chunk(kPartitionsPerCall)) {
    std::vector<Value> changed;
    for (Value& partition : get_partitions(table, some)) {
      if (remove_statistics(partition, partition_field::kParameters)) changed.push_back(std::move(partition));
    }
    if (changed.empty()) continue;
    const Value::Fields arguments =
        naming(table, {{3, Value::list(kStruct, changed)}, {4, leaving_statistics_alone()}});
    try {
      call("alter_partitions_with_environment_context", arguments);
    } catch (const thrift::UnknownMethod&) {
      call("alter_partitions", arguments);
    }
  }
}

std::string Metastore::make_database(const std::string& database) {
  if (!call("get_database", {{1, Value::string(database)}}, 1).is_present())
    call("create_database", {{1, Value::structure({{1, Value::string(database)}, {4, Value::map({})}})}}, 1);
  return database_location(database);
}

int64_t Metastore::lock(const Name& table) {
  constexpr int kExclusive = 3;
  constexpr int kOfTable = 2;
  constexpr int kAcquired = 1;
  constexpr double kLongestWaitSeconds = 180;
  const Value component = Value::structure({{1, Value::of(kI32, kExclusive)},
                                            {2, Value::of(kI32, kOfTable)},
                                            {3, Value::string(table.database)},
                                            {4, Value::string(table.table)}});
  Value state = call(
      "lock",
      {{1, Value::structure(
               {{1, Value::list(kStruct, {component})}, {3, Value::string(user_)}, {4, Value::string("ladle")}})}});
  const int64_t id = state[1].number();
  for (const Stopwatch waited; state[2].number() != kAcquired;) {
    if (waited.seconds() > kLongestWaitSeconds) {
      unlock(id);
      fail(ErrorKind::kUsage, "{} stays locked in the Hive metastore. SHOW LOCKS tells by whom.", table.shown());
    }
    pause_for(std::chrono::milliseconds(100), {});
    state = call("check_lock", {{1, Value::structure({{1, Value::of(kI64, id)}})}});
  }
  return id;
}

void Metastore::unlock(int64_t id) { call("unlock", {{1, Value::structure({{1, Value::of(kI64, id)}})}}); }

void Metastore::alter(const Table& table, const Properties& context) {
  Value whole = get_table(table.name);
  Value storage = whole[table_field::kStorage];
  if (fields_of(storage[storage_field::kColumns]) != table.columns)
    storage.set(storage_field::kColumns, value_of(table.columns));
  whole.set(table_field::kStorage, storage);
  whole.set(table_field::kParameters, Value::map(table.parameters));
  call("alter_table_with_environment_context",
       naming(table.name, {{3, whole}, {4, leaving_statistics_alone(context)}}));
}

}  // namespace ladle::hive
