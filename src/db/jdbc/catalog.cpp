#include "db/jdbc/catalog.h"

#include <algorithm>
#include <cctype>

namespace ladle::db::jdbc {
namespace {

constexpr size_t kKeySequence = 4;

// Words by which a row's value or presence depends on other rows, or on when it is read.
constexpr std::string_view kSetWords =
    " top rownum sample qualify minus connect pivot unpivot model match_recognize unique nextval next sysdate"
    " systimestamp current ";
// Drivers do not say which functions aggregate or vary, so only these are trusted, with the words that brackets follow.
constexpr std::string_view kRowFunctions =
    " abs and any apply as ascii between bigint case cast ceil ceiling char char_length character charindex chr"
    " coalesce checksum hash hashtext ora_hash concat convert date date_format date_trunc dateadd datediff datename"
    " datepart datetime2 day dec decimal decode"
    " else exists extract floor format from greatest ifnull iif in initcap instr integer isnull join least left len"
    " length like locate lower lpad ltrim mod month nchar not nullif number numeric nvarchar nvl nvl2 on or position"
    " power regexp_like regexp_replace regexp_substr replace right round rpad rtrim select sign substr substring then"
    " time timestamp to_char to_date to_number to_timestamp translate trim trunc try_cast try_convert upper using"
    " varchar varchar2 when where with year ";
constexpr std::string_view kAggregates = " avg count max min sum ";

bool among(std::string_view words, std::string_view word) { return words.contains(" " + lower(word) + " "); }

std::string folded(const Facts& facts, std::string name) {
  if (facts.folds_to_lower) return lower(name);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return name;
}

std::string own_schema(Session& session) {
  const std::string_view sql = session.vendor().current_schema;
  if (!session.facts().has_schemas || !session.facts().schema.empty() || sql.empty()) return session.facts().schema;
  return std::string(trim(first_value(session.query(std::string(sql)))));
}

bool is_view(const Row& table) { return text_at(table, listed::kTableType).contains("VIEW"); }

std::vector<std::string> primary_key_of(Session& session, const Place& place) {
  std::vector<Row> parts = session.list(Listing::kPrimaryKey, place);
  std::ranges::sort(parts, {}, [](const Row& row) { return parse_integer<int>(text_at(row, kKeySequence)); });
  std::vector<std::string> key;
  key.reserve(parts.size());
  for (const Row& part : parts) key.push_back(text_at(part, listed::kColumn));
  return key;
}

bool is_large_object(const Vendor& vendor, const Described& column) {
  const Form form = rule_for(vendor, column).form;
  return form == Form::kClob || form == Form::kBlob || equal_ignoring_case(column.type_name, "long");
}

Table table_at(Session& session, const Place& place, bool qualified) {
  Table table{.sql_name = sql_name_of(session, place, qualified),
              .in_catalog = place.catalog + '\0' + place.schema + '\0' + place.name,
              .hints = hints_of(session)};
  for (const Described& column : session.describe(fmt::format("SELECT * FROM {} WHERE 1 = 0", table.sql_name))) {
    table.columns.push_back(column.label);
    if (session.options().url.jdbc.omits_large_objects && is_large_object(session.vendor(), column))
      table.left_out.push_back(column.label);
  }
  if (!session.vendor().takes_hidden_columns || session.options().as_sqoop) return table;
  table.columns.clear();
  for (const Row& column : session.list(Listing::kColumns, place))
    table.columns.push_back(text_at(column, listed::kColumn));
  return table;
}

}  // namespace

std::vector<Place> places_for(Session& session, const std::string& schema, const std::string& name) {
  const Facts& facts = session.facts();
  const auto spellings = [&](const std::string& given) -> std::vector<std::string> {
    if (const auto bare = session.dialect().unquoted(given)) return {*bare};
    if (folded(facts, given) == given) return {given};
    return {given, folded(facts, given)};
  };
  std::vector<Place> places;
  for (const std::string& owner : schema.empty() ? std::vector{own_schema(session)} : spellings(schema)) {
    for (const std::string& table : spellings(name)) {
      places.push_back(facts.has_schemas || schema.empty()
                           ? Place{.catalog = facts.catalog, .schema = owner, .name = table}
                           : Place{.catalog = owner, .name = table});
    }
  }
  return places;
}

std::string sql_name_of(const Session& session, const Place& place, bool qualified) {
  const Dialect& dialect = session.dialect();
  if (!qualified) return dialect.quote(place.name);
  const bool elsewhere = !place.catalog.empty() && (place.schema.empty() || place.catalog != session.facts().catalog);
  return (elsewhere ? dialect.quote(place.catalog) + "." : "") +
         (place.schema.empty() ? "" : dialect.quote(place.schema) + ".") + dialect.quote(place.name);
}

std::string hints_of(const Session& session) {
  const std::string& hints = session.options().url.jdbc.table_hints;
  return hints.empty() ? "" : fmt::format(" WITH ({})", hints);
}

Place place_of(const std::string& in_catalog) {
  const std::vector<std::string> parts = split(in_catalog, '\0');
  return {.catalog = parts.at(0), .schema = parts.at(1), .name = parts.at(2)};
}

std::vector<std::string> list_databases(Session& session) {
  const std::string_view sql = session.dialect().list_databases;
  if (!sql.empty()) return first_column(session.query(std::string(sql)));
  return first_column(session.list(session.facts().has_schemas ? Listing::kSchemas : Listing::kCatalogs, {}));
}

std::vector<std::string> list_tables(Session& session, const std::string& schema, bool all) {
  std::vector<std::string> names;
  for (const Place& place : places_for(session, schema, "")) {
    for (const Row& table : session.list(Listing::kTables, place)) {
      if (std::ranges::contains(session.vendor().listed, text_at(table, listed::kTableType)) || (all && is_view(table)))
        names.push_back(text_at(table, listed::kName));
    }
    if (!names.empty()) break;
  }
  std::ranges::sort(names);
  return names;
}

std::optional<Table> find_table(Session& session, const std::string& schema, const std::string& name) {
  std::vector<Place> places = places_for(session, schema, name);
  // DATABASE.SCHEMA.TABLE arrives as a schema and a name with a dot.
  if (const size_t dot = name.find('.'); !schema.empty() && dot != std::string::npos) {
    for (Place place : places_for(session, name.substr(0, dot), name.substr(dot + 1))) {
      place.catalog = session.dialect().unquoted(schema).value_or(schema);
      places.push_back(std::move(place));
    }
  }
  for (const Place& place : places) {
    if (place.catalog != session.facts().catalog && !place.schema.empty()) continue;
    for (const Row& found : session.list(Listing::kTables, place)) {
      if (!equal_ignoring_case(text_at(found, listed::kName), place.name)) continue;
      const Place exact{
          .catalog = place.catalog, .schema = text_at(found, listed::kSchema), .name = text_at(found, listed::kName)};
      Table table = table_at(session, exact, !schema.empty());
      table.primary_key = primary_key_of(session, exact);
      if (!std::ranges::all_of(table.primary_key,
                               [&](const auto& part) { return std::ranges::contains(table.columns, part); })) {
        table.primary_key.clear();
      }
      table.is_view = is_view(found);
      if (table.is_view) table.obstacle = view_obstacle(exact.name);
      return table;
    }
  }
  // A public synonym, or a table along a search path or in another database, is in no listing of the schema.
  for (const Place& place : places) {
    try {
      return table_at(session, place, !schema.empty());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUsage) throw;
    }
  }
  return std::nullopt;
}

