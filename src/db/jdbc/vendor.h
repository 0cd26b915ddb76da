#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "db/dialect.h"
#include "db/jdbc/protocol.h"
#include "db/url.h"
#include "types/column.h"

/// How the databases behind JDBC drivers differ, as data. In the templates, {} stands for a column or a value.
namespace ladle::db::jdbc {

inline constexpr std::string_view kOracle = "Oracle";
inline constexpr std::string_view kSqlServer = "SQL Server";

/// How a type is read and written.
struct TypeRule {
  /// The driver's name for it, in lower case and without sizes.
  std::string_view name;
  /// kDecimal stands for any exact number; the column's precision and scale decide the rest.
  Kind kind = Kind::kString;
  /// What Sqoop took it for. Unset for the driver's own code.
  std::optional<JdbcType> jdbc;
  Form form = Form::kText;
  /// As in ResultColumn.
  bool orderable = false;
  /// If set, the rule is only for columns of this precision.
  int only_precision = 0;
  /// The precision and scale, where the driver's are wrong.
  std::optional<std::pair<int, int>> size;
  /// As in Fetch.
  std::string_view expression;
  /// What a value is written through.
  std::string_view parameter = "?";
  /// As in TargetColumn. To fail it is a loss of precision.
  std::string_view (*check)(std::string_view) = nullptr;
  /// The driver's text for it need not be all of the value, so it is read only if the user asks for that.
  bool opaque = false;
};

/// Templates in which {date} and {time} stand for the ISO forms. An instant is given in UTC.
struct Literals {
  std::string_view date = "DATE '{date}'";
  std::string_view timestamp = "TIMESTAMP '{date} {time}'";
  std::string_view instant = "TIMESTAMP '{date} {time}+00:00'";
  /// For a timestamp with no more than `coarse_digits` of fraction, where columns of an older type need their own.
  std::string_view coarse;
  size_t coarse_digits = 0;
  /// Before a string for a column of national characters.
  std::string_view national;
};

/// For new tables.
struct TypeNames {
  std::string_view boolean = "BOOLEAN";
  std::string_view int32 = "INTEGER";
  std::string_view int64 = "BIGINT";
  std::string_view float32 = "REAL";
  std::string_view float64 = "DOUBLE PRECISION";
  int most_decimal_digits = 31;
  std::string_view date = "DATE";
  std::string_view time = "TIME(6)";
  std::string_view timestamp = "TIMESTAMP";
  std::string_view instant = "TIMESTAMP WITH TIME ZONE";
  std::string_view text = "CLOB";
  std::string_view key_text = "VARCHAR(255)";
  std::string_view bytes = "BLOB";
  std::string_view key_bytes = "VARBINARY(255)";
};

/// The levels of java.sql.Connection, and SQL Server's own.
enum class Isolation : uint16_t {
  kDefault = 0,
  kReadCommitted = 2,
  kRepeatableRead = 4,
  kH2Snapshot = 6,
  kSerializable = 8,
  kSqlServerSnapshot = 4096,
};

struct Vendor {
  /// For the few rules that are not data here, such as those for kOracle. It may be empty.
  std::string_view name;
  /// What follows "jdbc:", and the class of the driver that takes it.
  std::vector<std::pair<std::string_view, std::string_view>> schemes;
  /// Sqoop's connectors for it, without their packages.
  std::vector<std::string_view> managers;
  std::string_view jar = "the driver's jar";
  /// For the driver, unless the user sets them.
  std::vector<std::pair<std::string_view, std::string_view>> properties;
  /// Run on a connection that reads rows.
  std::vector<std::string_view> reading_setup;

  /// Its quote is the driver's unless it is a bracket.
  Dialect dialect;
  /// These come before the rules for JDBC's standard types.
  std::vector<TypeRule> types;
  /// The server has an exact text for every value, and takes it back. Dates and times travel as that text.
  std::optional<Form> own_text;
  /// The driver takes java.time's values but shifts those before 1582, so it is given a Calendar.
  bool times_by_calendar = false;
  /// If set, it is a number's digits in all where a column declares no scale.
  int floating_digits = 0;
  Literals literals;
  TypeNames type_names;
  /// If set, the one fetch size at which the driver streams.
  int streaming_fetch_size = 0;
  int largest_fetch = 10'000;

  /// Gives the session's own schema, if the driver may not know it.
  std::string_view current_schema;
  /// Under Ladle's own name, an import takes the columns that SELECT * leaves out too, as the native driver does.
  bool takes_hidden_columns = false;
  /// The types of table that Sqoop listed.
  std::vector<std::string_view> listed = {"TABLE", "BASE TABLE"};
  /// Queries for the time now, as a column without a zone would be given it and as an instant. The first that works
  /// is used.
  std::vector<std::string_view> local_clocks = {"VALUES (LOCALTIMESTAMP)", "VALUES (CURRENT_TIMESTAMP)",
                                                "SELECT CURRENT_TIMESTAMP"};
  std::vector<std::string_view> instant_clocks = {"VALUES (CURRENT_TIMESTAMP)", "SELECT CURRENT_TIMESTAMP"};

  /// At which a transaction sees one point in time without holding up writers, if there is such a level.
  Isolation isolation = Isolation::kDefault;
  /// If set, that level is used only if this query returns a row.
  std::string_view isolation_test;
  /// The errors by which a statement says that it reads something that this level is not for.
  std::vector<int> isolation_refusals;
  /// A moment is a token that names a point in time, such as an SCN. These are queries for that of the present, of
  /// which the first that works is used, and the statement that moves a session there.
  std::vector<std::string_view> moments;
  std::string_view join_moment;
  /// The token is only a number, so the first connection has to move there too, and needs no transaction.
  bool all_join = false;
  /// If set, what follows a table's name to read it at such a number. That needs fewer grants than moving the session.
  std::string_view as_of;
  /// One more query for that number, whose answer may be some seconds old.
  std::string_view lagging_moment;
  /// For the user: what the login needs for its connections to share a moment.
  std::string_view sharing_needs;
  /// The vendor's numbers of errors that a new start may get over.
  std::vector<int> conflicts;
  /// For a driver whose SQLSTATEs do not say whether a row is to blame. May be null.
  bool (*is_fault_of_row)(int code) = nullptr;
  /// A failed statement ends its transaction unless there is a savepoint.
  bool errors_abort = false;

  /// With {table}, {hints}, {source}, {on}, {set}, {names} and {values}. The target is `t`, and the one row is `s`.
  std::string_view merge;
  /// One column of {source}, with {parameter}, {type} and {name}. If empty, parameters stand where values are used.
  std::string_view merge_value = "{parameter}";
  std::string_view allow_identity_insert;
  /// A parameter that is compared with a CHAR as one, if ? is not.
  std::string_view padded_parameter = "?";
  /// Gives, for the table whose name is the string {}, its columns and ICU's names for their character sets. NULL
  /// stands for all columns.
  std::string_view code_pages;
};

/// That of the manager, or else of the URL, or else standard SQL.
const Vendor& vendor_of(const JdbcSettings& settings);

/// The driver class that usually takes the URL, or "".
std::string_view usual_driver(const JdbcSettings& settings);

/// A sentence on where the driver's jar goes.
std::string driver_advice(const Vendor& vendor);

}  // namespace ladle::db::jdbc
