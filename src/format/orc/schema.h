#pragma once

#include <map>
#include <optional>
#include <orc/Type.hh>

#include "types/column.h"

/// Our columns as ORC's, and back. Where ORC lacks a type, attributes on the nearest exact one say what it stands for.
namespace ladle::orc_format {

/// A type without subtypes. The library's numbers for the kinds are those in the file.
struct FlatType {
  orc::TypeKind kind;
  uint64_t precision = 0;
  uint64_t scale = 0;
  std::map<std::string, std::string> attributes;
};

FlatType to_orc(const Column& column);

/// Nothing for a type that we have no kind for.
std::optional<Column> from_orc(const std::string& name, FlatType type);

}  // namespace ladle::orc_format