Footprint inspect(Session& session, const QueryShape& query) {
  const auto uses = [](std::string_view what) {
    Footprint footprint;
    footprint.blame_query(what);
    return footprint;
  };
  for (const std::string& word : query.names) {
    if (among(kSetWords, word)) return uses(word);
  }
  for (const std::string& function : query.functions) {
    const bool harmless = among(kAggregates, function) && !query.outer_functions.contains(function);
    if (!harmless && !among(kRowFunctions, function)) return uses(function + "()");
  }
  if (session.options().independent_readers) return {};
  std::set<std::string> words;
  for (const std::string& word : query.names) words.insert(lower(word));
  std::vector<std::string> schemas{own_schema(session)};
  if (session.facts().has_schemas) {
    for (const std::string& schema : first_column(session.list(Listing::kSchemas, {}))) {
      if (words.contains(lower(schema))) schemas.push_back(schema);
    }
  }
  for (const std::string& schema : schemas) {
    for (const Row& table : session.list(Listing::kTables, {.catalog = session.facts().catalog, .schema = schema})) {
      const std::string name = text_at(table, listed::kName);
      if (is_view(table) && words.contains(lower(name))) return {.obstacle = view_obstacle(name)};
    }
  }
  return {};
}

}  // namespace ladle::db::jdbc
