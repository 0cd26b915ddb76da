#include "format/parquet/metadata.h"

#include <algorithm>

#include "core/version.h"
#include "format/avro_schema.h"
#include "format/stored_types.h"

namespace ladle::parquet_format {
namespace {

using thrift::Value;

enum class PageType : uint8_t { kData = 0, kDictionary = 2 };
// PLAIN_DICTIONARY is the older name of that encoding, and the one that every reader knows.
enum class Encoding : uint8_t { kPlain = 0, kPlainDictionary = 2, kRle = 3 };

int codec_number(Codec codec) {
  switch (codec) {
    case Codec::kNone: return 0;
    case Codec::kSnappy: return 1;
    case Codec::kZstd: return 6;
    case Codec::kLz4: return 7;  // LZ4_RAW
    default: return 2;           // GZIP
  }
}

Value structures(std::vector<Value> items) { return Value::list(Value::Type::kStruct, std::move(items)); }

// The legacy bounds, then the NULLs, then today's bounds.
Value statistics_of(const Chunk& chunk, bool is_signed) {
  const Value max = chunk.max ? Value::string(*chunk.max) : Value();
  const Value min = chunk.min ? Value::string(*chunk.min) : Value();
  return Value::structure(
      {{1, is_signed ? max : Value()}, {2, is_signed ? min : Value()}, {3, i64(chunk.null_count)}, {5, max}, {6, min}});
}

}  // namespace

// It has no statistics, on which Hive 1.1 would fail.
std::string page_header(const Page& page) {
  const Value encoding = i32(page.uses_dictionary ? Encoding::kPlainDictionary : Encoding::kPlain);
  const Value levels = i32(Encoding::kRle);
  return compact(
      Value::structure({{1, i32(PageType::kData)},
                        {2, i32(page.size)},
                        {3, i32(page.compressed_size)},
                        {5, Value::structure({{1, i32(page.rows)}, {2, encoding}, {3, levels}, {4, levels}})}}));
}

std::string dictionary_header(const Chunk& chunk, size_t compressed_size) {
  return compact(Value::structure(
      {{1, i32(PageType::kDictionary)},
       {2, i32(chunk.dictionary.size())},
       {3, i32(compressed_size)},
       {7, Value::structure({{1, i32(chunk.dictionary_entries)}, {2, i32(Encoding::kPlainDictionary)}})}}));
}

Footer::Footer(const Schema& stored, const FormatOptions& options, std::span<const Declaration> declarations)
    : options_(options), names_(stored_names(stored, options)) {
  const std::string root = options.record.table.empty() ? "schema" : options.record.table;
  elements_.push_back(Value::structure({{3, i32(0)}, {4, Value::string(root)}, {5, i32(stored.size())}}));
  for (size_t i = 0; i < stored.size(); ++i) {
    types_.push_back(parquet_type(stored[i], options.types, declarations[i]));
    elements_.push_back(schema_element(names_[i], types_[i], declarations[i]));
  }

  const auto state = [&](std::string key, std::string value) {
    properties_.push_back(Value::structure({{1, Value::string(std::move(key))}, {2, Value::string(std::move(value))}}));
  };
  if (options.types == TypeSystem::kSqoop) {
    state("parquet.avro.schema",
          avro_schema(stored, {.format = FileFormat::kParquet, .types = options.types, .record = options.record}));
    if (states_zone(stored, options)) state(kMillisZoneKey, options.zone);
  }
  if (options.types == TypeSystem::kHive) {
    state(kWriterZoneKey, options.zone);
    for (const char* key : {"writer.date.proleptic", "writer.proleptic"})
      state(key, fmt::to_string(!options.for_old_hive));
    state("writer.zone.conversion.legacy", fmt::to_string(options.for_old_hive));
  }
}

void Footer::add_chunk(const Chunk& chunk, const ChunkPlace& place) {
  const size_t column = chunks_.size();
  const bool has_dictionary = chunk.dictionary_entries > 0;
  const int64_t indexed = std::ranges::count(chunk.pages, true, &Page::uses_dictionary);
  const int64_t plain = std::ssize(chunk.pages) - indexed;

  std::vector<Value> encodings{i32(Encoding::kRle)};
  if (has_dictionary) encodings.insert(encodings.begin(), i32(Encoding::kPlainDictionary));
  if (plain > 0) encodings.push_back(i32(Encoding::kPlain));
  std::vector<Value> page_counts;
  const auto count = [&](PageType type, Encoding encoding, int64_t pages) {
    if (pages > 0) page_counts.push_back(Value::structure({{1, i32(type)}, {2, i32(encoding)}, {3, i32(pages)}}));
  };
  count(PageType::kDictionary, Encoding::kPlainDictionary, has_dictionary ? 1 : 0);
  count(PageType::kData, Encoding::kPlain, plain);
  count(PageType::kData, Encoding::kPlainDictionary, indexed);
  int64_t rows = 0;
  for (const Page& page : chunk.pages) rows += page.rows;

  const Value metadata =
      Value::structure({{1, i32(types_[column].physical)},
                        {2, Value::list(Value::Type::kI32, std::move(encodings))},
                        {3, Value::strings({&names_[column], 1})},
                        {4, i32(codec_number(options_.codec))},
                        {5, i64(rows)},
                        {6, i64(place.size_before_compression)},
                        {7, i64(place.end - place.start)},
                        {9, i64(place.first_page)},
                        {11, has_dictionary ? i64(place.start) : Value()},
                        {12, options_.has_statistics ? statistics_of(chunk, types_[column].is_signed) : Value()},
                        {13, structures(std::move(page_counts))}});
  // A Value takes twenty times the memory of its bytes.
  chunks_.push_back(Value::in_compact_form(Value::structure({{2, i64(0)}, {3, metadata}})));
  if (column == 0) group_ = {.start = place.start};
  group_.end = place.end;
  group_.size_before_compression += place.size_before_compression;
}

void Footer::end_group(int64_t rows) {
  rows_ += rows;
  groups_.push_back(Value::in_compact_form(Value::structure({{1, structures(std::exchange(chunks_, {}))},
                                                             {2, i64(group_.size_before_compression)},
                                                             {3, i64(rows)},
                                                             {5, i64(group_.start)},
                                                             {6, i64(group_.end - group_.start)}})));
}

std::string Footer::finish() {
  const Value by_type = Value::structure({{1, Value::structure({})}});
  std::string footer =
      compact(Value::structure({{1, i32(1)},
                                {2, structures(elements_)},
                                {3, i64(rows_)},
                                {4, structures(std::move(groups_))},
                                {5, properties_.empty() ? Value() : structures(properties_)},
                                // Readers trust statistics only from a writer whose name has this form.
                                {6, Value::string(fmt::format("ladle version {0} (build {0})", version()))},
                                {7, structures(std::vector(types_.size(), by_type))}}));
  std::array<char, 4> size{};
  store_little(size.data(), static_cast<uint32_t>(footer.size()));
  return footer.append(size.data(), size.size()).append("PAR1");
}

}  // namespace ladle::parquet_format
