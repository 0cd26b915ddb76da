#include "cli/sqoop_keys.h"

#include <algorithm>
#include <array>

#include "cli/tools.h"
#include "core/error.h"
#include "option/values.h"

namespace ladle::cli {
namespace {

using Values = store::Command::Values;

enum class Form : uint8_t {
  kText,
  kFlag,       // true or false.
  kCharacter,  // Its code in decimal.
  kPairs,      // A key for each column, after a dot.
};

struct Key {
  std::string_view key;
  std::string_view option;
  Form form = Form::kText;
  /// What Sqoop saved when the option was not given, if anything.
  std::string_view absent;
};

using enum Form;

// clang-format off
constexpr auto kKeys = std::to_array<Key>({
    {"db.connect.string", "connect"}, {"db.username", "username"}, {"db.password", "password"},
    {"db.require.password", "P", kFlag}, {"db.password.file", "password-file"}, {"db.password.alias", "password-alias"},
    {"jdbc.driver.class", "driver"}, {"connection.manager", "connection-manager"},
    {"relaxed.isolation", "relaxed-isolation", kFlag}, {"verbose", "verbose", kFlag},

    {"db.table", "table"}, {"db.column.list", "columns"}, {"db.where.clause", "where"}, {"db.query", "query"},
    {"db.query.boundary", "boundary-query"}, {"db.split.column", "split-by"}, {"split.limit", "split-limit", kText, "null"},
    {"reset.onemapper", "autoreset-to-one-mapper", kFlag}, {"import.fetch.size", "fetch-size", kText, "null"},
    {"import.all_tables.exclude", "exclude-tables"}, {"direct.import", "direct", kFlag},
    {"import.direct.split.size", "direct-split-size", kText, "0"},
    {"import.max.inline.lob.size", "inline-lob-limit", kText, "16777216"},
    {"mapreduce.num.mappers", "num-mappers", kText, "4"}, {"mapreduce.job.name", "mapreduce-job-name"},

    {"hdfs.target.dir", "target-dir"}, {"hdfs.warehouse.dir", "warehouse-dir"}, {"hdfs.append.dir", "append", kFlag},
    {"hdfs.delete-target.dir", "delete-target-dir", kFlag}, {"enable.compression", "compress", kFlag},
    {"compression.codec", "compression-codec"}, {"temporary.dirRoot", "temporary-rootdir", kText, "_sqoop"},

    {"incremental.col", "check-column"}, {"merge.key.col", "merge-key"}, {"merge.old.path", "onto"},
    {"merge.new.path", "new-data"},

    {"codegen.output.delimiters.field", "fields-terminated-by", kCharacter, "44"},
    {"codegen.output.delimiters.record", "lines-terminated-by", kCharacter, "10"},
    {"codegen.output.delimiters.escape", "escaped-by", kCharacter, "0"},
    {"codegen.output.delimiters.enclose", "optionally-enclosed-by", kCharacter, "0"},
    {"codegen.input.delimiters.field", "input-fields-terminated-by", kCharacter, "0"},
    {"codegen.input.delimiters.record", "input-lines-terminated-by", kCharacter, "0"},
    {"codegen.input.delimiters.escape", "input-escaped-by", kCharacter, "0"},
    {"codegen.input.delimiters.enclose", "input-optionally-enclosed-by", kCharacter, "0"},
    {"null.string", "null-string"}, {"null.non-string", "null-non-string"},
    {"input.null.string", "input-null-string"}, {"input.null.non-string", "input-null-non-string"},

    {"codegen.output.dir", "outdir", kText, "."}, {"codegen.compile.dir", "bindir"},
    {"codegen.java.packagename", "package-name"}, {"codegen.java.classname", "class-name"}, {"codegen.jar.file", "jar-file"},
    {"map.column.java", "map-column-java", kPairs}, {"map.column.hive", "map-column-hive", kPairs},

    {"export.source.dir", "export-dir"}, {"export.update.col", "update-key"}, {"db.export.staging.table", "staging-table"},
    {"db.clear.staging.table", "clear-staging-table", kFlag}, {"db.export.call", "call"}, {"db.batch", "batch", kFlag},

    {"hive.import", "hive-import", kFlag}, {"hive.overwrite.table", "hive-overwrite", kFlag},
    {"hive.fail.table.exists", "create-hive-table", kFlag}, {"hive.table.name", "hive-table"},
    {"hive.database.name", "hive-database"}, {"hive.external.table.dir", "external-table-dir"},
    {"hive.drop.delims", "hive-drop-import-delims", kFlag}, {"hive.delims.replacement", "hive-delims-replacement"},
    {"hive.partition.key", "hive-partition-key"}, {"hive.partition.value", "hive-partition-value"},
    {"hs2.url", "hs2-url"}, {"hs2.user", "hs2-user"}, {"hs2.password", "hs2-password"}, {"hs2.keytab", "hs2-keytab"},

    {"hcatalog.table.name", "hcatalog-table"}, {"hcatalog.database.name", "hcatalog-database"},
    {"hcatalog.create.table", "create-hcatalog-table", kFlag},
    {"hcatalog.drop.and.create.table", "drop-and-create-hcatalog-table", kFlag},
    {"hcatalog.external.table", "hcatalog-external-table", kFlag}, {"hcatalog.storage.stanza", "hcatalog-storage-stanza"},
    {"hcatalog.partition.keys", "hcatalog-partition-keys"}, {"hcatalog.partition.values", "hcatalog-partition-values"},

    {"hbase.table", "hbase-table"}, {"hbase.col.family", "column-family"}, {"hbase.row.key.col", "hbase-row-key"},
    {"hbase.create.table", "hbase-create-table", kFlag}, {"hbase.bulk.load.enabled", "hbase-bulkload", kFlag},

    {"accumulo.table", "accumulo-table"}, {"accumulo.col.family", "accumulo-column-family"},
    {"accumulo.user", "accumulo-user"}, {"accumulo.instance", "accumulo-instance"},
    {"accumulo.zookeepers", "accumulo-zookeepers"}, {"accumulo.password", "accumulo-password"},
    {"accumulo.row.key.col", "accumulo-row-key"}, {"accumulo.visibility", "accumulo-visibility"},
    {"accumulo.create.table", "accumulo-create-table", kFlag}, {"accumulo.batch.size", "accumulo-batch-size", kText, "10240000"},
    {"accumulo.max.latency", "accumulo-max-latency", kText, "5000"},

    {"mainframe.input.dataset.name", "dataset"}, {"mainframe.input.dataset.type", "datasettype", kText, "p"},
    {"mainframe.ftp.commands", "ftp-commands"},
});

/// One of the words that a key may hold. The first of each key is what Sqoop saved by default.
struct Choice {
  std::string_view key;
  std::string_view word;
  std::string_view option;
  std::string_view value;
};

constexpr auto kChoiceKeys = std::to_array<Choice>({
    {"hdfs.file.format", "TextFile", "as-textfile"}, {"hdfs.file.format", "SequenceFile", "as-sequencefile"},
    {"hdfs.file.format", "AvroDataFile", "as-avrodatafile"}, {"hdfs.file.format", "ParquetFile", "as-parquetfile"},
    {"hdfs.file.format", "BinaryFile", "as-binaryfile"}, {"hdfs.file.format", "OrcFile", "as-orcfile"},
    {"incremental.mode", "None"}, {"incremental.mode", "AppendRows", "incremental", "append"},
    {"incremental.mode", "DateLastModified", "incremental", "lastmodified"},
    {"export.new.update", "UpdateOnly", "update-mode", "updateonly"},
    {"export.new.update", "AllowInsert", "update-mode", "allowinsert"},
});

/// A key that turns an optional enclosing character into one for every field.
struct Enclosing {
  std::string_view key;
  std::string_view optional;
  std::string_view required;
};

constexpr auto kEnclosings = std::to_array<Enclosing>({
    {"codegen.output.delimiters.enclose.required", "optionally-enclosed-by", "enclosed-by"},
    {"codegen.input.delimiters.enclose.required", "input-optionally-enclosed-by", "input-enclosed-by"},
});
// clang-format on

constexpr std::string_view kLastValue = "incremental.last.value";
constexpr std::string_view kParameter = "db.connect.params.";

std::string value_in(const Values& values, std::string_view key) {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

bool rename(Values& values, std::string_view from, std::string_view to) {
  auto entry = values.extract(std::string(from));
  if (entry) values[std::string(to)] = entry.mapped();
  return !entry.empty();
}

// Hive's own delimiter is the default for an import into it.
std::string_view absent_value(const Key& key, bool into_hive) {
  if (key.form == kFlag) return "false";
  return into_hive && key.option == "fields-terminated-by" ? "1" : key.absent;
}

std::string code_of(const std::string& character) {
  const unsigned lead = static_cast<unsigned char>(character.front());
  unsigned code = character.size() == 1 ? lead : lead & (0x7FU >> character.size());
  for (const char next : character.substr(1)) code = (code << 6) | (next & 0x3F);
  return std::to_string(code);
}

// Escapes only what would end a name or a value.
std::string encoded(std::string_view text, std::string_view reserved) {
  std::string safe;
  for (const char c : text) safe += reserved.contains(c) ? fmt::format("%{:02X}", c) : std::string(1, c);
  return safe;
}

std::vector<std::string> pairs_after(const Values& values, std::string_view prefix, std::string_view reserved) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : values) {
    if (key.starts_with(prefix))
      pairs.push_back(encoded(key.substr(prefix.size()), reserved) + "=" + encoded(value, reserved));
  }
  return pairs;
}

void take_key(const Key& key, const Values& saved, Values& options) {
  const std::string option(key.option);
  if (key.form == kPairs) {
    const std::vector<std::string> pairs = pairs_after(saved, fmt::format("{}.", key.key), "%+,=");
    if (!pairs.empty()) options[option] = join(pairs, ",");
    return;
  }
  const auto found = saved.find(key.key);
  const std::string_view absent = absent_value(key, value_in(saved, "hive.import") == "true");
  if (found == saved.end() || (!absent.empty() && found->second == absent)) return;
  options[option] = key.form == kFlag ? "" : found->second;
  if (key.form != kCharacter) return;
  const auto code = parse_integer<uint16_t>(found->second);
  if (!code) fail(ErrorKind::kUsage, "{} is '{}', which is no character's code.", key.key, found->second);
  options[option] = fmt::format("\\0x{:x}", *code);
}

void take_choices(const Values& saved, Values& options) {
  for (const auto& entry : saved) {
    const std::string& key = entry.first;
    const std::string& word = entry.second;
    const auto* first = std::ranges::find(kChoiceKeys, key, &Choice::key);
    if (first == kChoiceKeys.end() || first->word == word) continue;
    const auto* choice =
        std::ranges::find_if(kChoiceKeys, [&](const Choice& c) { return c.key == key && c.word == word; });
    if (choice == kChoiceKeys.end()) fail(ErrorKind::kUsage, "{} is '{}', which Sqoop never wrote.", key, word);
    options[std::string(choice->option)] = choice->value;
  }
}

}  // namespace

