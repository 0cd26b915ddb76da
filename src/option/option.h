#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// How an option is declared, once. Parsing, checking, help and the server's forms all come from that.
namespace ladle {

/// A set of groups. Each tool accepts the options of some groups, and an option may be in several.
using Groups = uint64_t;

namespace group {
inline constexpr Groups kBasic = 1ULL << 0;
inline constexpr Groups kConnection = 1ULL << 1;
inline constexpr Groups kImport = 1ULL << 2;
inline constexpr Groups kOneTable = 1ULL << 3;
inline constexpr Groups kIncremental = 1ULL << 4;
inline constexpr Groups kValidate = 1ULL << 5;
inline constexpr Groups kTextOut = 1ULL << 6;
inline constexpr Groups kTextIn = 1ULL << 7;
inline constexpr Groups kCodegen = 1ULL << 8;
inline constexpr Groups kHive = 1ULL << 9;
inline constexpr Groups kHCatalog = 1ULL << 10;
inline constexpr Groups kLadle = 1ULL << 11;
inline constexpr Groups kAllTables = 1ULL << 12;
inline constexpr Groups kCat = 1ULL << 13;
inline constexpr Groups kTable = 1ULL << 14;
inline constexpr Groups kQuery = 1ULL << 15;
inline constexpr Groups kExport = 1ULL << 16;
inline constexpr Groups kJob = 1ULL << 17;
inline constexpr Groups kMerge = 1ULL << 18;
inline constexpr Groups kMetastore = 1ULL << 19;
inline constexpr Groups kMainframe = 1ULL << 20;
inline constexpr Groups kLoad = 1ULL << 21;
inline constexpr Groups kCopy = 1ULL << 22;
inline constexpr Groups kVerify = 1ULL << 23;
inline constexpr Groups kSync = 1ULL << 24;

/// Marks an option that Sqoop did not have. If it is in no other group, only a front end can set it.
inline constexpr Groups kNew = 1ULL << 62;
/// As kNew, for an option that the property ladle.NAME can also set.
inline constexpr Groups kOurs = 1ULL << 63;
}  // namespace group

enum class Support : uint8_t {
  kWorks,
  kNoEffect,  // Accepted, because Ladle has no need of it.
};

struct Option {
  std::string_view name;
  /// What the value is called in the help; empty for a flag. N, BYTES and MILLIS stand for whole numbers, and
  /// COLUMN=TYPE,... for a mapping.
  std::string_view argument;
  Groups groups;
  std::string_view help;
  Support support = Support::kWorks;
  char short_name = 0;

  /// Names of other options, and the values that it may have, with spaces between.
  std::string_view excluded;
  std::string_view needed;
  std::string_view choices;
  /// The title of its OptionSet.
  std::string_view section;

  constexpr Option excluding(std::string_view names) const { return with(&Option::excluded, names); }
  constexpr Option needing(std::string_view names) const { return with(&Option::needed, names); }
  constexpr Option one_of(std::string_view values) const { return with(&Option::choices, values); }

  bool is_number() const { return argument == "N" || argument == "BYTES" || argument == "MILLIS"; }
  bool is_mapping() const { return argument == "COLUMN=TYPE,..."; }
  bool is_sqoops() const { return (groups & (group::kNew | group::kOurs)) == 0; }
  bool is_a_setting() const { return (groups & group::kOurs) != 0; }

 private:
  constexpr Option with(std::string_view Option::* field, std::string_view words) const {
    Option changed = *this;
    changed.*field = words;
    return changed;
  }
};

/// Options that belong together, as one section of the help.
struct OptionSet {
  std::string_view title;
  std::span<const Option> options;
};

}  // namespace ladle
