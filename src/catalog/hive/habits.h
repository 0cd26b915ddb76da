#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace ladle::hive {

/// The releases that read the same files differently. k2_1 stands for 2.0 to 2.2.
enum class Release : uint8_t { k1_1, k1_2, k2_1, k2_3, k3, k4 };

/// What one site's Hive does that another's does not.
struct Habits {
  Release release = Release::k4;
  /// It shows Parquet timestamps as they are stored, unless parquet-mr wrote them.
  bool skips_parquet_conversion = true;
  /// A managed table must be transactional.
  bool is_strict = false;
  /// A managed ORC table is made transactional.
  bool creates_acid = false;
  /// A statement makes any managed table transactional.
  bool creates_insert_only = false;
};

/// The value of one of Hive's settings, or nothing where there is no such setting.
using Settings = std::function<std::optional<std::string>(const std::string& name)>;

/// The `service` gives its defaults too. The `site` is the client's own file, which wins.
Habits learn_habits(const Settings& service, const Settings& site);

/// Such as "Hive 2.3".
std::string title_of(Release release);

}  // namespace ladle::hive
