#include "option/shared.h"

#include <array>

namespace ladle {
namespace {

using namespace group;
using enum Support;

// clang-format off
constexpr auto kOfConnection = std::to_array<Option>({
    {"connect", "URL", kConnection, "jdbc:mysql://HOST/DATABASE, jdbc:postgresql://HOST/DATABASE, jdbc:sqlite:FILE or any JDBC driver's"},
    {"username", "NAME", kConnection | kSync, "The login"},
    {"password", "TEXT", kConnection | kSync, "Its password, which other users of the machine can see"},
    {"P", "", kConnection | kSync, "Ask for the password", kWorks, 'P'},
    {"password-file", "PATH", kConnection | kSync, "Read the password from a file"},
    {"password-alias", "NAME", kConnection, "Read the password from a Hadoop credential store"},
    {"connection-param-file", "FILE", kConnection, "More URL parameters, as Java properties"},
    {"driver", "CLASS", kConnection, "A JDBC driver. MySQL, PostgreSQL and SQLite stay native, with names matched in any case"},
    {"connection-manager", "CLASS", kConnection, "One of Sqoop's connectors, to choose a dialect; GenericJdbcManager always uses JDBC"},
    Option{"metadata-transaction-isolation-level", "NAME", kConnection, "The isolation of catalog queries", kNoEffect}.one_of("TRANSACTION_NONE TRANSACTION_READ_UNCOMMITTED TRANSACTION_READ_COMMITTED TRANSACTION_REPEATABLE_READ TRANSACTION_SERIALIZABLE"),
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
    {"compress", "", kImport, "Compress with the format's usual codec", kWorks, 'z'},
    {"compression-codec", "NAME", kImport, "gzip, deflate, bzip2, snappy, lz4, zstd, lzo, lzop or none, or a Hadoop codec's class"},
    {"inline-lob-limit", "BYTES", kImport, "Put larger objects in side files; 16 MB by default"},
    {"temporary-rootdir", "DIR", kConnection, "Where Sqoop staged files; Ladle stages beside the target", kNoEffect},
    {"parquet-configurator-implementation", "NAME", kConnection, "Which Java library writes Parquet", kNoEffect},
});

constexpr auto kOfModes = std::to_array<Option>({
    {"append", "", kOneTable | kAllTables, "Add files to the directory"},
    {"delete-target-dir", "", kOneTable | kMainframe | kAllTables, "Replace the directory, once the new data is complete"},
    Option{"replace", "", kOneTable | kAllTables | kLoad | kNew, "Replace the target's rows, all or nothing"}.excluding("append incremental merge-key update-key call hcatalog-table"),
    {"merge-key", "LIST", kOneTable | kMerge | kCopy, "The columns by which a newer row replaces an older one"},
    {"validate", "", kValidate, "Read the files back, or count the table's rows, before the commit"},
    {"validator", "CLASS", kValidate, "What compares them", kNoEffect},
    {"validation-threshold", "CLASS", kValidate, "How near they must be", kNoEffect},
    {"validation-failurehandler", "CLASS", kValidate, "What to do if they differ; Ladle always fails", kNoEffect},
});

constexpr auto kOfWritingText = std::to_array<Option>({
    {"fields-terminated-by", "CHAR", kTextOut, "Between fields; a comma by default"},
    {"lines-terminated-by", "CHAR", kTextOut, "After each row; \\n by default"},
    {"enclosed-by", "CHAR", kTextOut, "Around every field"},
    {"optionally-enclosed-by", "CHAR", kTextOut, "Around a field that holds a delimiter"},
    {"escaped-by", "CHAR", kTextOut, "Before a delimiter or quote within a field"},
    {"mysql-delimiters", "", kTextOut, "Comma, \\n, escaped by \\ and optionally enclosed by '"},
    {"null-string", "TEXT", kHive | kCodegen, "Written for NULL in a string column; null by default"},
    {"null-non-string", "TEXT", kCodegen, "Written for NULL in any other column; null by default"},
    Option{"hive-drop-import-delims", "", kHive, R"(Remove \n, \r and \001 from strings in text)"}.excluding("hive-delims-replacement"),
    {"hive-delims-replacement", "TEXT", kHive, "Replace each of them instead"},
    {"sqoop2-files", "", kNew, "Write and read files as Sqoop 2 did"},
    {"sqoop2-null", "TEXT", kNew, "What stands for NULL in them"},
});

constexpr auto kOfReadingText = std::to_array<Option>({
    {"input-fields-terminated-by", "CHAR", kTextIn, "Between fields"},
    {"input-lines-terminated-by", "CHAR", kTextIn, "After each row"},
    {"input-enclosed-by", "CHAR", kTextIn, "Around every field"},
    {"input-optionally-enclosed-by", "CHAR", kTextIn, "Around some fields"},
    {"input-escaped-by", "CHAR", kTextIn, "Before a character that is to be taken as it is"},
    Option{"input-quotes", "none|doubled|backslash", kTextIn | kOurs, "A quote is data, or encloses a field in which it is doubled or escaped as Spark does"}.one_of("none doubled backslash"),
    {"input-null-string", "TEXT", kCodegen, "Read as NULL in a string column"},
    {"input-null-non-string", "TEXT", kCodegen, "Read as NULL in any other column"},
});

constexpr auto kOfValues = std::to_array<Option>({
    Option{"types", "NAME", kLadle | kOurs, "logical (real decimals, dates and timestamps) or sqoop (Sqoop's mapping)"}.one_of("logical sqoop"),
    {"time-zone", "ZONE", kLadle | kOurs, "The zone that instants are shown in, such as UTC, Europe/Paris or +05:30"},
    {"allow-loss", "KINDS", kLadle | kOurs, "Go on despite: delimiters, null-text, tinyint1, zero-dates, precision, range, missing-fields, late-rows, skipped-rows; sqoop for what Sqoop went on with; or all"},
});

constexpr auto kOfRecords = std::to_array<Option>({
    {"map-column-java", "COLUMN=TYPE,...", kCodegen | kCopy, "Convert columns to String, Integer, Long, Float, Double and so on"},
    {"optional-mappings", "", kNew, "--map-column-java may name columns that the source lacks"},
    {"escape-mapping-column-names", "BOOL", kCodegen, "Match those columns by their Java names; both names always match", kNoEffect},
    Option{"class-name", "NAME", kCodegen | kMerge, "The record class"}.excluding("package-name"),
    {"package-name", "NAME", kCodegen, "Its package"},
    {"outdir", "DIR", kCodegen, "Where its source goes"},
    {"bindir", "DIR", kCodegen, "Where its jar goes"},
    {"delete-compile-dir", "", kCodegen, "Remove the jar afterwards", kNoEffect},
    Option{"jar-file", "FILE", kCodegen | kMerge, "Use a record class made earlier"}.needing("class-name"),
});

constexpr auto kOfRunning = std::to_array<Option>({
    {"num-mappers", "N", kImport | kExport | kCopy | kSync, "The most connections or readers, and the most files; 4 by default", kWorks, 'm'},
    {"max-rows-per-second", "N", kImport | kExport | kCopy | kOurs, "Spare the database: the most rows for all connections together"},
    {"max-bytes-per-second", "BYTES", kImport | kExport | kCopy | kOurs, "The same for the size of their values, before any compression"},
    {"retries", "N", kImport | kLoad | kOurs, "How often to start over after a lost connection or a deadlock; 3 by default"},
    {"retry-wait", "SECONDS", kImport | kLoad | kOurs, "The first pause before that, 1 by default; each is four times the last"},
    {"report", "FILE", kImport | kLoad | kMerge | kJob | kSync | kNew, "Write the run's outcome, counts, timings and files here as JSON"},
    Option{"runner", "NAME", kImport | kExport | kCopy | kOurs, "local, or yarn to run the tasks on a Hadoop cluster"}.one_of("local yarn"),
    {"mapreduce-job-name", "NAME", kImport | kExport, "The job's name under --runner yarn"},
    {"hadoop-mapred-home", "DIR", kConnection, "Where hadoop-streaming.jar is, for --runner yarn"},
    {"hadoop-home", "DIR", kConnection, "Where bin/hadoop is, for --runner yarn"},
    {"skip-dist-cache", "", kConnection, "Ship no jars to the cluster", kNoEffect},
    {"throw-on-error", "", kConnection, "Rethrow Java exceptions", kNoEffect},
    {"identity", "TEXT", kNew, "What tells the job from all others, in place of what it reads"},
});

constexpr auto kOfVerify = std::to_array<Option>({
    Option{"left", "PATH", kVerify | kNew, "Compare these files, rather than a table"},
    Option{"right", "PATH", kVerify | kNew, "with these"},
    {"key", "LIST", kVerify | kNew, "The columns that name a row; by default the primary key"},
});

constexpr auto kOfCat = std::to_array<Option>({
    {"schema", "", kCat, "Show the columns and their types instead of the rows"},
    {"limit", "N", kCat, "Show only the first N rows"},
});

constexpr auto kOfMerge = std::to_array<Option>({
    {"new-data", "DIR", kMerge, "The newer rows"},
    {"onto", "DIR", kMerge, "The older rows"},
});

constexpr auto kOfJobs = std::to_array<Option>({
    {"create", "NAME", kJob, "Save the command after -- as a job"},
    {"delete", "NAME", kJob, "Remove a job"},
    {"exec", "NAME", kJob, "Run a job, with any options after -- in place of its own"},
    {"list", "", kJob, "List the jobs"},
    {"show", "NAME", kJob, "Show a job"},
    {"history", "NAME", kJob, "Show a job's runs"},
    {"migrate", "SOURCE", kJob, "Copy Sqoop's jobs from its metastore.db.script, or from a database's URL"},
    {"meta-connect", "URL", kJob | kSync, "A PostgreSQL, MySQL or SQLite store, in place of the one in $LADLE_HOME"},
    {"meta-username", "NAME", kJob | kSync, "Its login"},
    {"meta-password", "TEXT", kJob | kSync, "Its password"},
    {"shutdown", "", kMetastore, "Stop the metastore"},
});

constexpr auto kOfSync = std::to_array<Option>({
    Option{"plan", "", kSync | kNew, "List each table's mode, target and next step, and change nothing"}.excluding("verify drop runs"),
    Option{"follow", "", kSync | kNew, "Go on applying the log, and running the other tables, until stopped"}.excluding("plan verify drop runs"),
    {"follow-interval", "N", kSync | kNew, "Seconds between the runs of those other tables, and between looks for new ones (default 60)"},
    {"metrics-address", "HOST:PORT", kSync | kNew, "Where --follow serves Prometheus metrics, or none (default 127.0.0.1:9494)"},
    {"only", "GLOBS", kSync | kNew, "Run only these tables"},
    Option{"reload", "GLOBS", kSync | kNew, "Copy these tables afresh"}.excluding("verify drop"),
    Option{"verify", "", kSync | kNew, "Compare each target with its source, and change nothing"}.excluding("drop runs"),
    Option{"drop", "", kSync | kNew, "Remove the positions, the history and what was made on the source, and leave the targets"}.excluding("only runs"),
    {"runs", "", kSync | kNew, "Show the history"},
    Option{"init", "URL", kSync | kNew, "Write a commented file for this database, to PATH or standard output"}.excluding("plan verify drop runs"),
    {"json-schema", "", kSync | kNew, "Print the file's JSON Schema, for editors"},
});

constexpr auto kOfAll = std::to_array<Option>({
    {"help", "", kBasic, "Print this help"},
    {"verbose", "", kBasic, "Log each SQL statement"},
    {"log-format", "NAME", kBasic | kOurs, "text, or json for one object on each line"},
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
