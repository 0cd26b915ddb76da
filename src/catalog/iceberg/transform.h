#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/iceberg/types.h"

namespace ladle::iceberg {

/// How a partition's value follows from a column's.
struct Transform {
  enum class Function : uint8_t { kIdentity, kYear, kMonth, kDay, kHour, kBucket, kTruncate, kVoid };

  Function function = Function::kIdentity;
  /// The buckets, or the width to truncate to.
  int argument = 0;

  bool operator==(const Transform&) const = default;

  /// From the catalog's form, such as "day" or "bucket[16]". Nothing if it is unknown.
  static std::optional<Transform> parse(std::string_view text);
  std::string text() const;

  bool applies_to(const Type& source) const;
  Type result(const Type& source) const;
  /// Throws a data Error for a result that its type cannot hold.
  Array apply(const Type& source, const Array& values) const;
};

}  // namespace ladle::iceberg
