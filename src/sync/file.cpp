#include "sync/file.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "core/secret.h"
#include "core/secret_names.h"
#include "engine/pack.h"
#include "job/registry.h"
#include "option/values.h"
#include "storage/local.h"
#include "sync/keys.h"
#include "types/utf8.h"

namespace ladle::sync {
namespace {

constexpr int64_t kLargestFile = int64_t{8} << 20;
// An alias can stand for a long list many times over.
constexpr int kMostValues = 2'000'000;

int line_of(const YAML::Node& node) { return node.Mark().line + 1; }

bool cannot_stand_together(std::string_view a, std::string_view b) {
  const auto excludes = [](std::string_view one, std::string_view other) {
    const auto option = std::ranges::find(all_options(), one, &Option::name);
    return option != all_options().end() && std::ranges::contains(split(option->excluded, ' '), other);
  };
  return (a.starts_with("as-") && b.starts_with("as-")) || (a.starts_with("password") && b.starts_with("password")) ||
         excludes(a, b) || excludes(b, a);
}

class FileReader {
 public:
  explicit FileReader(File& file) : file_(file) {}

  void read(const YAML::Node& top) {
    Settings target;
    bool has_target = false;
    for_each_key(top, 1, "A sync file", [&](const std::string& key, int line, const YAML::Node& value) {
      if (key == "name") {
        file_.name = text(value, line, key);
      } else if (key == "from") {
        read_servers(value, line);
      } else if (key == "to") {
        target = settings(value, line, Place::kTo, "'to'");
        has_target = true;
      } else if (key == "tables") {
        read_entries(value, line);
      } else if (key == "exclude") {
        file_.excluded = texts(value, line, key);
      } else if (key == "properties") {
        for_each_key(value, line, "'properties'", [&](const std::string& name, int at, const YAML::Node& setting) {
          const std::string given = text(setting, at, name);
          file_.command.properties.emplace(name, is_secret_name(name) ? Secret(given).reveal() : given);
        });
      } else {
        take(key, line, value, Place::kTop, file_.common);
      }
    });
    if (file_.servers.empty()) file_.fail_at(1, "The file needs 'from', with the database to read.");
    if (!has_target) file_.fail_at(1, "The file needs 'to', with the place to write.");
    file_.common.overlay(target);
    if (file_.entries.empty()) file_.entries.push_back({.pattern = "*", .line = 1});
  }

 private:
  template <class Take>
  void for_each_key(const YAML::Node& map, int line, std::string_view what, const Take& take_key) {
    if (!map.IsMap()) file_.fail_at(line, fmt::format("{} must have keys with values, such as 'key: value'.", what));
    std::set<std::string> seen;
    for (const auto& pair : map) {
      const int at = line_of(pair.first);
      if (!pair.first.IsScalar()) file_.fail_at(at, "A key must be a word. If it is null, put it in quotes.");
      const std::string key = checked(pair.first.Scalar(), at);
      if (!seen.insert(key).second) file_.fail_at(at, fmt::format("'{}' is given twice.", key));
      take_key(key, at, pair.second);
    }
  }

  std::string checked(std::string text, int line) {
    if (++values_ > kMostValues)
      file_.fail_at(line, fmt::format("The file has more than {} values.", with_commas(kMostValues)));
    if (!is_utf8(text)) file_.fail_at(line, "The text is not UTF-8. Save the file as UTF-8.");
    return text;
  }

  std::string with_variables(std::string_view text, int line) const {
    std::string result;
    for (size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
      const bool is_escaped = start > 0 && text[start - 1] == '$';
      const size_t end = is_escaped ? start + 1 : text.find('}', start);
      if (end == std::string_view::npos)
        file_.fail_at(line, "A '${' has no '}'. For those very characters, write '$${'.");
      const std::string name(text.substr(start + 2, is_escaped ? 0 : end - start - 2));
      const char* value = is_escaped ? "{" : std::getenv(name.c_str());
      if (value == nullptr) file_.fail_at(line, fmt::format("The environment variable {} is not set.", name));
      result.append(text.substr(0, start)).append(is_secret_name(name) ? Secret(value).reveal() : value);
      text.remove_prefix(end + 1);
    }
    return result.append(text);
  }

  std::string text(const YAML::Node& value, int line, std::string_view key) {
    if (value.IsNull())
      file_.fail_at(line, fmt::format("'{}' has no value. If it is to be the word null, put that in quotes.", key));
    if (!value.IsScalar())
      file_.fail_at(
          line, fmt::format(
                    "'{}' takes one value, and not a list or keys. If it starts with [ or {{, put it in quotes.", key));
    // YAML takes the first word of "!secret" for a type, and would drop it.
    if (value.Tag().size() > 1 && value.Tag().front() == '!')
      file_.fail_at(line, fmt::format("The value of '{}' starts with '!', so put it in quotes.", key));
    return with_variables(checked(value.Scalar(), line), line);
  }

