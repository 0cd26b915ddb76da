#include "db/mysql/binlog_json.h"

#include <mysql.h>

#include <array>
#include <cmath>

#include "db/mysql/binlog_values.h"
#include "types/print.h"

namespace ladle::db::mysql {
namespace {

enum class JsonType : uint8_t {
  kSmallObject,
  kLargeObject,
  kSmallArray,
  kLargeArray,
  kLiteral,
  kInt16,
  kUInt16,
  kInt32,
  kUInt32,
  kInt64,
  kUInt64,
  kDouble,
  kString,
  kOpaque = 15,
};

// The server allows 100.
constexpr int kDeepestDocument = 200;
// Offsets could make many values of the same bytes. No true document grows by as much.
constexpr size_t kMostGrowth = 16;

class JsonPrinter {
 public:
  JsonPrinter(bool has_point, size_t stored, ByteBuffer& to)
      : has_point_(has_point), limit_(to.size() + (kMostGrowth * stored)), to_(to) {}

  void print(JsonType type, std::string_view stored, int depth) {
    if (depth > kDeepestDocument || to_.size() > limit_) fail_malformed_event();
    EventBytes bytes(stored);
    switch (type) {
      using enum JsonType;
      case kSmallObject: return print_container(stored, true, 2, depth);
      case kLargeObject: return print_container(stored, true, 4, depth);
      case kSmallArray: return print_container(stored, false, 2, depth);
      case kLargeArray: return print_container(stored, false, 4, depth);
      case kLiteral: return to_.append(std::array{"null", "true", "false"}.at(bytes.byte() % 3));
      case kInt16: return print_whole(bytes.little<int16_t>());
      case kUInt16: return print_whole(bytes.little<uint16_t>());
      case kInt32: return print_whole(bytes.little<int32_t>());
      case kUInt32: return print_whole(bytes.little<uint32_t>());
      case kInt64: return print_whole(bytes.little<int64_t>());
      case kUInt64: return to_.commit(print_unsigned(to_.reserve(kLongestPrinted), bytes.little<uint64_t>()));
      case kDouble: return print_double(bytes.little<double>());
      case kString: return print_string(take_sized(bytes));
      case kOpaque: {
        const uint8_t sql_type = bytes.byte();
        return print_opaque(sql_type, EventBytes(take_sized(bytes)));
      }
    }
    fail_malformed_event();
  }

 private:
  // Seven bits of the length to a byte.
  static std::string_view take_sized(EventBytes& bytes) {
    uint64_t size = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const uint8_t byte = bytes.byte();
      size |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return bytes.take(size);
    }
    fail_malformed_event();
  }

  // The count and the size, an entry for each key and then for each value, and what those point to.
  void print_container(std::string_view stored, bool is_object, size_t width, int depth) {
    const auto from = [&](size_t offset) {
      EventBytes bytes(stored);
      bytes.take(offset);
      return bytes;
    };
    EventBytes values(stored);
    const uint64_t count = values.little(width);
    values.take(width);
    EventBytes keys(values.take(is_object ? count * (width + 2) : 0));
    to_.append(is_object ? "{" : "[");
    for (uint64_t i = 0; i < count; ++i) {
      if (i > 0) to_.append(", ");
      if (is_object) {
        EventBytes key = from(keys.little(width));
        print_string(key.take(keys.little(2)));
        to_.append(": ");
      }
      const auto type = static_cast<JsonType>(values.byte());
      const bool is_inline = type >= JsonType::kLiteral && type <= (width == 4 ? JsonType::kUInt32 : JsonType::kUInt16);
      print(type, is_inline ? values.take(width) : from(values.little(width)).rest(), depth + 1);
    }
    to_.append(is_object ? "}" : "]");
  }

  void print_whole(int64_t value) { to_.commit(print_integer(to_.reserve(kLongestPrinted), value)); }

  void print_string(std::string_view text) {
    constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
    constexpr std::string_view kLetters = "\"\\bfnrt";
    char* at = put(to_.reserve((6 * text.size()) + 2), "\"");
    for (const char c : text) {
      if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') [[likely]] {
        *at++ = c;
      } else {
        at = kSpecial.contains(c) ? fmt::format_to(at, "\\{}", kLetters[kSpecial.find(c)])
                                  : fmt::format_to(at, "\\u{:04x}", static_cast<int>(c));
      }
    }
    to_.commit(put(at, "\""));
  }

  // The fewest digits, and an exponent only where they would need more than 14 zeros before them, or would end in
  // zeros past the 15th place.
  void print_double(double value) {
    constexpr int kPlainPlaces = 15;
    if (!std::isfinite(value)) fail_malformed_event();
    std::array<char, kLongestPrinted> buffer{};
    const std::string_view text(
        buffer.data(), std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific).ptr);
    const std::string_view mantissa = text.substr(0, text.find('e'));
    const std::string digits = replace_all(mantissa, ".", "");
    const int point = std::stoi(std::string(text.substr(mantissa.size() + 1))) + 1;
    const int count = static_cast<int>(digits.size());
    if (std::signbit(value)) to_.append("-");
    if (point <= -kPlainPlaces || (point > kPlainPlaces && point >= count)) {
      to_.append(fmt::format("{}e{}", mantissa, point - 1));
    } else if (point <= 0) {
      to_.append(fmt::format("0.{:0>{}}", digits, count - point));
    } else if (point < count) {
      to_.append(fmt::format("{}.{}", digits.substr(0, point), digits.substr(point)));
    } else {
      to_.append(fmt::format("{:0<{}}{}", digits, point, has_point_ ? ".0" : ""));
    }
  }

  void print_opaque(uint8_t type, EventBytes bytes) {
    if (type == MYSQL_TYPE_NEWDECIMAL) {
      const size_t precision = bytes.byte();
      const size_t scale = bytes.byte();
      print_stored_decimal(bytes.rest(), precision, scale, to_);
      return;
    }
    if (type != MYSQL_TYPE_TIME && type != MYSQL_TYPE_DATE && type != MYSQL_TYPE_DATETIME &&
        type != MYSQL_TYPE_TIMESTAMP)
      throw NeedsCopy("a JSON value holds bytes");
    const auto packed = bytes.little<int64_t>();
    const uint64_t bits = packed < 0 ? 0 - static_cast<uint64_t>(packed) : packed;
    const uint64_t months = bits >> 46;
    const std::string date = fmt::format("{:04}-{:02}-{:02}", months / 13, months % 13, (bits >> 41) & 31);
    const std::string clock =
        fmt::format("{:02}:{:02}:{:02}.{:06}", (bits >> 36) & (type == MYSQL_TYPE_TIME ? 1023 : 31), (bits >> 30) & 63,
                    (bits >> 24) & 63, bits & 0xFFFFFF);
    if (type == MYSQL_TYPE_TIME) {
      print_string((packed < 0 ? "-" : "") + clock);
    } else {
      print_string(type == MYSQL_TYPE_DATE ? date : date + " " + clock);
    }
  }

  bool has_point_;
  size_t limit_;
  ByteBuffer& to_;
};

}  // namespace

void print_json(std::string_view stored, bool has_point, ByteBuffer& to) {
  // A column that is NOT NULL may have been given no value.
  if (stored.empty()) {
    to.append("null");
    return;
  }
  JsonPrinter(has_point, stored.size(), to).print(static_cast<JsonType>(stored.front()), stored.substr(1), 0);
}

}  // namespace ladle::db::mysql
