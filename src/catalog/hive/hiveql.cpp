#include "catalog/hive/hiveql.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/error.h"
#include "core/strings.h"

namespace ladle::hive {
namespace {

bool is_control(char c) { return static_cast<uint8_t>(c) < ' ' || c == '\x7F'; }

std::string property_list(const Properties& properties) {
  std::vector<std::string> items;
  for (const auto& [name, value] : properties.entries()) items.push_back(quote_text(name) + "=" + quote_text(value));
  return "(" + join(items, ", ") + ")";
}

constexpr auto kStoredAs = std::to_array<std::pair<std::string_view, FileFormat>>({
    {"TEXTFILE", FileFormat::kText},
    {"PARQUET", FileFormat::kParquet},
    {"ORC", FileFormat::kOrc},
    {"AVRO", FileFormat::kAvro},
    {"ORCFILE", FileFormat::kOrc},
    {"PARQUETFILE", FileFormat::kParquet},
});

std::string storage_clauses(const Table& table) {
  const Storage& storage = table.storage;
  std::string text;
  if (!storage.parameters.entries().empty()) {
    text = fmt::format("ROW FORMAT SERDE {} WITH SERDEPROPERTIES {} ", quote_text(storage.serde),
                       property_list(storage.parameters));
  }
  text +=
      fmt::format("STORED AS {}",
                  std::ranges::find(kStoredAs, format_of(table), [](const auto& row) { return row.second; })->first);
  if (!storage.location.empty()) text += " LOCATION " + quote_text(storage.location);
  if (!table.parameters.entries().empty()) text += " TBLPROPERTIES " + property_list(table.parameters);
  return text;
}

/// Reads the usual clauses. Each step throws Unknown where the text is anything else.
class StanzaReader {
 public:
  struct Unknown : std::exception {};

  StanzaReader(std::string_view text, Table& table) : rest_(trim(text)), table_(table) {}

  void read_partition_keys() {
    if (!take("partitioned by")) return;
    expect("(");
    do {
      std::string name = take("`") ? until("`") : until(" \t\n");
      take("`");
      std::string type = until("(,)");
      if (rest_.starts_with('(')) {
        type += until(")") + ")";
        expect(")");
      }
      const auto known = parse_type(type);
      if (!known) throw Unknown();
      table_.partition_keys.push_back({.name = lower(name), .type = known->name});
    } while (take(","));
    expect(")");
  }

  void read_storage() {
    Properties serde;
    if (take("row format delimited")) {
      if (take("fields terminated by")) serde.set("field.delim", text());
      if (take("escaped by")) serde.set("escape.delim", text());
      if (take("lines terminated by") && text() != "\n") throw Unknown();
      if (take("null defined as")) serde.set("serialization.null.format", text());
    }
    table_.storage = storage_of(FileFormat::kText);
    table_.storage.parameters = serde;
    if (take("stored as") && !take("textfile")) {
      // RCFile is unknown too, but `likely_storage` must not take it for text.
      if (take("rcfile")) table_.storage = {};
      const auto* known = std::ranges::find_if(kStoredAs, [&](const auto& row) { return take(row.first); });
      if (known == kStoredAs.end()) throw Unknown();
      table_.storage = storage_of(known->second);
    }
    if (take("location")) table_.storage.location = text();
    if (take("tblproperties")) {
      expect("(");
      do {
        const std::string name = text();
        expect("=");
        table_.parameters.set(name, text());
      } while (take(","));
      expect(")");
    }
    if (!rest_.empty() || !why_opaque(table_).empty()) throw Unknown();
  }

  std::string_view rest() const { return rest_; }

 private:
  bool take(std::string_view words) {
    std::string_view rest = rest_;
    for (const std::string& word : split(words, ' ')) {
      if (!equal_ignoring_case(rest.substr(0, word.size()), word)) return false;
      rest.remove_prefix(word.size());
      if (std::isalpha(word.front()) != 0 && !rest.empty() && std::isalnum(static_cast<uint8_t>(rest.front())) != 0)
        return false;
      rest = trim(rest);
    }
    rest_ = rest;
    return true;
  }

  void expect(std::string_view words) {
    if (!take(words)) throw Unknown();
  }

  std::string until(std::string_view ends) {
    const std::string found(rest_.substr(0, rest_.find_first_of(ends)));
    rest_ = trim(rest_.substr(found.size()));
    return found;
  }

  std::string text() {
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) throw Unknown();
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_.front()) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) throw Unknown();
    std::string found = unescape_text(rest_.substr(1, end - 1));
    rest_ = trim(rest_.substr(end + 1));
    return found;
  }

  std::string_view rest_;
  Table& table_;
};

