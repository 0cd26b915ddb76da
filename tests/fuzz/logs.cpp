// The events of the servers' logs. An input is a run of them, each after two bytes that give its length.

#include <array>

#include "db/mysql/binlog.h"
#include "db/mysql/binlog_json.h"
#include "db/postgres/pgoutput.h"
#include "format/compressor.h"
#include "targets.h"

namespace ladle::fuzz {
namespace {

using namespace std::string_literals;

template <class T>
std::string low_first(T value, size_t bytes = sizeof(T)) {
  std::string text(sizeof value, '\0');
  store_little(text.data(), value);
  return text.substr(0, bytes);
}

template <class T>
std::string high_first(T value) {
  return low_first(std::byteswap(value));
}

std::string run_of(const std::vector<std::string>& events) {
  std::string run;
  for (const std::string& event : events) run.append(low_first<uint16_t>(event.size())).append(event);
  return run;
}

// Each is a copy, so that a read past its end is caught.
void for_each_event(std::string_view input, const std::function<void(std::string_view)>& take) {
  for (db::EventBytes bytes(input); !bytes.empty();)
    take(std::string_view(std::vector(std::from_range, bytes.take(bytes.little<uint16_t>()))));
}

/// Reads each byte of each value of one table.
class RowChecker final : public db::ChangeHandler {
 public:
  explicit RowChecker(size_t columns) : columns_(columns) {}

  void begin(const db::Transaction& /*transaction*/) override {}
  void doubt(size_t table, const std::string& why) override { require(table == 0 && !why.empty(), "a doubt says why"); }
  void take(size_t table, db::Change change, db::Values before, db::Values after) override {
    require(table == 0, "a change is of a table that is followed");
    require(change != db::Change::kDelete || !before.empty(), "a delete has its old row");
    for (const db::Values row : {before, after}) {
      require(row.empty() || row.size() == columns_, "a row has its table's columns");
      for (const db::Value& value : row) last_ = value.bytes();
    }
  }

