#include "format/parquet/reading/footer.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <array>
#include <vector>

#include "core/bytes.h"
#include "format/limits.h"

namespace ladle::parquet_format {
namespace {

namespace thrift = apache::thrift;
using FooterProtocol = thrift::protocol::TCompactProtocolT<thrift::transport::TMemoryBuffer>;
using thrift::protocol::TType;

constexpr int16_t kSchemaField = 2;    // Of FileMetaData.
constexpr int16_t kChildrenField = 5;  // Of SchemaElement.

// Reads a struct, of which `take` reads one field.
template <class Take>
void take_struct(FooterProtocol& from, int16_t wanted, TType wanted_type, Take take) {
  std::string name;
  TType type{};
  int16_t number = 0;
  from.readStructBegin(name);
  for (from.readFieldBegin(name, type, number); type != TType::T_STOP; from.readFieldBegin(name, type, number)) {
    if (number == wanted && type == wanted_type) {
      take();
    } else {
      from.skip(type);
    }
  }
  from.readStructEnd();
}

// The elements come depth first, each with the count of its children.
void check_elements(FooterProtocol& from) {
  TType type{};
  uint32_t count = 0;
  from.readListBegin(type, count);
  std::vector<int32_t> children_left;
  for (; count > 0; --count) {
    int32_t children = 0;
    take_struct(from, kChildrenField, TType::T_I32, [&] { from.readI32(children); });
    while (!children_left.empty() && children_left.back() <= 0) children_left.pop_back();
    if (!children_left.empty()) --children_left.back();
    children_left.push_back(children);
    check_nesting(children_left.size());
    check_column_count(std::max(children, 0));
  }
}

}  // namespace

void check_schema_shape(InputFile& file) {
  std::array<char, 8> trailer{};
  const int64_t end = file.size() - std::ssize(trailer);
  if (end < 0 || file.read_at(end, trailer) < trailer.size()) return;
  const auto size = load_little<int32_t>(trailer.data());
  if (size < 0 || size > end || !std::string_view(trailer).ends_with("PAR1")) return;
  std::string footer(size, '\0');
  file.read_at(end - size, footer);
  try {
    FooterProtocol from(std::make_shared<thrift::transport::TMemoryBuffer>(
        reinterpret_cast<uint8_t*>(footer.data()), size, thrift::transport::TMemoryBuffer::OBSERVE,
        std::make_shared<thrift::TConfiguration>(INT32_MAX)));
    take_struct(from, kSchemaField, TType::T_LIST, [&] { check_elements(from); });
  } catch (const thrift::TException&) {
    return;
  }
}

}  // namespace ladle::parquet_format