// The format and delimiters, as far as they can be told, by which to judge values for a table that is yet to be made.
Storage likely_storage(std::string_view stanza) {
  const std::string words = lower(stanza);
  Table table{.storage = storage_of(FileFormat::kText)};
  try {
    StanzaReader(stanza.substr(std::min({words.find("row format"), words.find("stored"), words.size()})), table)
        .read_storage();
  } catch (const StanzaReader::Unknown&) {
    return table.storage;
  }
  return table.storage;
}

}  // namespace

std::string quote_name(std::string_view name) {
  if (name.empty() || name.find_first_of(".,:;") != std::string_view::npos || name.contains("${") ||
      std::ranges::any_of(name, is_control)) {
    fail(ErrorKind::kUsage,
         "Hive cannot have the name {:?}: it must not be empty or hold any of . , : ; ${{ or a control character. A "
         "--query can give a column another name, and --hive-table a table.",
         name);
  }
  return "`" + replace_all(name, "`", "``") + "`";
}

std::string quote_name(const Name& name) { return quote_name(name.database) + "." + quote_name(name.table); }

// Hive replaces ${...} even within quotes, and its clients cut at a semicolon and lose count of escaped quotes.
std::string quote_text(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (is_control(c) || std::string_view("'\";$").contains(c)) {
      quoted += fmt::format("\\{:03o}", c);
    } else {
      quoted.append(c == '\\' ? 2 : 1, c);
    }
  }
  return quoted + "'";
}

std::string unescape_text(std::string_view text) {
  constexpr std::string_view kLetters = "0bfnrtZ";
  constexpr std::string_view kMeanings{"\0\b\f\n\r\t\x1A", 7};
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
      continue;
    }
    const auto code = [&](size_t from, size_t digits, int base) {
      return from + digits <= text.size() ? parse_integer<uint16_t>(text.substr(from, digits), base) : std::nullopt;
    };
    if (const auto unit = text[++i] == 'u' ? code(i + 1, 4, 16) : std::nullopt) {
      append_utf8(plain, *unit);
      i += 4;
    } else if (const auto byte = code(i, 3, 8); byte && *byte < 0x80) {
      plain += static_cast<char>(*byte);
      i += 2;
    } else {
      plain += kLetters.contains(text[i]) ? kMeanings[kLetters.find(text[i])] : text[i];
    }
  }
  return plain;
}

std::string field_list(const std::vector<Field>& fields) {
  std::vector<std::string> items;
  items.reserve(fields.size());
  for (const Field& field : fields) {
    std::string type = field.type;
    for (char& c : type) c = static_cast<char>(std::toupper(c));
    items.push_back(quote_name(field.name) + " " + type);
  }
  return "(" + join(items, ", ") + ")";
}

std::vector<std::string> values_of(const PartitionSpec& partition) {
  std::vector<std::string> values;
  values.reserve(partition.size());
  for (const auto& value : partition) values.push_back(value.value_or(""));
  return values;
}

std::string partition_clause(const Table& table, const PartitionSpec& partition) {
  std::vector<std::string> items;
  items.reserve(partition.size());
  for (size_t i = 0; i < partition.size(); ++i) {
    const auto value = partition[i].transform([](const std::string& text) { return "=" + quote_text(text); });
    items.push_back(quote_name(table.partition_keys[i].name) + value.value_or(""));
  }
  return items.empty() ? "" : " PARTITION (" + join(items, ", ") + ")";
}

std::string create_statement(const Table& table, bool if_missing) {
  return fmt::format("CREATE {}TABLE {}{} {} {}{}", table.external ? "EXTERNAL " : "",
                     if_missing ? "IF NOT EXISTS " : "", quote_name(table.name), field_list(table.columns),
                     table.partition_keys.empty() ? "" : "PARTITIONED BY " + field_list(table.partition_keys) + " ",
                     table.stanza.empty() ? storage_clauses(table) : table.stanza);
}

bool can_load_from(const std::string& uri) {
  return quote_text(uri) == "'" + uri + "'" && uri.find_first_of("*?[]{}%#") == std::string::npos;
}

std::string load_statement(const Table& table, const PartitionSpec& partition, const std::string& uri, bool overwrite) {
  return fmt::format("LOAD DATA INPATH {}{} INTO TABLE {}{}", quote_text(uri), overwrite ? " OVERWRITE" : "",
                     quote_name(table.name), partition_clause(table, partition));
}

void apply_stanza(std::string_view stanza, Table& table) {
  stanza = trim(stanza.substr(0, stanza.find_last_not_of("; \t\r\n") + 1));
  Table understood = table;
  StanzaReader reader(stanza, understood);
  try {
    reader.read_partition_keys();
    table.partition_keys = understood.partition_keys;
    stanza = reader.rest();
    reader.read_storage();
    table = understood;
  } catch (const StanzaReader::Unknown&) {
    table.stanza = stanza;
    table.storage = likely_storage(stanza);
  }
}

}  // namespace ladle::hive