Values sqoop_keys_of(const store::Job& job) {
  Values options = job.command.options;
  Values keys;
  if (options.erase("mysql-delimiters") > 0) options.insert({{"optionally-enclosed-by", "'"}, {"escaped-by", "\\"}});
  if (value_in(options, "incremental") == "append") options["append"] = "";
  for (const Enclosing& enclosing : kEnclosings)
    keys[std::string(enclosing.key)] = rename(options, enclosing.required, enclosing.optional) ? "true" : "false";
  for (const Choice& choice : kChoiceKeys) {
    const auto given = options.find(choice.option);
    keys.emplace(choice.key, choice.word);
    if (given == options.end() || given->second != choice.value) continue;
    keys[std::string(choice.key)] = choice.word;
    options.erase(given);
  }
  for (const Key& key : kKeys) {
    const auto given = options.extract(std::string(key.option));
    const std::string name(key.key);
    if (!given) {
      const std::string_view absent = absent_value(key, job.command.options.contains("hive-import"));
      if (!absent.empty()) keys[name] = absent;
    } else if (key.form == kPairs) {
      for (const auto& [column, type] : parse_mapping(given.mapped(), key.option))
        keys[fmt::format("{}.{}", name, column)] = type;
    } else if (key.form == kCharacter) {
      keys[name] = code_of(parse_delimiter(given.mapped(), key.option));
    } else {
      keys[name] = key.form == kFlag ? "true" : given.mapped();
    }
  }
  for (const auto& [option, value] : options) keys["ladle." + option] = value.empty() ? "true" : value;
  for (size_t i = 0; i < job.command.extra.size(); ++i)
    keys[fmt::format("tool.arguments.{}", i)] = job.command.extra[i];
  if (const auto& last = job.position.last_value; last && *last != kNoValue) keys[std::string(kLastValue)] = *last;
  return keys;
}

