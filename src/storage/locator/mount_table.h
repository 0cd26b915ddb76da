#pragma once

#include <optional>
#include <string>

#include "core/properties.h"

namespace ladle {

/// The table by which viewfs://NAME joins several file systems into one.
class MountTable {
 public:
  /// An empty `name` is that of the default table.
  MountTable(const std::string& name, const Properties& properties);

  bool is_empty() const { return entries_.entries().empty(); }
  /// The folder that holds the users' home directories.
  std::string homes() const;
  /// The URI that an absolute, normal path stands for. Throws a usage Error if the table gives none.
  std::string resolve(const std::string& path) const;

 private:
  std::string name_;
  Properties entries_;  // Without the table's prefix.
};

}  // namespace ladle
