#include "format/sequence/header.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "format/limits.h"
#include "format/sequence/writable.h"
#include "format/sync_marker.h"

namespace ladle::sequence {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kMagic = "SEQ\6";
constexpr std::string_view kColumnsKey = "ladle.columns";
constexpr std::string_view kZoneKey = "ladle.zone";

template <class T>
struct Named {
  T value;
  std::string_view name;
};

constexpr auto kCodecs = std::to_array<Named<Codec>>({
    {Codec::kGzip, "org.apache.hadoop.io.compress.GzipCodec"},
    {Codec::kDeflate, "org.apache.hadoop.io.compress.DefaultCodec"},
    {Codec::kDeflate, "org.apache.hadoop.io.compress.DeflateCodec"},
    {Codec::kBzip2, "org.apache.hadoop.io.compress.BZip2Codec"},
    {Codec::kSnappy, "org.apache.hadoop.io.compress.SnappyCodec"},
    {Codec::kLz4, "org.apache.hadoop.io.compress.Lz4Codec"},
    {Codec::kZstd, "org.apache.hadoop.io.compress.ZStandardCodec"},
    {Codec::kLzo, "com.hadoop.compression.lzo.LzoCodec"},
    {Codec::kLzo, "org.apache.hadoop.io.compress.LzoCodec"},
    {Codec::kLzop, "com.hadoop.compression.lzo.LzopCodec"},
});

constexpr auto kKinds = std::to_array<Named<Kind>>({
    {Kind::kBoolean, "boolean"},
    {Kind::kInt32, "int"},
    {Kind::kInt64, "bigint"},
    {Kind::kFloat, "float"},
    {Kind::kDouble, "double"},
    {Kind::kDecimal, "decimal"},
    {Kind::kNumberText, "number"},
    {Kind::kDate, "date"},
    {Kind::kTime, "time"},
    {Kind::kTimestamp, "timestamp"},
    {Kind::kInstant, "instant"},
    {Kind::kEpochMillis, "millis"},
    {Kind::kString, "string"},
    {Kind::kBinary, "binary"},
});

std::string to_json(const Schema& schema) {
  Json columns = Json::array();
  for (const Column& column : schema) {
    Json json = {{"name", column.name},
                 {"type", std::ranges::find(kKinds, column.kind, &Named<Kind>::value)->name},
                 {"sqlType", std::to_underlying(column.jdbc)}};
    if (column.precision > 0) json.update({{"precision", column.precision}, {"scale", column.scale}});
    if (column.counts_bc && column.is_temporal()) json["bc"] = true;
    if (column.is_lob) json["lob"] = true;
    columns.push_back(std::move(json));
  }
  return columns.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Column to_column(const Json& json) {
  const auto kind = std::ranges::find(kKinds, json.at("type").get<std::string>(), &Named<Kind>::name);
  if (kind == kKinds.end()) malformed("its metadata has a column of an unknown type");
  Column column{.name = json.at("name").get<std::string>(),
                .kind = kind->value,
                .jdbc = static_cast<JdbcType>(json.at("sqlType").get<int16_t>()),
                .precision = json.value("precision", 0),
                .scale = json.value("scale", 0),
                .counts_bc = json.value("bc", false),
                .is_lob = json.value("lob", false)};
  if (column.kind == Kind::kDecimal &&
      (column.precision < 1 || column.precision > kMaxPrecision || column.scale < 0 || column.scale > column.precision))
    malformed("its metadata has an impossible decimal type");
  return column;
}

Schema to_schema(std::string_view text) {
  check_schema_text(text);
  try {
    const Json columns = Json::parse(text);
    check_column_count(columns.size());
    Schema schema;
    for (const Json& column : columns) schema.push_back(to_column(column));
    return schema;
  } catch (const Json::exception&) {
    malformed("the columns in its metadata are not valid");
  }
}

}  // namespace

std::string to_bytes(const Header& header) {
  ByteBuffer bytes;
  const auto text = [&](std::string_view value) {
    bytes.commit(put_text(bytes.reserve(kLongestVint + value.size()), value));
  };
  bytes.append(kMagic);
  text(header.key_class);
  text(header.value_class);
  bytes.commit(store_little(store_little(bytes.reserve(2), header.codec != Codec::kNone), header.in_blocks));
  if (header.codec != Codec::kNone) text(std::ranges::find(kCodecs, header.codec, &Named<Codec>::value)->name);
  bytes.commit(store_big<int32_t>(bytes.reserve(4), header.columns ? 2 : 0));
  if (header.columns) {
    text(kColumnsKey);
    text(to_json(*header.columns));
    text(kZoneKey);
    text(header.zone);
  }
  return std::string(bytes.view()) + header.sync;
}

Header take_header(FileCursor& from, const std::string& path) {
  if (from.take(kMagic.size()) != kMagic) malformed("it does not start as a SequenceFile does");
  Header header;
  header.key_class = take_text(from);
  header.value_class = take_text(from);
  const bool compressed = take_boolean(from);
  header.in_blocks = take_boolean(from);
  if (compressed) {
    const std::string_view name = take_text(from);
    const auto known = std::ranges::find(kCodecs, name, &Named<Codec>::name);
    if (known == kCodecs.end())
      fail(ErrorKind::kData, "{} is compressed with {:?}, which Ladle cannot read.", path, name.substr(0, 100));
    header.codec = known->value;
  }
  for (auto pairs = take_big<uint32_t>(from); pairs > 0; --pairs) {
    const std::string key(take_text(from));
    const std::string_view value = take_text(from);
    if (key == kColumnsKey) header.columns = to_schema(value);
    if (key == kZoneKey) header.zone = value;
  }
  header.sync = from.take(kSyncBytes);
  return header;
}

}  // namespace ladle::sequence
