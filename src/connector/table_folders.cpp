#include "connector/table_folders.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "core/error.h"
#include "core/strings.h"

namespace ladle {
namespace {

constexpr std::string_view kDelta = "Delta Lake";
constexpr std::string_view kDeltaLog = "_delta_log";
constexpr size_t kVersionDigits = 20;

[[noreturn]] void refuse_table(const Location& folder, std::string_view format, std::string_view why) {
  fail(ErrorKind::kData,
       "'{}' is a table of {}{}, so its files are not simply its rows. Have the table's own engine write the rows to a "
       "plain folder, and read that.",
       folder.shown(), format, why);
}

// Each commit is a file of JSON lines that add and remove data files.
std::set<std::string> replay_delta_log(const Location& table) {
  const Location log = table.child(kDeltaLog);
  std::set<std::string> files;
  int64_t next = 0;
  for (const FileInfo& entry : log.files->list(log.path)) {
    const auto version = parse_integer<int64_t>(entry.name.substr(0, kVersionDigits));
    if (!version || entry.name.size() <= kVersionDigits || entry.name.substr(kVersionDigits) != ".json") continue;
    if (*version != next++) refuse_table(table, kDelta, " whose older log is only in checkpoints");
    for (const std::string& line : split(log.child(entry.name).open()->read_all(), '\n')) {
      if (trim(line).empty()) continue;
      try {
        const auto action = nlohmann::json::parse(line);
        const auto path_in = [&](const char* verb) {
          return table.child(percent_decode(action.at(verb).at("path").get<std::string>())).path;
        };
        if (action.contains("remove")) files.erase(path_in("remove"));
        if (action.contains("add")) files.insert(path_in("add"));
        using Pointer = nlohmann::json::json_pointer;
        if (!action.value(Pointer("/add/deletionVector"), nlohmann::json()).is_null())
          refuse_table(table, kDelta, " with deletion vectors");
        if (action.value(Pointer("/metaData/configuration/delta.columnMapping.mode"), "none") != "none")
          refuse_table(table, kDelta, " with column mapping");
      } catch (const nlohmann::json::exception&) {
        fail(ErrorKind::kData, "'{}' is not a commit of Delta Lake.", log.child(entry.name).shown());
      }
    }
  }
  if (next == 0) refuse_table(table, kDelta, " whose log is only in checkpoints");
  return files;
}

// Those of a folder's entries that could mark it as a table's.
std::vector<FileInfo> marks_in(const Location& folder) {
  std::vector<FileInfo> marks;
  try {
    for (const std::string_view name : {"_delta_log", ".hoodie", "_spark_metadata", "metadata", "schema", "snapshot"}) {
      if (const auto mark = folder.files->stat(folder.child(name).path)) marks.push_back(*mark);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
  }
  return marks;
}

// Empty for a plain folder.
std::string_view table_format_of(const Location& folder, std::span<const FileInfo> entries) {
  const auto has_folder = [&](auto is_wanted) {
    return std::ranges::any_of(entries,
                               [&](const FileInfo& entry) { return entry.is_directory && is_wanted(entry.name); });
  };
  const auto has = [&](std::string_view wanted) {
    return has_folder([&](const std::string& name) { return name == wanted; });
  };
  const auto holds = [&](std::string_view name, std::string_view mark) {
    return has(name) && std::ranges::any_of(folder.files->list(folder.child(name).path),
                                            [&](const FileInfo& file) { return file.name.contains(mark); });
  };
  static const std::regex transactional(R"((delete_)?delta_\d{7,}_\d{7,}.*|base_\d{7,}(_v\d+)?)");
  if (has(kDeltaLog)) return kDelta;
  if (has(".hoodie")) return "Hudi";
  if (has("_spark_metadata")) return "Spark's streaming";
  if (holds("metadata", ".metadata.json")) return "Iceberg";
  if (holds("schema", "schema-0") && has("snapshot")) return "Paimon";
  if (has_folder([](const std::string& name) { return std::regex_match(name, transactional); }))
    return "Hive's transactions";
  return {};
}

}  // namespace

std::optional<std::set<std::string>> current_files(const Location& folder) {
  return current_files(folder, marks_in(folder));
}

std::optional<std::set<std::string>> current_files(const Location& folder, std::span<const FileInfo> entries) {
  const std::string_view format = table_format_of(folder, entries);
  if (format.empty()) return std::nullopt;
  if (format != kDelta) refuse_table(folder, format, "");
  return replay_delta_log(folder);
}

std::vector<Location> possible_tables(const Location& folder) {
  std::vector<Location> above;
  Location top = folder;
  while (name_of(top.path).contains('=')) {
    top = top.parent();
    above.push_back(top);
  }
  // Iceberg keeps its partitions one level down.
  if (name_of(top.path) == "data" && parent_of(top.path) != "/") above.push_back(top.parent());
  return above;
}

void require_plain_folder(const Location& folder) {
  std::vector<Location> tables = possible_tables(folder);
  tables.push_back(folder);
  for (const Location& table : tables) {
    const auto entries = table.path == folder.path ? table.files->list(table.path) : marks_in(table);
    if (const std::string_view format = table_format_of(table, entries); !format.empty()) {
      fail(ErrorKind::kUsage,
           "Cannot add to '{}': it belongs to a table of {}, whose log would not know the new files.", folder.shown(),
           format);
    }
  }
}

}  // namespace ladle