  std::vector<std::string> texts(const YAML::Node& value, int line, std::string_view key) {
    if (!value.IsSequence()) return parse_list(text(value, line, key));
    std::vector<std::string> all;
    for (const YAML::Node& item : value) all.push_back(text(item, item.IsNull() ? line : line_of(item), key));
    return all;
  }

  std::optional<std::string> value_of(const Key& key, int line, const YAML::Node& value) {
    const Option& option = *key.option;
    if (takes_list(option)) {
      const std::vector<std::string> items = texts(value, line, key.name);
      if (items.empty()) file_.fail_at(line, fmt::format("'{}' names nothing.", key.name));
      return option.name == "columns" ? pack(items).bytes : join(items, ",");
    }
    if (option.is_mapping() && value.IsMap()) {
      std::vector<std::string> pairs;
      for_each_key(value, line, key.name, [&](const std::string& column, int at, const YAML::Node& type) {
        pairs.push_back(column + "=" + text(type, at, column));
      });
      return join(pairs, ",");
    }
    std::string given = text(value, line, key.name);
    if (bool flag = false; option.argument.empty()) {
      if (!YAML::convert<bool>::decode(YAML::Node(given), flag))
        file_.fail_at(line, fmt::format("'{}' takes true or false.", key.name));
      return flag ? std::optional("") : std::nullopt;
    }
    if (option.is_number() && !parse_integer<int64_t>(given))
      file_.fail_at(line, fmt::format("'{}' takes a whole number, and not '{}'.", key.name, given));
    if (const auto choices = split(option.choices, ' '); !choices.empty() && !std::ranges::contains(choices, given))
      file_.fail_at(line, fmt::format("'{}' takes {}, and not '{}'.", key.name, join(choices, " or "), given));
    return is_secret_name(option.name) ? Secret(given).reveal() : given;
  }

  void read_masks(const YAML::Node& masks, int line, Settings& to) {
    for_each_key(masks, line, "'mask'", [&](const std::string& column, int at, const YAML::Node& value) {
      const std::string mask = value.IsNull() ? "null" : text(value, at, column);
      if (!std::ranges::contains(split(kMasks, ' '), mask))
        file_.fail_at(at, fmt::format("A mask is {}, and not '{}'.", replace_all(kMasks, " ", " or "), mask));
      to.masks[lower(column)] = {.value = mask == "none" ? std::nullopt : std::optional(mask), .line = at};
    });
  }

  [[noreturn]] void refuse_key(const std::string& name, int line, Place place) const {
    const auto is_at = [&](Place other) { return std::ranges::contains(keys_at(other), name, &Key::name); };
    if (is_at(Place::kFrom) || is_at(Place::kTo))
      file_.fail_at(line,
                    fmt::format("'{}' cannot be given here. It belongs under 'from' or 'to', or at the top.", name));
    if (std::ranges::contains(all_options(), name, &Option::name))
      file_.fail_at(line, fmt::format("A sync does not take the option '{}'.", name));
    std::vector<std::string> known{"exclude", "from", "mask", "name", "properties", "table", "tables", "to"};
    for (const Key& key : keys_at(place)) known.emplace_back(key.name);
    std::erase(known, name);
    // A forgotten space makes one key of "password:secret".
    const std::string shown = name.substr(0, name.find(':'));
    file_.fail_at(line,
                  fmt::format("There is no key '{:.80}'{}.{}", shown,
                              shown == name ? "" : " without a space after its colon", did_you_mean(shown, known)));
  }

  void take(const std::string& name, int line, const YAML::Node& value, Place place, Settings& to) {
    if (name == "mask") {
      read_masks(value, line, to);
      return;
    }
    const auto key = std::ranges::find(keys_at(place), name, &Key::name);
    if (key == keys_at(place).end()) refuse_key(name, line, place);
    to.values[std::string(key->option->name)] = {.value = value_of(*key, line, value), .line = line};
  }

  Settings settings(const YAML::Node& map, int line, Place place, std::string_view what) {
    Settings found;
    for_each_key(map, line, what,
                 [&](const std::string& key, int at, const YAML::Node& value) { take(key, at, value, place, found); });
    return found;
  }

  void read_servers(const YAML::Node& from, int line) {
    file_.lists_servers = from.IsSequence();
    if (!file_.lists_servers) file_.servers.push_back(settings(from, line, Place::kFrom, "'from'"));
    for (size_t i = 0; file_.lists_servers && i < from.size(); ++i)
      file_.servers.push_back(settings(from[i], line, Place::kFrom, "Each server of 'from'"));
  }

