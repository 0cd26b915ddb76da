#include "catalog/iceberg/records.h"

#include <map>
#include <nlohmann/json.hpp>

#include "catalog/iceberg/table.h"
#include "format/avro/binary.h"
#include "format/avro/container.h"

namespace ladle::iceberg {
namespace {

using avro_format::take_long;
using nlohmann::json;

// A schema whose types refer to each other could otherwise make any number of values out of no bytes.
constexpr int kDeepestRecord = 16;
constexpr int64_t kMostValuesInRecord = 1'000'000;

const std::string& type_in(const json& schema) {
  return (schema.is_object() ? schema.at("type") : schema).get_ref<const std::string&>();
}

std::string key_of(const json& field) {
  const json& id = member(field, "field-id");
  return id.is_null() ? field.at("name").get<std::string>() : std::to_string(id.get<int64_t>());
}

class RecordDecoder {
 public:
  explicit RecordDecoder(std::string_view schema) : schema_(parse_json(schema)) { find_named(schema_); }

  json take_record(ByteCursor& from) {
    values_ = 0;
    return take(schema_, from, 0);
  }

 private:
  void find_named(const json& schema) {
    if (schema.contains("name") && (schema.contains("fields") || schema.contains("size")))
      named_[schema.at("name")] = &schema;
    if (!schema.is_structured()) return;
    for (const json& part : schema) find_named(part);
  }

  json take(const json& schema, ByteCursor& from, int depth) {
    if (depth > kDeepestRecord || ++values_ > kMostValuesInRecord) malformed("a record is too large for a manifest");
    if (schema.is_array()) return take(schema.at(static_cast<size_t>(take_long(from))), from, depth + 1);
    const std::string& type = type_in(schema);
    if (type == "long" || type == "int" || type == "enum") return take_long(from);
    if (type == "bytes" || type == "string") return from.take(take_long(from));
    if (type == "null") return nullptr;
    if (type == "record") {
      json record = json::object();
      for (const json& field : schema.at("fields")) record[key_of(field)] = take(field.at("type"), from, depth + 1);
      return record;
    }
    if (type == "array") return take_items(schema.at("items"), false, from, depth);
    if (type == "map") return take_items(schema.at("values"), true, from, depth);
    if (type == "boolean") return take_boolean(from);
    if (type == "float") return load_little<float>(from.take(sizeof(float)).begin());
    if (type == "double") return load_little<double>(from.take(sizeof(double)).begin());
    if (type == "fixed") return from.take(schema.at("size").get<int64_t>());
    const auto named = named_.find(type.substr(type.rfind('.') + 1));
    if (named == named_.end()) malformed("its schema has the unknown type {:?}", type.substr(0, 40));
    return take(*named->second, from, depth + 1);
  }

  // No field that we read is a map, so a map's keys are passed over.
  json take_items(const json& schema, bool has_keys, ByteCursor& from, int depth) {
    json items = json::array();
    avro_format::take_items(from, [&] {
      if (has_keys) from.take(take_long(from));
      items.push_back(take(schema, from, depth + 1));
    });
    return items;
  }

  json schema_;
  std::map<std::string, const json*> named_;
  int64_t values_ = 0;
};

}  // namespace

void read_records(InputFile& file, const std::function<void(const json&)>& handler) try {
  avro_format::ContainerReader container(file);
  RecordDecoder decoder(container.schema());
  container.read([&](ByteCursor& from) {
    const int64_t before = from.left();
    const json record = decoder.take_record(from);
    if (from.left() == before) malformed("a record is empty");
    handler(record);
  });
} catch (const json::exception& error) {
  fail(ErrorKind::kData, "{} is no valid Iceberg manifest: {:?}.", file.path(), error.what());
}

void put_record(const json& schema, const json& record, ByteBuffer& to) {
  using avro_format::append_long;
  if (schema.is_array()) {
    append_long(record.is_null() ? 0 : 1, to);
    if (!record.is_null()) put_record(schema.at(1), record, to);
    return;
  }
  const std::string& type = type_in(schema);
  if (type == "long" || type == "int") {
    append_long(record.get<int64_t>(), to);
  } else if (type == "bytes" || type == "string") {
    avro_format::append_bytes(record.get_ref<const std::string&>(), to);
  } else if (type == "record") {
    for (const json& field : schema.at("fields"))
      put_record(field.at("type"), member(record, key_of(field).c_str()), to);
  } else if (type == "array") {
    if (!record.empty()) append_long(std::ssize(record), to);
    for (const json& item : record) put_record(schema.at("items"), item, to);
    append_long(0, to);
  } else if (type == "boolean") {
    to.commit(store_little(to.reserve(1), record.get<bool>()));
  } else if (type == "float") {
    to.commit(store_little(to.reserve(sizeof(float)), record.get<float>()));
  } else if (type == "double") {
    to.commit(store_little(to.reserve(sizeof(double)), record.get<double>()));
  } else {
    to.append(record.get_ref<const std::string&>());
  }
}

}  // namespace ladle::iceberg
