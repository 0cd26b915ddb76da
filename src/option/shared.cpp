#include "option/shared.h"

#include <array>

namespace ladle {
namespace {

using namespace group;
using enum Support;

// clang-format off
constexpr auto kOfConnection = std::to_array<Option>({
    {"connect", "URL", kConnection, "The database: jdbc:mysql://HOST/DATABASE, jdbc:postgresql://HOST/DATABASE, jdbc:sqlite:FILE or another JDBC URL"},
    {"username", "NAME", kConnection | kSync, "The user to log in as"},
    {"password", "TEXT", kConnection | kSync, "The password. Other users of the machine can see it, so prefer -P or --password-file"},
    {"P", "", kConnection | kSync, "Ask for the password", kWorks, 'P'},
    {"password-file", "PATH", kConnection | kSync, "Read the password from a file"},
    {"password-alias", "NAME", kConnection, "Read the password from a Hadoop credential store"},
    {"connection-param-file", "FILE", kConnection, "Read more URL parameters from a Java properties file"},
    {"driver", "CLASS", kConnection, "The JDBC driver's class. MySQL, PostgreSQL and SQLite are still reached without Java, and their names then match in any case"},
    {"connection-manager", "CLASS", kConnection, "One of Sqoop's manager classes, which chooses the SQL dialect. GenericJdbcManager forces the use of JDBC"},
    Option{"metadata-transaction-isolation-level", "NAME", kConnection, "The isolation level of queries for metadata", kNoEffect}.one_of("TRANSACTION_NONE TRANSACTION_READ_UNCOMMITTED TRANSACTION_READ_COMMITTED TRANSACTION_REPEATABLE_READ TRANSACTION_SERIALIZABLE"),
    {"relaxed-isolation", "", kConnection, "Read uncommitted rows; Ladle always reads one snapshot", kNoEffect},
    {"oracle-escaping-disabled", "BOOL", kConnection, "Leave Oracle's names unquoted", kNoEffect},
    {"parameters", "TEXT", kNew, "More URL parameters, as a packed map"},
});

constexpr auto kOfFiles = std::to_array<Option>({
    Option{"target-dir", "DIR", kOneTable | kMerge | kMainframe, "The output directory, or - for standard output; by default the table's name"}.excluding("warehouse-dir"),
    {"warehouse-dir", "DIR", kImport, "Write to DIR/TABLE"},
    {"as-textfile", "", kImport, "Write delimited text, which is the default"},
    {"as-parquetfile", "", kImport, "Write Parquet"},
    {"as-avrodatafile", "", kImport, "Write Avro"},
    {"as-sequencefile", "", kImport, "Write SequenceFiles"},
    {"as-orcfile", "", kImport | kNew, "Write ORC"},
    {"compress", "", kImport, "Compress with the format's default codec", kWorks, 'z'},
    {"compression-codec", "NAME", kImport, "gzip, deflate, bzip2, snappy, lz4, zstd, lzo, lzop or none, or a Hadoop codec's class"},
    {"inline-lob-limit", "BYTES", kImport, "Put a BLOB or CLOB that is larger than this in a separate file; 16 MB by default"},
    {"temporary-rootdir", "DIR", kConnection, "Where Sqoop staged files; Ladle stages beside the target", kNoEffect},
    {"parquet-configurator-implementation", "NAME", kConnection, "Which Java library writes Parquet", kNoEffect},
});

constexpr auto kOfModes = std::to_array<Option>({
    {"append", "", kOneTable | kAllTables, "Add files to the directory"},
    {"delete-target-dir", "", kOneTable | kMainframe | kAllTables, "Replace the directory, once the new data is complete"},
    Option{"replace", "", kOneTable | kAllTables | kLoad | kNew, "Replace all of the target's rows. A failure leaves the old ones"}.excluding("append incremental merge-key update-key call hcatalog-table"),
    {"merge-key", "LIST", kOneTable | kMerge | kCopy, "The key columns: a newer row replaces an older one with the same key"},
    {"validate", "", kValidate, "Before committing, read the files back (import) or count the table's rows (export), and fail on a difference"},
    {"validator", "CLASS", kValidate, "The Java class that compares the row counts", kNoEffect},
    {"validation-threshold", "CLASS", kValidate, "The Java class that says how far the row counts may differ", kNoEffect},
    {"validation-failurehandler", "CLASS", kValidate, "The Java class that handles a difference; Ladle always fails", kNoEffect},
});

constexpr auto kOfWritingText = std::to_array<Option>({
    {"fields-terminated-by", "CHAR", kTextOut, "Write this between fields; a comma by default"},
    {"lines-terminated-by", "CHAR", kTextOut, "Write this after each row; \\n by default"},
    {"enclosed-by", "CHAR", kTextOut, "Write this around every field"},
    {"optionally-enclosed-by", "CHAR", kTextOut, "Write this around a field that holds a delimiter"},
    {"escaped-by", "CHAR", kTextOut, "Write this before a delimiter or quote within a field"},
    {"mysql-delimiters", "", kTextOut, "Use MySQL's delimiters: comma and \\n, escaped by \\ and optionally enclosed by '"},
    {"null-string", "TEXT", kHive | kCodegen, "Written for NULL in a string column; null by default"},
    {"null-non-string", "TEXT", kCodegen, "Written for NULL in any other column; null by default"},
    Option{"hive-drop-import-delims", "", kHive, R"(Remove \n, \r and \001 from strings in text)"}.excluding("hive-delims-replacement"),
    {"hive-delims-replacement", "TEXT", kHive, R"(Replace \n, \r and \001 in strings with this text)"},
    {"sqoop2-files", "", kNew, "Write and read files as Sqoop 2 did"},
    {"sqoop2-null", "TEXT", kNew, "What stands for NULL in them"},
});

constexpr auto kOfReadingText = std::to_array<Option>({
    {"input-fields-terminated-by", "CHAR", kTextIn, "The character between the input's fields"},
    {"input-lines-terminated-by", "CHAR", kTextIn, "The character after each of the input's rows"},
    {"input-enclosed-by", "CHAR", kTextIn, "The quote around every field of the input"},
    {"input-optionally-enclosed-by", "CHAR", kTextIn, "The quote around some fields of the input"},
    {"input-escaped-by", "CHAR", kTextIn, "The character that makes the next one plain data"},
    Option{"input-quotes", "none|doubled|backslash", kTextIn | kOurs, "How the input uses quotes: as plain data (none), or around fields, with a quote inside written twice (doubled) or after a backslash, as by Spark (backslash)"}.one_of("none doubled backslash"),
    {"input-null-string", "TEXT", kCodegen, "Read as NULL in a string column"},
    {"input-null-non-string", "TEXT", kCodegen, "Read as NULL in any other column"},
});

constexpr auto kOfValues = std::to_array<Option>({
    Option{"types", "NAME", kLadle | kOurs, "The column types to write: logical (real decimals, dates and timestamps) or sqoop (those that Sqoop wrote)"}.one_of("logical sqoop"),
    {"time-zone", "ZONE", kLadle | kOurs, "The zone in which timestamps that have a zone are written, such as UTC, Europe/Paris or +05:30"},
    {"allow-loss", "KINDS", kLadle | kOurs, "Go on when data cannot be kept exactly, for these kinds of loss: delimiters, null-text, tinyint1, zero-dates, precision, range, missing-fields, late-rows, skipped-rows; sqoop for those that Sqoop accepted; or all"},
});

constexpr auto kOfRecords = std::to_array<Option>({
    {"map-column-java", "COLUMN=TYPE,...", kCodegen | kCopy, "Convert columns to String, Integer, Long, Float, Double and so on"},
    {"optional-mappings", "", kNew, "--map-column-java may name columns that the source lacks"},
    {"escape-mapping-column-names", "BOOL", kCodegen, "Match the columns of --map-column-java by their Java names; Ladle takes either name", kNoEffect},
    Option{"class-name", "NAME", kCodegen | kMerge, "The name of the generated Java record class"}.excluding("package-name"),
    {"package-name", "NAME", kCodegen, "The package of the record class"},
    {"outdir", "DIR", kCodegen, "The directory for the record class's source"},
    {"bindir", "DIR", kCodegen, "The directory for the record class's jar"},
    {"delete-compile-dir", "", kCodegen, "Remove the record class's jar afterwards", kNoEffect},
    Option{"jar-file", "FILE", kCodegen | kMerge, "Use a record class made earlier"}.needing("class-name"),
});

constexpr auto kOfRunning = std::to_array<Option>({
    {"num-mappers", "N", kImport | kExport | kCopy | kSync, "Work in parallel with up to N connections or readers, and write up to N files; 4 by default", kWorks, 'm'},
    {"max-rows-per-second", "N", kImport | kExport | kCopy | kOurs, "Limit the rows per second, over all connections together, to spare the database"},
    {"max-bytes-per-second", "BYTES", kImport | kExport | kCopy | kOurs, "Limit the bytes of values per second, over all connections together and before any compression"},
    {"retries", "N", kImport | kLoad | kOurs, "How many times to start over after a lost connection or a deadlock; 3 by default"},
    {"retry-wait", "SECONDS", kImport | kLoad | kOurs, "The pause before the first retry, 1 by default. Each later pause is four times as long"},
    {"report", "FILE", kImport | kLoad | kMerge | kJob | kSync | kNew, "Write the run's outcome, counts, timings and files here as JSON"},
    {"metrics-file", "FILE", kImport | kLoad | kMerge | kJob | kSync | kNew, "Keep the run's progress and outcome here, for Prometheus's textfile collector"},
    Option{"runner", "NAME", kImport | kExport | kCopy | kOurs, "Where the tasks run: local (in this process) or yarn (on a Hadoop cluster)"}.one_of("local yarn"),
    {"mapreduce-job-name", "NAME", kImport | kExport, "The job's name under --runner yarn"},
    {"hadoop-mapred-home", "DIR", kConnection, "Where hadoop-streaming.jar is, for --runner yarn"},
    {"hadoop-home", "DIR", kConnection, "Where bin/hadoop is, for --runner yarn"},
    {"skip-dist-cache", "", kConnection, "Ship no jars to the cluster", kNoEffect},
    {"throw-on-error", "", kConnection, "Rethrow Java exceptions", kNoEffect},
    {"identity", "TEXT", kNew, "What tells the job from all others, in place of what it reads"},
});

constexpr auto kOfVerify = std::to_array<Option>({
    Option{"left", "PATH", kVerify | kNew, "The files to compare, in place of a table"},
    Option{"right", "PATH", kVerify | kNew, "The files to compare those of --left with"},
    {"key", "LIST", kVerify | kNew, "The columns that identify a row; by default the primary key"},
});

constexpr auto kOfCat = std::to_array<Option>({
    {"schema", "", kCat, "Show the columns and their types instead of the rows"},
    {"limit", "N", kCat, "Show only the first N rows"},
});

constexpr auto kOfMerge = std::to_array<Option>({
    {"new-data", "DIR", kMerge, "The directory with the newer rows"},
    {"onto", "DIR", kMerge, "The directory with the older rows"},
});

constexpr auto kOfJobs = std::to_array<Option>({
    {"create", "NAME", kJob, "Save the command after -- as a job"},
    {"delete", "NAME", kJob, "Remove a job"},
    {"exec", "NAME", kJob, "Run a job. Options after -- override the saved ones"},
    {"list", "", kJob, "List the jobs"},
    {"show", "NAME", kJob, "Show a job"},
    {"history", "NAME", kJob, "Show a job's runs"},
    {"migrate", "SOURCE", kJob, "Copy Sqoop's jobs from its metastore.db.script, or from a database's URL"},
    {"meta-connect", "URL", kJob | kSync, "Keep jobs and positions in this PostgreSQL, MySQL or SQLite database, rather than in $LADLE_HOME"},
    {"meta-username", "NAME", kJob | kSync, "The user for --meta-connect"},
    {"meta-password", "TEXT", kJob | kSync, "The password for --meta-connect"},
    {"shutdown", "", kMetastore, "Stop the metastore"},
});

constexpr auto kOfSync = std::to_array<Option>({
    Option{"plan", "", kSync | kNew, "List each table's mode, target and next step, and change nothing"}.excluding("verify drop runs"),
    Option{"follow", "", kSync | kNew, "Keep running until stopped: apply changes from the database's log, and sync the other tables at intervals"}.excluding("plan verify drop runs"),
    {"follow-interval", "N", kSync | kNew, "Under --follow, the seconds between syncs of tables that do not use the log, and between checks for new tables; 60 by default"},
    {"metrics-address", "HOST:PORT", kSync | kNew, "Where --follow serves Prometheus metrics, or none; 127.0.0.1:9494 by default"},
    {"only", "GLOBS", kSync | kNew, "Sync only the tables that match these patterns"},
    Option{"reload", "GLOBS", kSync | kNew, "Copy the tables that match these patterns again in full, replacing their targets' rows"}.excluding("verify drop"),
    Option{"verify", "", kSync | kNew, "Compare each target with its source, and change nothing"}.excluding("drop runs"),
    Option{"drop", "", kSync | kNew, "Remove the sync's saved positions, its history and what it made in the source, such as a replication slot. The targets stay"}.excluding("only runs"),
    {"runs", "", kSync | kNew, "Show the sync's past runs"},
    Option{"init", "URL", kSync | kNew, "Write a commented sync file for this database, to PATH or standard output"}.excluding("plan verify drop runs"),
    {"json-schema", "", kSync | kNew, "Print the JSON Schema of sync files, for editors"},
});

constexpr auto kOfAll = std::to_array<Option>({
    {"help", "", kBasic, "Print this help"},
    {"verbose", "", kBasic, "Log each SQL statement"},
    {"log-format", "NAME", kBasic | kOurs, "The form of log lines: text, or json for one JSON object per line"},
});
// clang-format on

constexpr auto kGeneralSets = std::to_array<OptionSet>({
    {"Values (also -D ladle.NAME=VALUE)", kOfValues},
    {"Java types and the record class", kOfRecords},
    {"Running", kOfRunning},
    {"What to compare", kOfVerify},
    {"What to show", kOfCat},
    {"Merge", kOfMerge},
    {"Saved jobs", kOfJobs},
    {"Sync", kOfSync},
    {"General", kOfAll},
});

}  // namespace

constinit const OptionSet kConnectionOptions{"Connection", kOfConnection};
constinit const OptionSet kFileOptions{"Writing files", kOfFiles};
constinit const OptionSet kWritingText{"Writing text", kOfWritingText};
constinit const OptionSet kReadingText{"Reading text", kOfReadingText};
constinit const OptionSet kModeOptions{"What becomes of the target", kOfModes};

std::span<const OptionSet> general_options() { return kGeneralSets; }

}  // namespace ladle
