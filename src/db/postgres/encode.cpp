#include "db/postgres/encode.h"

#include <algorithm>

#include "db/postgres/decode.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::db::postgres {
namespace {

template <class Wire>
char* put_field(char* to, Wire value) {
  return store_big(store_big<int32_t>(to, sizeof value), value);
}

template <class T, class Wire = T>
Converter integer_encoder() {
  return value_encoder<T>(4 + sizeof(Wire), [](char* to, T value) { return put_field(to, static_cast<Wire>(value)); });
}

template <class T>
Converter since_2000_encoder(T shift) {
  using Bits = std::make_unsigned_t<T>;
  return value_encoder<T>(12, [shift](char* to, T value) {
    return put_field<Bits>(to, static_cast<Bits>(value) - (is_infinite(value) ? 0 : shift));
  });
}

// The server drops the zero digits at either end.
char* put_numeric(char* to, std::string_view text) {
  const auto header = [&](size_t digits, int64_t weight, uint16_t sign, size_t scale) {
    to = store_big<int32_t>(to, 8 + (2 * digits));
    to = store_big<uint16_t>(store_big(store_big<int16_t>(store_big<uint16_t>(to, digits), weight), sign), scale);
  };
  if (!is_digit(text.back())) {
    header(0, 0, text == "NaN" ? 0xC000 : 0xD000 + (text.starts_with('-') ? 0x2000 : 0), 0);
    return to;
  }
  const bool negative = text.starts_with('-');
  const char* at = text.begin() + (negative ? 1 : 0);
  const char* point = std::find(at, text.end(), '.');
  const size_t scale = point == text.end() ? 0 : text.end() - point - 1;
  const size_t whole_groups = (point - at + 3) / 4;
  header(whole_groups + ((scale + 3) / 4), static_cast<int64_t>(whole_groups) - 1, negative ? 0x4000 : 0,
         std::min<size_t>(scale, UINT16_MAX));
  for (size_t left = whole_groups; left-- > 0;) {
    unsigned group = 0;
    for (; at < point - (4 * left); ++at) group = (group * 10) + (*at - '0');
    to = store_big<uint16_t>(to, group);
  }
  for (++at; at < text.end();) {
    unsigned group = 0;
    for (int i = 0; i < 4; ++i, ++at) group = (group * 10) + (at < text.end() ? *at - '0' : 0);
    to = store_big<uint16_t>(to, group);
  }
  return to;
}

Converter string_encoder(std::string_view prefix) {
  return bytes_encoder(1, 5, [prefix](char* to, std::string_view value) {
    return put_padded(put(store_big<int32_t>(to, prefix.size() + value.size()), prefix), value);
  });
}

int64_t cents_of(std::string_view text, int scale) {
  return to_unscaled(parse_numeral(text).value_or(Numeral{}), 19, scale, Rounding::kHalfUp)
      .value_or(Fitted<Int128>{})
      .value;
}

char* put_uuid(char* to, std::string_view text) {
  const std::string digits = uuid_digits(text);
  const auto half = [&](size_t at) {
    return parse_integer<uint64_t>(std::string_view(digits).substr(at, 16), 16).value_or(0);
  };
  return store_big(store_big(store_big<int32_t>(to, 16), half(0)), half(16));
}

// Null if the column has none.
Converter binary_form(const TargetColumn& target) {
  const uint32_t oid = oid_of(target.native_type);
  switch (target.column.kind) {
    case Kind::kBoolean:
      if (oid != kBitOid) return integer_encoder<bool, uint8_t>();
      return value_encoder<bool>(
          9, [](char* to, bool bit) { return store_big<uint8_t>(store_big(store_big(to, 5), 1), bit ? 0x80 : 0); });
    case Kind::kInt64:
      if (oid == kInt2Oid) return integer_encoder<int64_t, int16_t>();
      return oid == kInt4Oid || oid == kOidOid ? integer_encoder<int64_t, int32_t>() : integer_encoder<int64_t>();
    case Kind::kFloat: return integer_encoder<uint32_t>();
    case Kind::kDouble:
    case Kind::kTime: return integer_encoder<uint64_t>();
    case Kind::kDate: return since_2000_encoder<int32_t>(kDaysTo2000);
    case Kind::kTimestamp:
    case Kind::kInstant: return since_2000_encoder<int64_t>(kDaysTo2000 * kMicrosPerDay);
    case Kind::kNumberText:
      if (oid != kMoneyOid) return bytes_encoder(1, 16, put_numeric);
      return bytes_encoder(0, 12, [scale = target.column.scale](char* to, std::string_view text) {
        return put_field(to, cents_of(text, scale));
      });
    case Kind::kBinary: return string_encoder("");
    default: break;
  }
  if (oid == kUuidOid) return bytes_encoder(0, 20, put_uuid);
  if (oid == kJsonbOid) return string_encoder("\1");
  return std::ranges::contains(std::array{kTextOid, kVarcharOid, kCharOid, kNameOid, kJsonOid}, oid)
             ? string_encoder("")
             : nullptr;
}

Converter text_form(const TargetColumn& target) {
  const Column& column = target.column;
  if (column.kind == Kind::kBinary) return hex_encoder("\\\\x");
  if (column.kind == Kind::kInstant) {
    return value_encoder<int64_t>(kLongestPrinted, [](char* to, int64_t micros) {
      return put(print_timestamp(to, micros, true), is_infinite(micros) ? "" : " +00");
    });
  }
  // The loader has the server read money in the C locale, where it has two decimals.
  if (column.kind == Kind::kNumberText && oid_of(target.native_type) == kMoneyOid) {
    return bytes_encoder(0, kLongestPrinted, [scale = column.scale](char* to, std::string_view text) {
      return print_decimal(to, cents_of(text, scale), 2);
    });
  }
  return plain_encoder(column);
}

}  // namespace

std::string uuid_digits(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "-", ""), "{", ""), "}", "");
}

bool all_have_binary_forms(std::span<const TargetColumn> columns) {
  return std::ranges::all_of(columns, [](const TargetColumn& column) { return binary_form(column) != nullptr; });
}

RowEncoder binary_encoder(std::span<const TargetColumn> columns) {
  RowEncoder encoder("\xFF\xFF\xFF\xFF");
  std::array<char, 2> count{};
  encoder.add_constant({count.data(), store_big<uint16_t>(count.data(), columns.size())});
  for (size_t i = 0; i < columns.size(); ++i) encoder.add_value(i, binary_form(columns[i]));
  return encoder;
}

RowEncoder text_encoder(std::span<const TargetColumn> columns) {
  RowEncoder encoder("\\N");
  for (size_t i = 0; i < columns.size(); ++i) {
    encoder.add_value(i, text_form(columns[i]));
    encoder.add_constant(i + 1 < columns.size() ? "\t" : "\n");
  }
  return encoder;
}

RowEncoder values_encoder(std::span<const TargetColumn> columns) {
  // An escape string takes COPY's escapes. That of a quote depends on backslash_quote, so it becomes a code.
  const Converter as_literal = bytes_encoder(2, 3, [](char* to, std::string_view text) {
    to = put(to, "E'");
    for (const char c : text) to = c == '\'' ? put(to, "047") : put(to, {&c, 1});
    return put(to, "'");
  });
  RowEncoder encoder("NULL");
  for (size_t i = 0; i < columns.size(); ++i) {
    encoder.add_constant(i == 0 ? "(" : ",");
    encoder.add_value(i, then(text_form(columns[i]), as_literal));
  }
  encoder.add_constant("),");
  return encoder;
}

}  // namespace ladle::db::postgres
