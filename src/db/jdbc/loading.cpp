#include "db/jdbc/loading.h"

#include <algorithm>

#include "db/jdbc/catalog.h"
#include "db/jdbc/code_pages.h"
#include "db/jdbc/loader.h"
#include "types/parse.h"

namespace ladle::db::jdbc {
namespace {

// Places in the rows of listings.
constexpr size_t kIsGenerated = 23;
constexpr size_t kIndexName = 5;
constexpr size_t kIndexColumn = 8;
constexpr size_t kIndexFilter = 12;
constexpr size_t kParameterMode = 4;
constexpr size_t kParameterCode = 5;
constexpr size_t kParameterType = 6;
constexpr size_t kParameterPrecision = 7;
constexpr size_t kParameterScale = 9;

// The length of "04:05:06." and of "2024-02-03 04:05:06.".
constexpr int kClockLength = 9;
constexpr int kTimestampLength = 20;

std::string sql_type_of(const Described& described, const TargetColumn& target) {
  const std::string& name = described.type_name;
  const Kind kind = target.column.kind;
  if (name.contains('(') || described.precision <= 0) return name;
  if (kind == Kind::kNumberText && target.column.precision > 0)
    return fmt::format("{}({}, {})", name, target.column.precision, target.column.scale);
  if (kind == Kind::kTimestamp && equal_ignoring_case(name, "timestamp"))
    return fmt::format("{}({})", name, std::max(described.scale, target.fraction_digits));
  if (kind != Kind::kString && kind != Kind::kBinary) return name;
  if (target.column.jdbc == JdbcType::kOther) return name;
  // As in CHAR(4) FOR BIT DATA.
  const size_t tail = std::min(name.find(" FOR "), name.size());
  return fmt::format("{}({}){}", name.substr(0, tail), described.precision, name.substr(tail));
}

void limit_integer(const Described& described, TargetColumn& target) {
  if (target.column.kind == Kind::kUInt64) {
    target.least = 0;
    target.greatest = UINT64_MAX;
    return;
  }
  target.column.kind = Kind::kInt64;
  if (lower(described.type_name).contains("unsigned")) return;
  const auto bits = [&](int count) {
    target.greatest = (int64_t{1} << (count - 1)) - 1;
    target.least = -target.greatest - 1;
  };
  if (described.code == std::to_underlying(JdbcType::kInteger)) bits(32);
  if (described.code == std::to_underlying(JdbcType::kSmallInt)) bits(16);
}

void limit_decimal(const Vendor& vendor, const Described& described, TargetColumn& target) {
  Column& column = target.column;
  column.kind = Kind::kNumberText;
  std::tie(column.precision, column.scale) = decimal_size(vendor, described);
  if (column.precision > 0) return;
  int digits = described.precision > 0 ? described.precision : vendor.floating_digits;
  // Oracle's FLOAT declares its precision in bits.
  if (described.precision > 0 && vendor.name == kOracle && !equal_ignoring_case(described.type_name, "decfloat"))
    digits = ((digits * 30'103) + 99'999) / 100'000;
  if (digits == 0) return;
  target.check = [digits](std::string_view text) {
    const auto number = parse_numeral(text);
    return inexact_unless(!number || std::ssize(significant_digits(*number).first) <= digits, "would be rounded");
  };
}

TargetColumn target_column(const Vendor& vendor, const Described& described) {
  const TypeRule rule = rule_for(vendor, described);
  const auto own = std::ranges::find(vendor.types, rule.name, &TypeRule::name);
  // A type that the server reads from text is left open for NULL too.
  const int code = vendor.own_text == Form::kUntyped ? std::to_underlying(JdbcType::kOther) : described.code;
  TargetColumn target{
      .column = describe_type(vendor, described).column,
      .native_type = std::bit_cast<uint64_t>(NativeType{.code = static_cast<int16_t>(code),
                                                        .form = rule.form,
                                                        .rule = static_cast<uint32_t>(own - vendor.types.begin())}),
      .is_instant = rule.kind == Kind::kInstant};
  if (rule.kind == Kind::kInt32 || rule.kind == Kind::kInt64 || rule.kind == Kind::kUInt64) {
    limit_integer(described, target);
  } else if (rule.kind == Kind::kDecimal) {
    limit_decimal(vendor, described, target);
  } else if (rule.kind == Kind::kBoolean && rule.form == Form::kLong) {
    target.column.kind = Kind::kInt64;
  } else if (target.column.is_temporal()) {
    // MySQL's driver shows the fraction only in the length of the text.
    const int shown = described.precision - (rule.kind == Kind::kTime ? kClockLength : kTimestampLength);
    target.fraction_digits = std::clamp(vendor.dialect.mysql_syntax ? shown : described.scale, 0, 6);
  } else if (rule.kind == Kind::kString && rule.orderable && described.precision > 0) {
    target.most_characters = described.precision;
    target.padded = described.code == std::to_underlying(JdbcType::kChar) || described.code == kNChar;
  }
  if (rule.check != nullptr) {
    target.check = [problem_of = rule.check](std::string_view text) {
      const std::string_view problem = problem_of(text);
      return inexact_unless(problem.empty(), problem);
    };
  } else if (rule.form >= Form::kDate) {
    target.check = [time = rule.kind == Kind::kTime](std::string_view text) {
      if (time)
        return invalid_unless(!text.starts_with('-') && text.find(':') <= 2 && text < "24", "is not within one day");
      return invalid_unless(
          is_digit(text.front()) && text[4] == '-' && !text.starts_with("0000") && !text.ends_with("BC"),
          "is outside the years 1 to 9999");
    };
  }
  target.sql_type = sql_type_of(described, target);
  return target;
}

class JdbcLoading final : public Loading {
 public:
  explicit JdbcLoading(Session& session) : session_(session), vendor_(session.vendor()) {}

  Target describe_table(const Table& table) override {
    const Place place = place_of(table.in_catalog);
    Target target{.sql_name = table.sql_name,
                  .in_catalog = table.in_catalog,
                  .can_roll_back = session_.facts().has_transactions,
                  .merges = !vendor_.merge.empty()};
    const std::vector<Row> catalogued = session_.list(Listing::kColumns, place);
    const std::string names = session_.dialect().quoted_list(table.columns);
    for (const Described& described :
         session_.describe(fmt::format("SELECT {} FROM {} WHERE 1 = 0", names, table.sql_name))) {
      TargetColumn& column = target.columns.emplace_back(target_column(vendor_, described));
      column.generated = std::ranges::any_of(catalogued, [&](const Row& row) {
        return row.size() > kIsGenerated && row[listed::kColumn] == described.label && row[kIsGenerated] == "YES";
      });
    }
    guard_code_pages(session_, target);
    // Some drivers refuse these questions about a view or a synonym.
    if (catalogued.empty() || !table.obstacle.empty()) return target;
    if (!target.merges) target.unique_keys = unique_keys_of(place);
    if (!table.primary_key.empty()) target.unique_keys.push_back(table.primary_key);
    target.refers_to_itself = std::ranges::any_of(session_.list(Listing::kForeignKeys, place),
                                                  [&](const Row& key) { return key[listed::kName] == place.name; });
    return target;
  }

  std::optional<Target> find_procedure(const std::string& schema, const std::string& name) override {
    std::vector<Place> places = places_for(session_, schema, name);
    // Oracle's driver lists a package as a catalog.
    for (size_t i = 0, count = places.size(); vendor_.name == kOracle && !schema.empty() && i < count; ++i)
      places.push_back({.catalog = places[i].schema, .name = places[i].name});
    for (const Place& place : places) {
      Target target{.sql_name = sql_name_of(session_, place, !schema.empty()),
                    .can_roll_back = session_.facts().has_transactions};
      for (const Row& row : session_.list(Listing::kParameters, place)) {
        const auto number = [&](size_t at) { return parse_integer<int>(text_at(row, at)).value_or(0); };
        // IN and INOUT.
        if (number(kParameterMode) != 1 && number(kParameterMode) != 2) continue;
        // For a NUMBER that has no precision, Oracle's driver gives its length in bytes.
        const bool is_floating = vendor_.name == kOracle && !row[kParameterScale] &&
                                 equal_ignoring_case(text_at(row, kParameterType), "number");
        target.columns.push_back(target_column(vendor_, {.label = text_at(row, listed::kColumn),
                                                         .type_name = text_at(row, kParameterType),
                                                         .code = number(kParameterCode),
                                                         .precision = is_floating ? 0 : number(kParameterPrecision),
                                                         .scale = number(kParameterScale)}));
        if (!row[kParameterScale]) target.columns.back().fraction_digits = 6;
      }
      if (!target.columns.empty()) return target;
    }
    return std::nullopt;
  }

  std::string type_for(const Column& column, int in_key_of) const override {
    const bool in_key = in_key_of > 0;
    const TypeNames& names = vendor_.type_names;
    const auto choose = [&] {
      switch (column.kind) {
        case Kind::kBoolean: return names.boolean;
        case Kind::kInt32: return names.int32;
        case Kind::kInt64: return names.int64;
        case Kind::kUInt64: return std::string_view("DECIMAL(20, 0)");
        case Kind::kFloat: return names.float32;
        case Kind::kDouble: return names.float64;
        case Kind::kDate: return names.date;
        case Kind::kTime: return names.time;
        case Kind::kEpochMillis:
        case Kind::kTimestamp: return names.timestamp;
        case Kind::kInstant: return names.instant;
        case Kind::kBinary: return in_key ? names.key_bytes : names.bytes;
        default: return in_key ? names.key_text : names.text;
      }
    };
    const bool exact = column.kind == Kind::kDecimal || column.kind == Kind::kNumberText;
    if (exact && column.precision > 0 && column.precision <= names.most_decimal_digits)
      return fmt::format("DECIMAL({}, {})", column.precision, column.scale);
    return std::string(choose());
  }

  void begin() override { session_.begin(Isolation::kDefault); }
  std::unique_ptr<Loader> open_loader(const Load& load) override { return make_loader(session_, load); }
  int64_t change(const std::string& sql) override { return session_.evaluate(sql, {}).value_or(0); }

 private:
  std::vector<std::vector<std::string>> unique_keys_of(const Place& place) {
    std::vector<Row> parts;
    for (const Row& row : session_.list(Listing::kUniqueKeys, place)) {
      if (row[kIndexName] && text_at(row, kIndexFilter).empty()) parts.push_back({row[kIndexName], row[kIndexColumn]});
    }
    return grouped(parts);
  }

  Session& session_;
  const Vendor& vendor_;
};

}  // namespace

std::unique_ptr<Loading> make_loading(Session& session) { return std::make_unique<JdbcLoading>(session); }

}  // namespace ladle::db::jdbc