store::Job job_from_sqoop(const std::string& name, const store::SqoopJob& saved) {
  const Tool& tool = require_tool(saved.tool, "sqoop");
  store::Job job{.name = name, .command = {.tool = saved.tool, .properties = saved.configuration, .as_sqoop = true}};
  Values& options = job.command.options;
  for (const Key& key : kKeys) take_key(key, saved.options, options);
  take_choices(saved.options, options);
  // Versions after 1.4.7 saved this for every job.
  if (const std::string mode = value_in(saved.options, "hbase.null.incremental.mode");
      !mode.empty() && options.contains("hbase-table"))
    options["hbase-null-incremental-mode"] = lower(mode);
  for (const Enclosing& enclosing : kEnclosings) {
    if (value_in(saved.options, enclosing.key) == "true") rename(options, enclosing.optional, enclosing.required);
  }
  if (value_in(saved.options, "codegen.auto.compile.dir") != "false") options.erase("bindir");
  // Sqoop saved what it had read from a file or an alias as though it had been typed.
  if (options.contains("password-file") || options.contains("password-alias")) options.erase("password");
  if (options.contains("password") || options.contains("password-file") || options.contains("password-alias"))
    options.erase("P");
  if (const auto parameters = pairs_after(saved.options, kParameter, "%+&="); !parameters.empty()) {
    std::string& url = options["connect"];
    url += (url.contains('?') ? "&" : "?") + join(parameters, "&");
  }
  std::erase_if(options, [&](const auto& entry) {
    return std::ranges::none_of(all_options(), [&](const Option& option) {
      return option.name == entry.first && (option.groups & tool.groups) != 0;
    });
  });
  std::erase_if(job.command.properties, [](const auto& entry) {
    return entry.first == "sqoop.job.storage.implementations" || entry.first.ends_with("genericoptionsparser.used");
  });

  for (size_t i = 0; saved.options.contains(fmt::format("tool.arguments.{}", i)); ++i) {
    const std::string word = value_in(saved.options, fmt::format("tool.arguments.{}", i));
    if (i > 0 || word != "--") job.command.extra.push_back(word);
  }
  if (saved.options.contains(kLastValue)) job.position.last_value = value_in(saved.options, kLastValue);
  return job;
}

}  // namespace ladle::cli
