// The file formats that no library reads for us. Our own writers make the seeds.

#include <array>

#include "../unit/format_support.h"
#include "connector/directory/file_rows.h"
#include "connector/formats.h"
#include "format/compressed_stream.h"
#include "format/compressor.h"
#include "format/lob/lob_file.h"
#include "format/sqoop2/reader.h"
#include "format/text/hive.h"
#include "storage/local.h"
#include "targets.h"

namespace ladle::fuzz {
namespace {

using format_test::StringInput;
using format_test::StringOutput;

const Schema& every_kind() {
  static const Schema schema = {{.name = "id", .kind = Kind::kInt32, .jdbc = JdbcType::kInteger},
                                {.name = "name", .kind = Kind::kString, .jdbc = JdbcType::kVarChar},
                                {.name = "paid", .kind = Kind::kBoolean, .jdbc = JdbcType::kBit},
                                {.name = "count", .kind = Kind::kUInt64, .jdbc = JdbcType::kBigInt},
                                {.name = "share", .kind = Kind::kDouble, .jdbc = JdbcType::kDouble},
                                decimal_column("price", JdbcType::kDecimal, 10, 2),
                                decimal_column("sum", JdbcType::kDecimal, 30, 4),
                                decimal_column("huge", JdbcType::kDecimal, 50, 1),
                                {.name = "day", .kind = Kind::kDate, .jdbc = JdbcType::kDate},
                                {.name = "time", .kind = Kind::kTime, .jdbc = JdbcType::kTime},
                                {.name = "at", .kind = Kind::kTimestamp, .jdbc = JdbcType::kTimestamp},
                                {.name = "since", .kind = Kind::kInstant, .jdbc = JdbcType::kTimestamp},
                                {.name = "photo", .kind = Kind::kBinary, .jdbc = JdbcType::kVarBinary}};
  return schema;
}

std::string sample_file(const FormatOptions& options) {
  const format_test::Rows rows = {
      {"1", "Crème", "true", "7", "0.5", "12.50", "-1.0001", "3.5", "2024-02-29", "23:59:59", "1999-12-31 23:59:59.5",
       "2025-03-30 01:30:00", "00 ff"},
      format_test::Row(every_kind().size()),
      {"-2147483648", "a,\"b\"\n\\", "false", "18446744073709551615", "-1e300", "-99999999.99", "0", "-0.1",
       "0001-01-01", "00:00:00", "1582-10-15 00:00:00", "9999-12-31 00:00:00", "41"}};
  LossLog losses;
  return format_test::write_rows(*make_format(options), every_kind(), rows, losses);
}

void read_file(const FormatOptions& options, const std::string& name, std::string_view bytes,
               const std::optional<Schema>& columns) {
  StringInput file(name, std::string(bytes));
  const auto reader = make_format(options)->open_reader(file, columns);
  FormatOptions recalled;
  reader->recall(recalled);
  LossLog losses(AllowedLosses().set());
  reader->read(losses, [&](const Batch& batch) { consume(reader->schema(), batch); });
}

struct TextWay {
  std::string name = "part-m-00000";
  FormatOptions options;
};

const std::vector<TextWay>& text_ways() {
  static const std::vector<TextWay> ways = {
      {},
      {.name = "orders.csv"},
      {.options = {.text = {.enclose = "'", .escape = "\\", .own_delimiters = true}}},
      {.options = {.text = {.enclose = "\"", .escape = "\"", .enclose_all = true, .own_delimiters = true}}},
      {.options = {.text = {.field = "¦", .record = "\r", .escape = "§", .own_delimiters = true, .null_string = ""}}},
      {.name = "part-m-00000.gz", .options = {.codec = Codec::kGzip}},
      {.name = "part-m-00000.snappy", .options = {.codec = Codec::kSnappy}},
      {.name = "part-m-00000.lz4", .options = {.codec = Codec::kLz4}},
  };
  return ways;
}

// As export reads it: with headers, titles and respelled values.
void read_for_table(const TextWay& way, std::string_view bytes, bool respelled) {
  // The folder does not exist, so no large object is found.
  static const Location folder = local_location("/nonexistent/day=2025-01-01");
  const Location location = folder.child(way.name);
  const FileSourceSpec spec{.dataset = folder,
                            .format = way.options,
                            .decimal_mark = respelled ? "," : "",
                            .date_format = respelled ? "dd MMM yyyy hh:mm:ss.SSS a" : ""};
  const std::optional<Schema> expected = every_kind();
  const auto rows = open_text_rows({.location = location, .spec = spec, .expected = expected},
                                   std::make_unique<StringInput>(location.path, std::string(bytes)));
  LossLog losses;
  rows->read(losses, [&](const Batch& batch) { consume(rows->schema(), batch); });
}

void read_for_hive(std::string_view bytes) {
  StringInput file("000000_0", std::string(bytes));
  const std::array<size_t, 13> fields{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  LossLog losses;
  text::read_hive_text(file, {.escape = "\\", .null_string = "\\N"}, every_kind(), fields, losses,
                       [&](const Batch& batch) { consume(every_kind(), batch); });
}

enum class TextUse : uint8_t { kTyped, kUntyped, kExport, kRespelled, kHive, kCount };

void parse_text(std::string_view input) {
  const TextWay& way = text_ways()[take_choice(input, text_ways().size())];
  const auto use = static_cast<TextUse>(take_choice(input, std::to_underlying(TextUse::kCount)));
  if (use == TextUse::kTyped) read_file(way.options, way.name, input, every_kind());
  if (use == TextUse::kUntyped) read_file(way.options, way.name, input, std::nullopt);
  if (use == TextUse::kExport || use == TextUse::kRespelled) read_for_table(way, input, use == TextUse::kRespelled);
  if (use == TextUse::kHive) read_for_hive(input);
}

Seeds text_seeds() {
  Seeds seeds;
  for (size_t way = 0; way < text_ways().size(); ++way) {
    const std::string file = sample_file(text_ways()[way].options);
    for (char use = 0; use < static_cast<char>(TextUse::kCount); ++use)
      seeds.push_back(std::string{static_cast<char>(way), use} + file);
  }
  seeds.emplace_back("\1\3\uFEFFOrders\r\n\r\nID, Name, Price, At\r\n1, a,\"1.234,5\", 02 Jan 2025 01:02:03.4 PM\r\n");
  return seeds;
}

void parse_avro(std::string_view input) { read_file({.format = FileFormat::kAvro}, "part.avro", input, std::nullopt); }

Seeds avro_seeds() {
  using namespace std::string_literals;
  Seeds seeds = {sample_file({.format = FileFormat::kAvro, .types = TypeSystem::kSqoop})};
  for (const Codec codec : {Codec::kNone, Codec::kDeflate, Codec::kSnappy, Codec::kZstd})
    seeds.push_back(sample_file({.format = FileFormat::kAvro, .codec = codec}));
  // What only other programs write. A schema of 256 bytes has a length of 80 04.
  std::string schema =
      R"({"type":"record","name":"r","fields":[{"name":"a","type":{"type":"enum","name":"e","symbols":["X"]}},)"
      R"({"name":"b","type":["e","null"]},)"
      R"({"name":"c","type":{"type":"fixed","name":"f","size":16,"logicalType":"uuid"}}]})";
  schema.resize(256, ' ');
  const std::string sync(16, 's');
  seeds.push_back("Obj\1\2\26avro.schema\x80\4" + schema + '\0' + sync + "\2\44\0\2"s + std::string(16, 'u') + sync);
  return seeds;
}

void parse_sequence(std::string_view input) {
  read_file({.format = FileFormat::kSequence}, "part", input, every_kind());
}

Seeds sequence_seeds() {
  Seeds seeds;
  for (const Codec codec : {Codec::kNone, Codec::kDeflate, Codec::kSnappy, Codec::kLz4})
    seeds.push_back(sample_file({.format = FileFormat::kSequence, .codec = codec}));
  seeds.push_back(sample_file({.format = FileFormat::kSequence, .zone = "+05:30"}));
  return seeds;
}

void parse_sqoop2_lines(std::string_view input) {
  const Schema declared = {{.name = "id"}, {.name = "name"}, {.name = "photo", .kind = Kind::kBinary}};
  const auto columns = take_choice(input, 2) == 0 ? std::nullopt : std::optional(declared);
  StringInput file("part.txt", std::string(input));
  const auto reader = sqoop2_format::make_reader(file, columns, {});
  LossLog losses;
  reader->read(losses, [&](const Batch& batch) { consume(reader->schema(), batch); });
}

Seeds sqoop2_seeds() {
  const std::string lines = "1,'Crème, \\'a\\'\\n','\\0ÿ'\r\n2,NULL,''\n";
  return {"\1" + lines, "\2" + lines};
}

// A reference, a line break, and the file.
void parse_lob(std::string_view input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  const auto reference = lob::Reference::parse(line);
  if (!reference || line.size() == input.size()) fail(ErrorKind::kData, "There is no reference.");
  lob::LobFileReader reader(std::make_unique<StringInput>("lob", std::string(input.substr(line.size() + 1))));
  const auto [start, bytes] = reader.locate(*reference);
  require(start > reference->offset && bytes <= reader.file().size() - start, "an object is in its file");
}

Seeds lob_seeds() {
  auto file = std::make_unique<StringOutput>();
  const std::string& bytes = file->bytes;
  lob::LobFileWriter writer(std::move(file), "_lob/a.lob");
  Seeds seeds;
  for (const size_t size : {0, 5, 300}) seeds.push_back(writer.add(std::string(size, 'x')).text() + "\n");
  writer.close();
  for (std::string& seed : seeds) seed += bytes;
  return seeds;
}

// Any bytes must come back, and may also be a block or a file.
void parse_lzo(std::string_view input) {
  const Codec codec = take_choice(input, 2) == 0 ? Codec::kLzo : Codec::kLzop;
  ByteBuffer packed;
  ByteBuffer plain;
  Compressor(codec, Wrapping::kHadoop).append(input, packed);
  Decompressor(codec, Wrapping::kHadoop).append(packed.view(), plain);
  require(plain.view() == input, "LZO gives back what it was given");
  const StringInput file("part-m-00000.lzo", "");
  locating(file, 0, [&] {
    Decompressor(codec, codec == Codec::kLzo ? Wrapping::kParquet : Wrapping::kHadoop).append(input, plain);
  });
}

Seeds lzo_seeds() {
  ByteBuffer block;
  ByteBuffer file;
  Compressor(Codec::kLzo).append(sample_file({}), block);
  Compressor(Codec::kLzop, Wrapping::kHadoop).append(sample_file({}), file);
  return {'\0' + std::string(block.view()), '\1' + std::string(file.view())};
}

void parse_json_lines(std::string_view input) {
  const std::optional<Schema> columns = take_choice(input, 2) == 0 ? std::optional(every_kind()) : std::nullopt;
  read_file({.format = FileFormat::kJson}, "orders.json", input, columns);
}

Seeds json_seeds() {
  return {'\0' + sample_file({.format = FileFormat::kJson}),
          '\1' + std::string(R"({"a": [1, {"b": null}], "c": "\ud83d\ude00", "d": -1.5e3})")};
}

constexpr std::array kFileTargets = {
    Target{.name = "json", .parse = parse_json_lines, .seeds = json_seeds},
    Target{.name = "lzo", .parse = parse_lzo, .seeds = lzo_seeds},
    Target{.name = "text", .parse = parse_text, .seeds = text_seeds},
    Target{.name = "avro", .parse = parse_avro, .seeds = avro_seeds},
    Target{.name = "sequence", .parse = parse_sequence, .seeds = sequence_seeds},
    Target{.name = "sqoop2", .parse = parse_sqoop2_lines, .seeds = sqoop2_seeds},
    Target{.name = "lob", .parse = parse_lob, .seeds = lob_seeds},
};

}  // namespace

std::span<const Target> file_targets() { return kFileTargets; }

}  // namespace ladle::fuzz