 private:
  size_t columns_;
  std::string last_;
};

void parse_pgoutput(std::string_view input) {
  const db::LoggedTable table{.layout = {.columns = {{.name = "id"}, {.name = "label"}}}};
  db::postgres::PgOutput output({{.followed = {.table = &table, .key = {0}}, .members = {7}}});
  RowChecker checker(table.layout.columns.size());
  for_each_event(input, [&](std::string_view message) { output.take(message, checker); });
}

Seeds pgoutput_seeds() {
  const std::string id = high_first<uint32_t>(7);
  const std::string lsn = high_first<uint64_t>(0x1'0000'0010);
  const std::string type(8, '\0');
  const std::string key = "\0\2t"s + high_first<uint32_t>(2) + "12";
  return {run_of({"B" + lsn + lsn + id, "R" + id + "public\0items\0d\0\2\1id\0"s + type + "\0label\0"s + type,
                  "I" + id + "N" + key + "n", "U" + id + "K" + key + "nN" + key + "u", "D" + id + "O" + key + "n",
                  "T\0\0\0\1\0"s + id, "C\0"s + lsn + lsn + lsn})};
}

// {"a": [1, "b"], "d": 2.5, "n": 1.50}
const std::string kDocument =
    "\0\3\0\x36\0\x19\0\1\0\x1A\0\1\0\x1B\0\1\0\2\x1C\0\x0B\x28\0\x0F\x30\0adn"
    "\2\0\x0C\0\5\1\0\x0C\x0A\0\1b"
    "\0\0\0\0\0\0\4\x40"
    "\xF6\4\3\2\x81\x32"s;

void parse_binary_json(std::string_view input) {
  ByteBuffer text;
  db::mysql::print_json(input, {}, text);
}

Seeds binary_json_seeds() {
  return {kDocument, "\3\1\0\0\0\x0D\0\0\0\7\1\2\3\4"s, "\x0F\x0C\x08\0\0\0\0\0\x86\xB2\x19"s};
}

/// A column as it is declared, and its type, metadata and a value as they are logged.
struct LoggedSample {
  std::string declared;
  char type;
  std::string metadata;
  std::string value;
};

const std::vector<LoggedSample>& logged_samples() {
  static const std::vector<LoggedSample> samples{
      {"int", 3, "", "\1\2\3\4"},
      {"double", 5, "\x08", "12345678"},
      {"decimal(12,2)", '\xF6', "\x0C\2", "\x80\0\0\0\1\2"s},
      {"year", 13, "", "|"},
      {"date", 10, "", "\x43\xD0\x0F"},
      {"time(2)", 19, "\2", "\x80\x10\x83\4"},
      {"time", 11, "", "\1\2\0"s},
      {"datetime(6)", 18, "\6", "\x99\xB2\x86\x41\x46\0\0\7"s},
      {"datetime", 12, "", low_first<uint64_t>(20'240'203'040'506)},
      {"timestamp(3)", 17, "\3", "\x65\1\2\3\0\1"s},
      {"bit(9)", 16, "\1\1", "\1\2"},
      {"enum('a','b')", '\xFE', "\xF7\1", "\2"},
      {"set('a','b')", '\xFE', "\xF8\1", "\3"},
      {"binary(3)", '\xFE', "\xFE\3", "\1x"},
      {"varchar(9)", 15, "\x24\0"s, "\2hi"},
      {"blob", '\xFC', "\2", "\1\0x"s},
      {"json", '\xF5', "\4", low_first<uint32_t>(kDocument.size()) + kDocument},
  };
  return samples;
}

void parse_binlog(std::string_view input) {
  using db::mysql::BinlogPosition;
  const BinlogPosition start = std::array{BinlogPosition::of_gtids(""), BinlogPosition::of_domains(""),
                                          BinlogPosition::of_file("server", "log.000001", 4)}
                                   .at(take_choice(input, 3));
  db::mysql::DeclaredTable declared{.name = {.schema = "s", .name = "t"}};
  declared.cascades.push_back({.parent = declared.name, .on_update = {1}});
  for (const LoggedSample& sample : logged_samples())
    declared.columns.push_back(
        db::mysql::declare_column(sample.declared, sample.declared.contains('\'') ? "utf8" : ""));
  const db::LoggedTable table;
  db::mysql::Binlog binlog({{.followed = {.table = &table, .key = {0, 2}}, .declared = declared, .position = start}},
                           start, {});
  RowChecker checker(declared.columns.size());
  for_each_event(input, [&](std::string_view event) { binlog.take(event, checker); });
  BinlogPosition::of_text(binlog.reached().text());
}

std::string binlog_event(uint8_t type, const std::string& body) {
  return fmt::format("time{}sour{}{}fl{}", low_first(type), low_first<uint32_t>(19 + body.size()), low_first(500),
                     body);
}

std::string binlog_query(const std::string& sql) { return binlog_event(2, "threadid\1\0\0\0\0s\0"s + sql); }

// A table map, and then an insert, an update and a delete.
std::vector<std::string> binlog_rows() {
  std::string types;
  std::string metadata;
  std::string row(3, '\0');
  for (const LoggedSample& sample : logged_samples()) {
    types += sample.type;
    metadata += sample.metadata;
    row += sample.value;
  }
  const std::string table = "table1fl";
  const std::string count = low_first(types.size(), 1);
  const std::string head = table + "\2\0"s + count + "\xFF\xFF\1";
  return {binlog_event(19, table + "\1s\0\1t\0"s + count + types + low_first(metadata.size(), 1) + metadata),
          binlog_event(30, head + row), binlog_event(31, head + "\xFF\xFF\1" + row + row),
          binlog_event(32, head + row)};
}

std::string zstd_of(const std::string& plain) {
  ByteBuffer packed;
  Compressor(Codec::kZstd).append(plain, packed);
  return std::string(packed.view());
}

Seeds binlog_seeds() {
  // It says that the events have no checksums, which would stop every changed input.
  const std::string format = binlog_event(15, "\0none"s);
  const std::string gtid = binlog_event(33, "f0123456789abcdef" + low_first<uint64_t>(9));
  const std::string commit = binlog_event(16, "transact");
  const std::string rows = run_of(binlog_rows());
  const std::string payload = binlog_query("BEGIN") + join(binlog_rows(), "") + commit;
  const std::string tagged = "\2\0\0\0\0\2"s + std::string(16, '\x10') + "\4\x24\6\6tag";
  const std::string first = "\0"s + run_of({format, gtid});
  return {first + run_of({binlog_query("BEGIN")}) + rows + run_of({commit}),
          first + run_of({binlog_event(40, "\2\1\0\0"s + zstd_of(payload))}),
          first + run_of({binlog_event(40, "\2\1\1\0"s + payload)}),
          first + run_of({binlog_query("XA START X'61'")}) + rows +
              run_of({binlog_query("XA END X'61'"), binlog_event(38, "\0"s), gtid, binlog_query("XA COMMIT X'61'")}),
          "\0"s + run_of({format, binlog_event(42, tagged), binlog_query("ALTER TABLE `s`.t /*!50100 ADD n INT */")}),
          "\1" + run_of({format, binlog_event(162, low_first<uint64_t>(9) + "dom0\0"s)}) + rows + run_of({commit}),
          "\2" + run_of({format, binlog_event(4, low_first<uint64_t>(4) + "log.000002"), gtid,
                         binlog_query("RENAME TABLE t TO u, v TO t"), gtid, binlog_query("TRUNCATE t")})};
}

constexpr std::array kLogTargets = {
    Target{.name = "pgoutput", .parse = parse_pgoutput, .seeds = pgoutput_seeds},
    Target{.name = "binlog", .parse = parse_binlog, .seeds = binlog_seeds},
    Target{.name = "binlog-json", .parse = parse_binary_json, .seeds = binary_json_seeds},
};

}  // namespace

std::span<const Target> log_targets() { return kLogTargets; }

}  // namespace ladle::fuzz