  void read_entries(const YAML::Node& tables, int line) {
    if (!tables.IsSequence() || tables.size() == 0)
      file_.fail_at(line, "'tables' takes a list, each of whose entries starts with '- table: NAME'.");
    for (const YAML::Node& item : tables) {
      Entry& entry = file_.entries.emplace_back(Entry{.line = item.IsNull() ? line : line_of(item)});
      if (item.IsScalar()) {
        entry.pattern = text(item, entry.line, "table");
        continue;
      }
      for_each_key(item, entry.line, "An entry of 'tables'",
                   [&](const std::string& key, int at, const YAML::Node& value) {
                     if (key == "table") {
                       entry.pattern = text(value, at, key);
                     } else {
                       take(key, at, value, Place::kTable, entry.settings);
                     }
                   });
      if (entry.pattern.empty()) file_.fail_at(entry.line, "This entry needs 'table', with a name or a glob.");
    }
  }

  File& file_;
  int values_ = 0;
};

// For a file that does not parse. Both look right in an editor, and the parser's messages name neither.
void blame_odd_spaces(const File& file, std::string_view text) {
  constexpr std::string_view kNoBreak = "\u00a0";
  for (const auto [index, piece] : text | std::views::split('\n') | std::views::enumerate) {
    const std::string_view line(piece);
    const std::string_view words = trim(line);
    const int number = static_cast<int>(index) + 1;
    if (!words.empty() && line.substr(0, line.find(words)).contains('\t'))
      file.fail_at(number, "The line is indented with a tab. YAML needs spaces.");
    if (words.starts_with(kNoBreak) || words.contains(fmt::format(":{}", kNoBreak)))
      file.fail_at(number, "The line has a no-break space, as web pages do. Type an ordinary one in its place.");
  }
}

}  // namespace

std::optional<std::string> Settings::get(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? std::nullopt : found->second.value;
}

void Settings::overlay(const Settings& later) {
  for (const std::string& name : std::views::keys(later.values)) {
    if (later.get(name)) std::erase_if(values, [&](const auto& old) { return cannot_stand_together(old.first, name); });
  }
  for (const auto& [name, setting] : later.values) values[name] = setting;
  for (const auto& [column, setting] : later.masks) masks[column] = setting;
}

Arguments File::arguments(const Settings& settings) const {
  Arguments::Values values = command;
  for (const auto& [option, setting] : settings.values) {
    if (setting.value && !is_own_key(option))
      values.options.emplace(option == "columns" ? "column-names" : option, *setting.value);
  }
  return {all_options(), std::move(values)};
}

Arguments File::arguments_of_server(size_t server) const {
  Settings settings = common;
  settings.overlay(servers.at(server));
  return arguments(settings);
}

void File::fail_at(int line, std::string_view cause) const {
  fail(ErrorKind::kUsage, "{}, line {}: {}", path, line, cause);
}

void File::fail_at(int line, const Settings& settings, const Error& error) const {
  if (error.kind() != ErrorKind::kUsage) throw error;
  const std::string_view message = error.what();
  size_t first = std::string_view::npos;
  for (const auto& [option, setting] : settings.values) {
    if (const size_t at = message.find("--" + option); at < first) std::tie(first, line) = std::pair(at, setting.line);
  }
  fail_at(line, message);
}

File read_file(const std::string& path, const Arguments& command) {
  File file{.path = path, .name = std::filesystem::path(path).stem(), .command = command.values()};
  if (std::error_code ignored;
      std::filesystem::is_regular_file(path, ignored) && std::filesystem::file_size(path) > kLargestFile)
    fail(ErrorKind::kUsage, "'{}' is larger than the {} MB that a sync file may have.", path, kLargestFile >> 20);
  const std::string text = read_local_file(path);
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    while (documents.size() > 1 && documents.back().IsNull()) documents.pop_back();
    if (documents.size() > 1) {
      blame_odd_spaces(file, text);
      file.fail_at(line_of(documents[1]), "A sync file has only one document.");
    }
    FileReader(file).read(documents.empty() ? YAML::Node() : documents.front());
  } catch (const YAML::Exception& error) {
    blame_odd_spaces(file, text);
    const bool is_alias = error.msg.contains("alias") || error.msg.contains("anchor");
    // Some of its messages end in a piece of the file.
    file.fail_at(error.mark.line + 1, fmt::format("This is not YAML: {}.{}", error.msg.substr(0, error.msg.find(':')),
                                                  is_alias ? " Put a value that starts with * or & in quotes." : ""));
  }
  return file;
}

}  // namespace ladle::sync
