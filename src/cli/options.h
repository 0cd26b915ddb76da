#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// Every option of every tool, declared once. Parsing and help both come from here.
namespace ladle::cli {

/// A set of groups. Each tool takes the options of some groups, and an option may be in several.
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
inline constexpr Groups kHBase = 1ULL << 11;
inline constexpr Groups kAccumulo = 1ULL << 12;
inline constexpr Groups kLadle = 1ULL << 13;
inline constexpr Groups kAllTables = 1ULL << 14;
inline constexpr Groups kCat = 1ULL << 15;
inline constexpr Groups kTable = 1ULL << 16;
inline constexpr Groups kQuery = 1ULL << 17;
inline constexpr Groups kExport = 1ULL << 18;
inline constexpr Groups kJob = 1ULL << 19;
inline constexpr Groups kMerge = 1ULL << 20;
inline constexpr Groups kMetastore = 1ULL << 21;
inline constexpr Groups kMainframe = 1ULL << 22;
inline constexpr Groups kLoad = 1ULL << 23;
inline constexpr Groups kCopy = 1ULL << 24;
inline constexpr Groups kVerify = 1ULL << 25;
inline constexpr Groups kIceberg = 1ULL << 27;
inline constexpr Groups kKafka = 1ULL << 41;
/// No tool's group. Like those of kLadle, such an option can be set by a property.
inline constexpr Groups kOurs = 1ULL << 26;
}  // namespace group

struct GroupTitle {
  Groups group;
  std::string_view title;
};

/// In the order of the help. An option is listed under the first of its groups that the tool has.
std::span<const GroupTitle> group_titles();

enum class Support : uint8_t {
  kWorks,
  kNoEffect,  // Accepted, because Ladle has no need of it.
  kMissing,   // Refused, because this version lacks the feature.
  kNever,     // Refused, because Ladle leaves the feature out.
};

struct Option {
  std::string_view name;
  /// What the value is called in the help; empty for a flag.
  std::string_view argument;
  Groups groups;
  std::string_view help;
  Support support = Support::kWorks;
  char short_name = 0;
};

std::span<const Option> all_options();

}  // namespace ladle::cli
