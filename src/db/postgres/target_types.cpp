#include "db/postgres/target_types.h"

#include <algorithm>
#include <array>

#include "db/postgres/decode.h"
#include "db/postgres/encode.h"
#include "db/postgres/literals.h"
#include "types/parse.h"

namespace ladle::db::postgres {
namespace {

// These keep any text as it is, or refuse it.
constexpr std::array kTextLikeOids = {kTextOid, kVarcharOid, kCharOid, kNameOid,
                                      kJsonOid, kJsonbOid,   kXmlOid,  kUuidOid};

void limit_number(TargetColumn& target, const Session::Field& field) {
  Column& column = target.column;
  if (column.kind == Kind::kInt32) column.kind = Kind::kInt64;
  if (column.kind == Kind::kDecimal) column.kind = Kind::kNumberText;
  if (field.oid == kNumericOid) std::tie(column.precision, column.scale) = numeric_size(field.modifier);
  if (field.oid == kInt2Oid) std::tie(target.least, target.greatest) = std::pair(INT16_MIN, INT16_MAX);
  if (field.oid == kInt4Oid) std::tie(target.least, target.greatest) = std::pair(INT32_MIN, INT32_MAX);
  if (field.oid == kOidOid) std::tie(target.least, target.greatest) = std::pair(0, UINT32_MAX);
  if (field.oid != kMoneyOid) return;
  target.check = [scale = field.money_scale](std::string_view text) {
    const auto number = parse_numeral(text);
    const auto cents = number ? to_unscaled(*number, 19, scale, Rounding::kHalfUp) : std::nullopt;
    return invalid_unless(cents && cents->value >= INT64_MIN && cents->value <= INT64_MAX, "is out of range");
  };
}

void limit_text(TargetColumn& target, uint32_t oid, int32_t modifier) {
  target.refuses_nul = true;
  target.padded = oid == kCharOid;
  if ((oid == kCharOid || oid == kVarcharOid) && modifier >= 4) target.most_characters = modifier - 4;
  if (oid == kVarbitOid && modifier > 0) target.most_characters = modifier;
  if (oid == kNameOid) target.most_bytes = 63;
  if (oid == kBitOid && modifier > 0) target.bits = modifier;
  if (oid == kIntervalOid) target.check = std::bind_back(check_interval, modifier);
  if (oid == kTimeWithZoneOid) target.check = std::bind_back(check_time_with_zone, modifier);
  if (oid == kOneByteOid) {
    target.check = [](std::string_view text) {
      return invalid_unless(text.size() <= 1 || (text.size() == 4 && text.starts_with('\\')), "is more than one byte");
    };
  } else if (oid == kUuidOid) {
    target.check = [](std::string_view text) {
      const std::string digits = uuid_digits(text);
      return invalid_unless(
          digits.size() == 32 && digits.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos,
          "is not a UUID");
    };
  } else if (target.bits > 0) {
    target.check = [bits = target.bits](std::string_view text) {
      const bool is_plain = text.find_first_not_of("01") == std::string_view::npos;
      return invalid_unless(is_plain && std::ssize(text) == bits,
                            "is not as many zeros and ones as the column has bits");
    };
  }
}

// The server refuses a value of any other type that does not fit, so there is no need to look.
bool may_be_cut(const TargetColumn& part) {
  const Column& column = part.column;
  const uint32_t oid = oid_of(part.native_type);
  if (oid == kMoneyOid || oid == kUuidOid) return false;
  return column.is_temporal() || column.kind == Kind::kFloat || column.kind == Kind::kDouble ||
         (column.kind == Kind::kNumberText && column.precision > 0) || part.check || part.split ||
         std::min(part.most_characters, part.most_bytes) < SIZE_MAX;
}

TargetColumn describe_part(Session& session, const Row& row, size_t oid, int32_t modifier) {
  return describe_target(session,
                         {.oid = parse_integer<uint32_t>(text_at(row, oid)).value_or(0), .modifier = modifier});
}

void look_up(Session& session, TargetColumn& target, uint32_t oid, int32_t modifier) {
  enum : uint8_t { kKind, kCategory, kElement, kDelimiter, kBase, kBaseModifier, kRelation, kSubtype };
  const Row type =
      session.row(fmt::format("SELECT t.typtype, t.typcategory, t.typelem, t.typdelim, t.typbasetype, t.typtypmod,"
                              " t.typrelid, (SELECT rngsubtype FROM pg_range r WHERE rngtypid = t.oid OR"
                              " to_jsonb(r) ->> 'rngmultitypid' = t.oid::text) FROM pg_type t WHERE t.oid = {}",
                              oid));
  const std::string category = text_at(type, kCategory);
  target.takes_only_text = category != "S" && category != "E";
  if (text_at(type, kKind) == "d") {
    target = describe_part(session, type, kBase, std::stoi(text_at(type, kBaseModifier)));
  } else if (category == "A") {
    target.parts = {describe_part(session, type, kElement, modifier)};
    target.split = [delimiter = text_at(type, kDelimiter).at(0)](std::string_view text, const TakePart& take) {
      split_array(text, delimiter, take);
    };
  } else if (type.at(kSubtype)) {
    target.parts = {describe_part(session, type, kSubtype, -1)};
    target.split = split_ranges;
  } else if (category == "C") {
    for (const Row& field : session.query(fmt::format("SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = {}"
                                                      " AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                                                      text_at(type, kRelation))))
      target.parts.push_back(describe_part(session, field, 0, std::stoi(text_at(field, 1))));
    target.split = split_record;
  }
  for (TargetColumn& part : target.parts) {
    if (!may_be_cut(part)) part = {};
  }
  if (std::ranges::none_of(target.parts, may_be_cut)) target.split = nullptr;
}

}  // namespace

TargetColumn describe_target(Session& session, const Session::Field& field) {
  TargetColumn target{.column = describe_type(field.name, field.oid, field.modifier, field.money_scale).column,
                      .native_type = wire_form(field.oid, field.modifier, false)};
  if (target.column.is_temporal() && field.modifier >= 0) target.fraction_digits = field.modifier;
  if (target.column.kind != Kind::kString) {
    limit_number(target, field);
    return target;
  }
  limit_text(target, field.oid, field.modifier);
  if (!std::ranges::contains(kTextLikeOids, field.oid)) look_up(session, target, field.oid, field.modifier);
  return target;
}

}  // namespace ladle::db::postgres
