#include "db/mysql/binlog_json.h"

#include <mysql.h>

#include <array>
#include <cmath>

#include "db/mysql/binlog_values.h"
#include "types/print.h"

namespace ladle::db::mysql {
namespace {

enum class JsonType : uint8_t {
  kSmallObject = 0,
  kLargeObject = 1,
  kSmallArray = 2,
  kLargeArray = 3,
  kLiteral = 4,
  kInt16 = 5,
  kUInt16 = 6,
  kInt32 = 7,
  kUInt32 = 8,
  kInt64 = 9,
  kUInt64 = 10,
  kDouble = 11,
  kString = 12,
  kOpaque = 15,
};

// The server allows 100.
constexpr int kDeepestDocument = 200;
// Offsets could make many values of the same bytes. No true document grows by as much.
constexpr size_t kMostGrowth = 16;

class JsonPrinter {
 public:
  JsonPrinter(JsonStyle json_style, size_t stored, ByteBuffer& to)
      : json_style_(json_style), limit_(to.size() + (kMostGrowth * stored)), to_(to) {}

  void print(JsonType type, std::string_view stored, int depth) {
    if (depth > kDeepestDocument || to_.size() > limit_) fail_malformed_event();
    EventBytes bytes(stored);
    switch (type) {
      using enum JsonType;
      case kSmallObject: print_container(stored, true, 2, depth); break;
      case kLargeObject: print_container(stored, true, 4, depth); break;
      case kSmallArray: print_container(stored, false, 2, depth); break;
      case kLargeArray: print_container(stored, false, 4, depth); break;
      case kLiteral: to_.append(std::array{"null", "true", "false"}.at(bytes.byte() % 3)); break;
      case kInt16: print_whole(bytes.little<int16_t>()); break;
      case kUInt16: print_whole(bytes.little<uint16_t>()); break;
      case kInt32: print_whole(bytes.little<int32_t>()); break;
      case kUInt32: print_whole(bytes.little<uint32_t>()); break;
      case kInt64: print_whole(bytes.little<int64_t>()); break;
      case kUInt64: to_.commit(print_unsigned(to_.reserve(kLongestPrinted), bytes.little<uint64_t>())); break;
      case kDouble: print_double(bytes.little<double>()); break;
      case kString: print_string(take_sized(bytes)); break;
      case kOpaque: {
        const uint8_t sql_type = bytes.byte();
        print_opaque(sql_type, EventBytes(take_sized(bytes)));
        break;
      }
      default: fail_malformed_event();
    }
  }

 private:
  // Seven bits of the length to a byte.
  static std::string_view take_sized(EventBytes& bytes) {
    return bytes.take(read_varint([&] { return bytes.byte(); }).value_or(SIZE_MAX));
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
    const unsigned char first_plain = json_style_.escapes_unit_separator ? ' ' : '\x1F';
    for (const char c : text) {
      if (static_cast<unsigned char>(c) >= first_plain && c != '"' && c != '\\') [[likely]] {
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
      to_.append(fmt::format("{:0<{}}{}", digits, point, json_style_.has_point ? ".0" : ""));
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

  JsonStyle json_style_;
  size_t limit_;
  ByteBuffer& to_;
};

}  // namespace

void print_json(std::string_view stored, JsonStyle json_style, ByteBuffer& to) {
  // A column that is NOT NULL may have been given no value.
  if (stored.empty()) {
    to.append("null");
    return;
  }
  JsonPrinter(json_style, stored.size(), to).print(static_cast<JsonType>(stored.front()), stored.substr(1), 0);
}

}  // namespace ladle::db::mysql
