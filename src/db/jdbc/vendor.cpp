#include "db/jdbc/vendor.h"

#include <algorithm>
#include <array>

namespace ladle::db::jdbc {
namespace {

constexpr Dialect kStandard{.columns_ignore_case = true,
                            .random = "",
                            .has_transactional_ddl = false,
                            .no_rows = "FROM {} WHERE 1 = 0",
                            .has_limit = false,
                            .sorts_as_it_compares = false};

// Where COUNT overflows at 2^31.
constexpr std::string_view kWideCount = "COALESCE(SUM(CAST(1 AS BIGINT)), 0)";

TypeRule as(std::string_view name, Kind kind, JdbcType jdbc, Form form) {
  return {.name = name, .kind = kind, .jdbc = jdbc, .form = form};
}

TypeRule key(TypeRule rule) {
  rule.orderable = true;
  return rule;
}

TypeRule through(std::string_view expression, TypeRule rule) {
  rule.expression = expression;
  return rule;
}

Vendor standard() {
  return {.dialect = kStandard,
          .types = {{.name = "uuid", .jdbc = JdbcType::kOther},
                    {.name = "json", .jdbc = JdbcType::kOther},
                    {.name = "decfloat", .kind = Kind::kDecimal, .jdbc = JdbcType::kDecimal, .size = {{0, 0}}}},
          .literals = {.date = "{d '{date}'}", .timestamp = "{ts '{date} {time}'}"}};
}

Vendor oracle() {
  Vendor vendor = standard();
  vendor.name = kOracle;
  vendor.schemes = {{"oracle:", "oracle.jdbc.OracleDriver"}};
  vendor.managers = {"OracleManager", "OraOopConnManager"};
  vendor.jar = "Oracle's driver, such as ojdbc8.jar,";
  // Otherwise they pass through NUMBER, which has fewer digits and no NaN.
  vendor.properties = {{"SetFloatAndDoubleUseBinary", "true"}};
  // DBMS_RANDOM would call PL/SQL for each row.
  vendor.dialect.random = "(ORA_HASH({}, 999999999) * 1E-9)";
  vendor.dialect.list_databases = "SELECT USERNAME FROM ALL_USERS ORDER BY 1";
  vendor.types.append_range(std::vector{
      key(as("date", Kind::kTimestamp, JdbcType::kTimestamp, Form::kTimestamp)),
      key(as("timestamp with time zone", Kind::kInstant, JdbcType::kTimestamp, Form::kInstant)),
      key(as("timestamp with local time zone", Kind::kInstant, JdbcType::kTimestamp, Form::kInstant)),
      as("binary_float", Kind::kFloat, JdbcType::kReal, Form::kFloat),
      as("binary_double", Kind::kDouble, JdbcType::kDouble, Form::kDouble),
      {.name = "float", .kind = Kind::kDecimal, .jdbc = JdbcType::kNumeric, .form = Form::kDecimal, .size = {{0, 0}}},
      // LONG RAW is a stream and no BLOB.
      as("long raw", Kind::kBinary, JdbcType::kLongVarBinary, Form::kBytes),
      as("intervalds", Kind::kString, JdbcType::kOther, Form::kText),
      as("intervalym", Kind::kString, JdbcType::kOther, Form::kText),
      through("XMLSERIALIZE(CONTENT {} AS CLOB)", as("sys.xmltype", Kind::kString, JdbcType::kOther, Form::kClob)),
  });
  vendor.floating_digits = 40;
  vendor.literals = {.instant = "TIMESTAMP '{date} {time} +00:00'",
                     // Compared with a TIMESTAMP, a DATE column is converted row by row.
                     .coarse = "TO_DATE('{date} {time}', 'YYYY-MM-DD HH24:MI:SS')",
                     .national = "N"};
  vendor.type_names = {.boolean = "NUMBER(1)",
                       .int32 = "NUMBER(10)",
                       .int64 = "NUMBER(19)",
                       .float32 = "BINARY_FLOAT",
                       .float64 = "BINARY_DOUBLE",
                       .most_decimal_digits = 38,
                       .time = "VARCHAR2(20)",
                       .key_text = "VARCHAR2(255 CHAR)",
                       .key_bytes = "RAW(255)"};
  // Drivers before 12c reserve the declared width of every column for each row.
  vendor.largest_fetch = 1000;
  vendor.current_schema = "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM DUAL";
  vendor.local_clocks = {"SELECT CAST(SYSTIMESTAMP AS TIMESTAMP) FROM DUAL"};
  vendor.instant_clocks = {"SELECT SYSTIMESTAMP FROM DUAL"};
  vendor.isolation = Isolation::kSerializable;
  vendor.moments = {"SELECT DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER() FROM DUAL", "SELECT CURRENT_SCN FROM V$DATABASE"};
  vendor.join_moment = "CALL DBMS_FLASHBACK.ENABLE_AT_SYSTEM_CHANGE_NUMBER({})";
  vendor.all_join = true;
  vendor.as_of = " AS OF SCN {}";
  vendor.lagging_moment = "SELECT TIMESTAMP_TO_SCN(SYSTIMESTAMP) FROM DUAL";
  vendor.sharing_needs = "the FLASHBACK privilege on another user's table or, for a query, EXECUTE on DBMS_FLASHBACK";
  // A table that was made or truncated just before the snapshot.
  vendor.conflicts = {1466};
  vendor.is_fault_of_row = [](int code) {
    return (code >= 20'000 && code < 21'000) || std::ranges::contains(std::array{1407, 1461, 12'899, 14'400}, code);
  };
  vendor.padded_parameter = "CAST(? AS CHAR(2000))";
  vendor.code_pages =
      "SELECT NULL, REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(VALUE, '^[A-Z]+[0-9]+', ''), '^MSWIN', 'windows-'),"
      " '^ISO8859P', 'ISO-8859-') FROM NLS_DATABASE_PARAMETERS WHERE PARAMETER = 'NLS_CHARACTERSET'";
  vendor.merge =
      "MERGE INTO {table} t USING DUAL ON ({on}){set} WHEN NOT MATCHED THEN INSERT ({names}) VALUES ({values})";
  // A long value cannot be bound in a select list.
  vendor.merge_value = "";
  return vendor;
}

// A datetime counts in 300ths of a second.
std::string_view check_datetime(std::string_view text) {
  const std::string_view fraction = text.substr(text.rfind('.') + 1);
  return fraction.size() == 3 && fraction[2] != '3' && fraction[2] != '7' ? "would be rounded to 1/300 s" : "";
}

std::string_view check_smalldatetime(std::string_view text) {
  return text.ends_with(":00.0") ? "" : "would be rounded to the minute";
}

Vendor sql_server() {
  Vendor vendor = standard();
  vendor.name = kSqlServer;
  vendor.schemes = {{"sqlserver:", "com.microsoft.sqlserver.jdbc.SQLServerDriver"},
                    {"jtds:sqlserver:", "net.sourceforge.jtds.jdbc.Driver"}};
  vendor.managers = {"SQLServerManager"};
  vendor.jar = "mssql-jdbc.jar, or jtds.jar for a jtds URL,";
  vendor.properties = {{"responseBuffering", "adaptive"}, {"sendTimeAsDatetime", "false"}};
  vendor.dialect.name_quote = '[';
  vendor.dialect.bracket_names = true;
  vendor.dialect.random = "RAND(CHECKSUM(NEWID()))";
  vendor.dialect.count = kWideCount;
  vendor.dialect.list_databases = "SELECT name FROM sys.databases ORDER BY 1";
  const auto rounded = [](std::string_view name, std::string_view parameter, auto check) {
    TypeRule rule = key(as(name, Kind::kTimestamp, JdbcType::kTimestamp, Form::kTimestamp));
    rule.parameter = parameter;
    rule.check = check;
    return rule;
  };
  vendor.types.append_range(std::vector<TypeRule>{
      // As a datetime2, one that ends in 3 or 7 would not equal the column's.
      rounded("datetime", "CAST(? AS datetime)", check_datetime),
      rounded("smalldatetime", "?", check_smalldatetime),
      // A java.sql.Time ends at milliseconds.
      as("time", Kind::kTime, JdbcType::kTime, Form::kText),
      // As in Sqoop, and only text keeps the offset.
      as("datetimeoffset", Kind::kString, JdbcType::kOther, Form::kText),
      {.name = "money", .kind = Kind::kDecimal, .form = Form::kDecimal, .orderable = true, .size = {{19, 4}}},
      {.name = "smallmoney", .kind = Kind::kDecimal, .form = Form::kDecimal, .orderable = true, .size = {{10, 4}}},
      key(as("uniqueidentifier", Kind::kString, JdbcType::kChar, Form::kText)),
      as("geometry", Kind::kBinary, JdbcType::kVarBinary, Form::kBytes),
      as("geography", Kind::kBinary, JdbcType::kVarBinary, Form::kBytes),
  });
  // Only the form with a T is read alike under every DATEFORMAT. Left as a string, it takes the column's own type.
  vendor.literals = {.date = "CAST('{date}' AS date)",
                     .timestamp = "CAST('{date}T{time}' AS datetime2(7))",
                     .coarse = "'{date}T{time}'",
                     .coarse_digits = 3,
                     .national = "N"};
  vendor.type_names = {.boolean = "BIT",
                       .float64 = "FLOAT",
                       .most_decimal_digits = 38,
                       .timestamp = "DATETIME2(6)",
                       .instant = "DATETIME2(6)",
                       .text = "NVARCHAR(MAX)",
                       .key_text = "NVARCHAR(255)",
                       .bytes = "VARBINARY(MAX)"};
  vendor.current_schema = "SELECT SCHEMA_NAME()";
  vendor.times_by_calendar = true;
  vendor.listed.emplace_back("VIEW");
  vendor.local_clocks = {"SELECT SYSDATETIME()"};
  vendor.isolation = Isolation::kSqlServerSnapshot;
  vendor.isolation_test = "SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1";
  // Another database that lacks the option, and linked servers.
  vendor.isolation_refusals = {3952, 3957, 7420};
  vendor.is_fault_of_row = [](int code) {
    constexpr std::array kCodes = {220, 232, 241, 242,  244,  245,  248,  295,  296,  298,
                                   515, 547, 550, 2601, 2627, 2628, 8114, 8115, 8152, 8169};
    return code >= 50'000 || std::ranges::contains(kCodes, code);
  };
  vendor.code_pages =
      "SELECT name, 'windows-' + CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS varchar(9)) FROM sys.columns"
      " WHERE object_id = OBJECT_ID({}) AND collation_name IS NOT NULL";
  vendor.merge =
      "MERGE INTO {table}{hints} AS t USING (VALUES ({source})) AS s ({names}) ON {on}{set} WHEN NOT MATCHED THEN"
      " INSERT ({names}) VALUES ({values});";
  vendor.allow_identity_insert = "SET IDENTITY_INSERT {} ON";
  return vendor;
}

Vendor db2() {
  Vendor vendor = standard();
  vendor.name = "DB2";
  vendor.schemes = {{"db2:", "com.ibm.db2.jcc.DB2Driver"}};
  vendor.managers = {"Db2Manager"};
  vendor.jar = "DB2's driver, db2jcc4.jar or jcc.jar,";
  // Without these, an error is only a code, and a column of a query is not named by its AS.
  vendor.properties = {{"retrieveMessagesFromServerOnGetMessage", "true"},
                       {"useJDBC4ColumnNameAndLabelSemantics", "1"}};
  vendor.dialect.random = "RAND()";
  vendor.dialect.count = kWideCount;
  vendor.types.push_back(as("xml", Kind::kString, JdbcType::kOther, Form::kText));
  vendor.times_by_calendar = true;
  vendor.floating_digits = 34;
  vendor.literals = {};
  vendor.type_names = {.time = "TIME", .instant = "TIMESTAMP", .text = "CLOB(1G)", .bytes = "BLOB(1G)"};
  vendor.local_clocks = {"SELECT CURRENT TIMESTAMP FROM SYSIBM.SYSDUMMY1"};
  vendor.merge =
      "MERGE INTO {table} AS t USING (VALUES ({source})) AS s ({names}) ON {on}{set} WHEN NOT MATCHED THEN INSERT"
      " ({names}) VALUES ({values})";
  // A parameter in a VALUES row has no type of its own.
  vendor.merge_value = "CAST({parameter} AS {type})";
  return vendor;
}

Vendor teradata() {
  Vendor vendor = standard();
  vendor.name = "Teradata";
  vendor.schemes = {{"teradata:", "com.teradata.jdbc.TeraDriver"}};
  vendor.jar = "Teradata's driver, terajdbc4.jar,";
  // In the driver's default, ASCII, the server replaces other characters, and in UTF8 it pads every CHAR.
  vendor.properties = {{"CHARSET", "UTF16"}};
  vendor.dialect.random = "(RANDOM(0, 999999999) / 1E9)";
  vendor.dialect.count = kWideCount;
  vendor.dialect.has_savepoints = false;
  vendor.types.append_range(std::vector{
      // The driver gives the fields at the value's own offset, which only its text shows.
      as("timestamp with time zone", Kind::kInstant, JdbcType::kTimestamp, Form::kText),
      // A java.sql.Time ends at milliseconds.
      as("time", Kind::kTime, JdbcType::kTime, Form::kText),
      {.name = "number", .kind = Kind::kDecimal, .form = Form::kDecimal, .only_precision = 40, .size = {{0, 0}}},
      as("time with time zone", Kind::kString, JdbcType::kOther, Form::kText),
  });
  vendor.floating_digits = 38;
  vendor.literals = {};
  vendor.type_names = {.boolean = "BYTEINT",
                       .most_decimal_digits = 38,
                       .text = "CLOB CHARACTER SET UNICODE",
                       .key_text = "VARCHAR(255) CHARACTER SET UNICODE",
                       .key_bytes = "VARBYTE(255)"};
  vendor.current_schema = "SELECT DATABASE";
  vendor.local_clocks = {"SELECT CAST(CURRENT_TIMESTAMP(6) AS TIMESTAMP(6))"};
  vendor.instant_clocks = {"SELECT CURRENT_TIMESTAMP(6)"};
  return vendor;
}

Vendor h2() {
  Vendor vendor = standard();
  vendor.schemes = {{"h2:", "org.h2.Driver"}};
  vendor.dialect.random = "RAND()";
  vendor.isolation = Isolation::kH2Snapshot;
  return vendor;
}

Vendor hsqldb() {
  Vendor vendor = standard();
  vendor.schemes = {{"hsqldb:", "org.hsqldb.jdbcDriver"}};
  // An embedded database would otherwise lose the commits of its last half second.
  vendor.properties = {{"shutdown", "true"}};
  vendor.times_by_calendar = true;
  return vendor;
}

Vendor postgres() {
  Vendor vendor = standard();
  vendor.schemes = {{"postgresql:", "org.postgresql.Driver"}};
  vendor.properties = {{"escapeSyntaxCallMode", "callIfNoReturn"}};
  vendor.reading_setup = {"SET row_security = off", "SET statement_timeout = 0",
                          "SET idle_in_transaction_session_timeout = 0", "SET IntervalStyle = postgres"};
  vendor.dialect = with_postgres_ways(vendor.dialect);
  vendor.dialect.random = "random()";
  vendor.dialect.list_databases = "SELECT datname FROM pg_database";
  vendor.dialect.overriding_identity = "OVERRIDING SYSTEM VALUE";
  vendor.dialect.has_transactional_ddl = true;
  vendor.types = {
      key(as("timestamptz", Kind::kInstant, JdbcType::kTimestamp, Form::kText)),
      {.name = "timetz", .jdbc = JdbcType::kOther},
      {.name = "numeric", .kind = Kind::kDecimal, .orderable = true},
      {.name = "money",
       .kind = Kind::kDecimal,
       .size = {{19, 2}},
       .expression = "{}::numeric",
       .parameter = "?::numeric"},
      {.name = "bit", .kind = Kind::kBoolean, .form = Form::kBoolean, .only_precision = 1},
      {.name = "bit", .jdbc = JdbcType::kOther},
      {.name = "xml", .jdbc = JdbcType::kOther, .expression = "{}::text"},
  };
  vendor.own_text = Form::kUntyped;
  vendor.literals = {.date = "'{date}'", .timestamp = "'{date} {time}'", .instant = "'{date} {time}+00'"};
  vendor.type_names = {
      .most_decimal_digits = 1000, .text = "TEXT", .key_text = "TEXT", .bytes = "BYTEA", .key_bytes = "BYTEA"};
  vendor.listed.emplace_back("PARTITIONED TABLE");
  vendor.isolation = Isolation::kRepeatableRead;
  vendor.moments = {"SELECT pg_export_snapshot()"};
  vendor.join_moment = "SET TRANSACTION SNAPSHOT '{}'";
  vendor.sharing_needs = "pg_export_snapshot()";
  vendor.errors_abort = true;
  return vendor;
}

Vendor mysql() {
  Vendor vendor = standard();
  vendor.schemes = {{"mysql:", "com.mysql.jdbc.Driver"}};
  // The driver would give a slow reader ten minutes, and the server one.
  vendor.properties = {{"rewriteBatchedStatements", "true"}, {"netTimeoutForStreamingResults", "0"}};
  vendor.reading_setup = {"SET net_write_timeout = 2147483"};
  vendor.takes_hidden_columns = true;
  vendor.dialect.backslash_escapes = true;
  vendor.dialect = with_mysql_ways(vendor.dialect);
  vendor.dialect.random = "RAND()";
  vendor.dialect.is_null = "{} <=> NULL";
  // The driver refuses or alters zero dates and times beyond a day, and the server prints a FLOAT with six digits.
  constexpr std::string_view kAsText = "CAST({} AS CHAR)";
  vendor.types = {
      key(through(kAsText, as("date", Kind::kDate, JdbcType::kDate, Form::kText))),
      key(through(kAsText, as("datetime", Kind::kTimestamp, JdbcType::kTimestamp, Form::kText))),
      through(kAsText, as("time", Kind::kTime, JdbcType::kTime, Form::kText)),
      {.name = "timestamp",
       .kind = Kind::kInstant,
       .expression = "CAST(IF(UNIX_TIMESTAMP({}) = 0, {}, TIMESTAMP '1970-01-01 00:00:00' + INTERVAL"
                     " ROUND(UNIX_TIMESTAMP({}) * 1000000) MICROSECOND) AS CHAR)",
       .parameter = "CONVERT_TZ(?, '+00:00', @@time_zone)"},
      through("{} + 0", as("year", Kind::kInt32, JdbcType::kDate, Form::kLong)),
      through("{} * 1e0", as("float", Kind::kFloat, JdbcType::kReal, Form::kDouble)),
      through("{} * 1e0", as("float unsigned", Kind::kFloat, JdbcType::kReal, Form::kDouble)),
      {.name = "bit", .kind = Kind::kBoolean, .form = Form::kLong, .only_precision = 1, .expression = "{} + 0"},
      as("bit", Kind::kBinary, JdbcType::kVarBinary, Form::kBytes),
      // An ENUM sorts by position and compares as text, and the driver calls it a CHAR.
      {.name = "char"},
  };
  vendor.own_text = Form::kText;
  vendor.literals = {.date = "'{date}'", .timestamp = "'{date} {time}'", .instant = "'{date} {time}'"};
  vendor.type_names = {.float32 = "FLOAT",
                       .most_decimal_digits = 65,
                       .timestamp = "DATETIME(6)",
                       .instant = "DATETIME(6)",
                       .text = "LONGTEXT",
                       .bytes = "LONGBLOB"};
  vendor.streaming_fetch_size = INT32_MIN;
  vendor.listed.emplace_back("VIEW");
  vendor.local_clocks = {"SELECT CAST(NOW(6) AS CHAR)"};
  vendor.instant_clocks = vendor.local_clocks;
  vendor.isolation = Isolation::kRepeatableRead;
  return vendor;
}

const std::vector<Vendor>& vendors() {
  static const std::vector<Vendor> all{oracle(), sql_server(), db2(),   teradata(), h2(),
                                       hsqldb(), postgres(),   mysql(), standard()};
  return all;
}

std::string_view driver_in(const Vendor& vendor, const JdbcSettings& settings) {
  for (const auto& [scheme, driver] : vendor.schemes) {
    if (lower(settings.url).starts_with(fmt::format("jdbc:{}", scheme))) return driver;
  }
  return "";
}

const Vendor& vendor_by_url(const JdbcSettings& settings) {
  const auto found = std::ranges::find_if(vendors(), [&](const Vendor& v) { return !driver_in(v, settings).empty(); });
  return found == vendors().end() ? vendors().back() : *found;
}

}  // namespace

const Vendor& vendor_of(const JdbcSettings& settings) {
  const std::string manager = settings.manager.substr(settings.manager.rfind('.') + 1);
  const auto found =
      std::ranges::find_if(vendors(), [&](const Vendor& v) { return std::ranges::contains(v.managers, manager); });
  return found == vendors().end() ? vendor_by_url(settings) : *found;
}

std::string_view usual_driver(const JdbcSettings& settings) { return driver_in(vendor_by_url(settings), settings); }

std::string driver_advice(const Vendor& vendor) {
  return fmt::format(
      "Put {} in $LADLE_HOME/drivers (by default ~/.ladle/drivers) or $SQOOP_HOME/lib, or name it in -libjars or "
      "$HADOOP_CLASSPATH.",
      vendor.jar);
}

}  // namespace ladle::db::jdbc
