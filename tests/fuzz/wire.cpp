// Rows as the servers send them. The first byte chooses a column's type, and the second the kind that is wished for.

#include <array>

#include "core/error.h"
#include "db/mysql/decode.h"
#include "db/postgres/decode.h"
#include "db/postgres/messages.h"
#include "targets.h"

namespace ladle::fuzz {
namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;

Wish take_wish(std::string_view& input, const Column& column) {
  const std::array<Wish, 5> wishes{
      {{column.kind}, {Kind::kString, true}, {Kind::kNumberText}, {Kind::kBinary}, {Kind::kInt64, true}}};
  return wishes.at(take_choice(input, wishes.size()));
}

/// Takes the rows of a result with two columns of one type.
struct TwoColumns {
  explicit TwoColumns(const db::Fetch& fetch) : fetches{fetch, fetch}, schema{fetch.column, fetch.column} {}

  std::vector<db::Fetch> fetches;
  Schema schema;
  LossLog losses;
  BatchHandler handler = [this](const Batch& batch) { consume(schema, batch); };
  db::CellGrid grid{fetches, losses, handler};
};

struct PostgresSample {
  uint32_t oid;
  int32_t modifier;
  std::string_view value;
};

constexpr int32_t numeric_modifier(int precision, int scale) { return (precision << 16) + (scale & 0x7FF) + 4; }

constexpr std::string_view kNumeric = "\0\2\0\0\x40\0\0\3\0\x0C\x13\x88"sv;
constexpr std::string_view kEightBytes = "\0\0\0\1\2\3\4\5"sv;
constexpr auto kPostgresSamples = std::to_array<PostgresSample>({
    {16, -1, "\1"},
    {17, -1, "\xFF\0"sv},
    {20, -1, kEightBytes},
    {21, -1, "\1\2"},
    {25, -1, "Crème"},
    {700, -1, "\1\2\3\4"},
    {701, -1, kEightBytes},
    {790, -1, kEightBytes},
    {1082, -1, "\0\0\1\2"sv},
    {1083, -1, kEightBytes},
    {1114, -1, kEightBytes},
    {1184, -1, kEightBytes},
    {1560, 1, "1"},
    {1700, -1, kNumeric},
    {1700, numeric_modifier(12, 3), kNumeric},
    {1700, numeric_modifier(38, 10), kNumeric},
    {1700, numeric_modifier(5, -2), kNumeric},
});

db::Fetch take_postgres_fetch(std::string_view& input) {
  const PostgresSample& sample = kPostgresSamples.at(take_choice(input, kPostgresSamples.size()));
  const db::ResultColumn source = db::postgres::describe_type("c", sample.oid, sample.modifier, 2);
  return db::postgres::fetch_for(source, take_wish(input, source.column));
}

void parse_postgres(std::string_view input) {
  TwoColumns result(take_postgres_fetch(input));
  db::postgres::ResultParser parser(result.fetches, result.grid);
  ByteBuffer received;
  constexpr size_t kPacketBytes = 61;
  for (size_t at = 0; at < input.size() && !parser.finished(); at += kPacketBytes) {
    received.append(input.substr(at, kPacketBytes));
    parser.consume(received);
  }
  if (const auto& error = parser.error()) error->raise();
  if (!parser.finished()) fail(ErrorKind::kTransient, "The answer ends early.");
}

template <class T>
std::string big_endian(T value) {
  std::string bytes(sizeof value, '\0');
  store_big(bytes.data(), value);
  return bytes;
}

Seeds postgres_seeds() {
  const auto message = [](char type, const std::string& body) {
    return type + big_endian<uint32_t>(body.size() + 4) + body;
  };
  Seeds seeds;
  for (const auto& [oid, modifier, value] : kPostgresSamples) {
    const std::string choices{static_cast<char>(seeds.size()), 0};
    std::string_view chosen = choices;
    const bool binary = db::postgres::is_binary(take_postgres_fetch(chosen).wire);
    const std::string column =
        "c\0\0\0\0\0\0\0"s + big_endian(oid) + "\0\0"s + big_endian(modifier) + big_endian<uint16_t>(binary ? 1 : 0);
    const std::string row = "\0\2"s + big_endian<uint32_t>(value.size()) + std::string(value) + big_endian(-1);
    seeds.push_back(fmt::format("{}{}{}{}{}{}", choices, message('T', fmt::format("{}{}{}", "\0\2"s, column, column)),
                                message('D', row), message('N', "C01000\0Mnote\0\0"s), message('C', "SELECT 1\0"s),
                                message('Z', "T")));
  }
  return seeds;
}

struct MySqlSample {
  enum_field_types type;
  unsigned length;
  unsigned decimals;
  unsigned flags;
  /// With its length, where the type has no fixed one.
  std::string_view value;
};

constexpr std::string_view kDateTime = "\x0B\xE9\7\2\x1C\x17\x3B\x3B\1\2\3\0"sv;
constexpr auto kMySqlSamples = std::to_array<MySqlSample>({
    {MYSQL_TYPE_TINY, 1, 0, 0, "\1"},
    {MYSQL_TYPE_SHORT, 6, 0, 0, "\1\xFF"},
    {MYSQL_TYPE_LONG, 10, 0, UNSIGNED_FLAG, "\1\2\3\xFF"},
    {MYSQL_TYPE_LONGLONG, 20, 0, UNSIGNED_FLAG, kEightBytes},
    {MYSQL_TYPE_FLOAT, 12, 31, 0, "\1\2\3\4"},
    {MYSQL_TYPE_DOUBLE, 22, 31, 0, kEightBytes},
    {MYSQL_TYPE_NEWDECIMAL, 12, 2, 0, "\6-12.50"},
    {MYSQL_TYPE_NEWDECIMAL, 32, 4, 0, "\0061.0001"},
    {MYSQL_TYPE_NEWDECIMAL, 61, 1, UNSIGNED_FLAG | ZEROFILL_FLAG, "\005003.5"},
    {MYSQL_TYPE_DATE, 10, 0, 0, "\4\xE9\7\2\x1C"},
    {MYSQL_TYPE_DATETIME, 26, 6, 0, kDateTime},
    {MYSQL_TYPE_TIMESTAMP, 26, 6, 0,
     "\x0B"
     "1700.500000"},
    {MYSQL_TYPE_TIMESTAMP, 19, 0, 0, "\1\2\3\4\0\0\0\0"sv},
    {MYSQL_TYPE_TIME, 17, 6, 0, "\x0C\1\2\0\0\0\3\4\5\1\2\3\0"sv},
    {MYSQL_TYPE_BIT, 1, 0, UNSIGNED_FLAG, "\1\1"},
    {MYSQL_TYPE_BIT, 20, 0, UNSIGNED_FLAG, "\3\1\2\3"},
    {MYSQL_TYPE_VAR_STRING, 40, 0, 0, "\xFC\6\0Crème"sv},
});

// The rest is one row's packet.
void parse_mysql(std::string_view input) {
  constexpr unsigned kUtf8Charset = 45;
  const MySqlSample& sample = kMySqlSamples.at(take_choice(input, kMySqlSamples.size()));
  std::string name = "c";
  MYSQL_FIELD field{.name = name.data(),
                    .length = sample.length,
                    .name_length = 1,
                    .flags = sample.flags,
                    .decimals = sample.decimals,
                    .charsetnr = kUtf8Charset,
                    .type = sample.type};
  const db::mysql::TypeRules rules{.session_is_utc = false};
  const db::ResultColumn source = db::mysql::describe_field(field, rules);
  const db::Fetch fetch = db::mysql::fetch_for(source, take_wish(input, source.column), rules);
  // A TIMESTAMP is then selected as a number.
  if (fetch.expression.contains("UNIX_TIMESTAMP"))
    field.type = sample.decimals > 0 ? MYSQL_TYPE_NEWDECIMAL : MYSQL_TYPE_LONGLONG;
  TwoColumns result(fetch);
  const std::vector<uint8_t> widths(result.grid.width(), db::mysql::fixed_width(field));
  ByteBuffer received;
  received.append(input);
  db::mysql::add_row(received.data(), 0, input.size(), widths, result.grid);
  result.grid.flush(received.data());
}

Seeds mysql_seeds() {
  Seeds seeds;
  for (const MySqlSample& sample : kMySqlSamples)
    seeds.push_back(std::string{static_cast<char>(seeds.size()), 0, 0, 0b1000}.append(sample.value));
  return seeds;
}

constexpr std::array kWireTargets = {
    Target{.name = "postgres", .parse = parse_postgres, .seeds = postgres_seeds},
    Target{.name = "mysql", .parse = parse_mysql, .seeds = mysql_seeds},
};

}  // namespace

std::span<const Target> wire_targets() { return kWireTargets; }

}  // namespace ladle::fuzz
