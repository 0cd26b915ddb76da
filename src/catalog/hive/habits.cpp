#include "catalog/hive/habits.h"

#include <array>
#include <utility>

#include "core/strings.h"

namespace ladle::hive {
namespace {

// Neither the metastore nor the program tells its version, but both know their settings. Each of these came with its
// release, is one that no site sets, and was not carried back into Cloudera's or Hortonworks' older builds.
constexpr auto kFirstKnownIn = std::to_array<std::pair<const char*, Release>>({
    {"hive.metastore.custom.database.product.classname", Release::k4},
    {"hive.metastore.client.cache.v2.recordStats", Release::k4},
    {"hive.metastore.wm.default.pool.size", Release::k3},
    {"hive.metastore.stats.ndv.tuner", Release::k2_3},
    {"hive.optimize.limittranspose.reductiontuples", Release::k2_1},
    {"hive.cbo.costmodel.hdfs.read", Release::k1_2},
});

Release release_of(const Settings& service) {
  for (const auto& [name, release] : kFirstKnownIn) {
    if (service(name)) return release;
  }
  // Spark reads text with the Hive that it brings, and since version 3 counts days as Hive 4 does.
  return service("spark.sql.hive.version")
      .transform([](const std::string& version) { return version.starts_with("1.") ? Release::k1_2 : Release::k4; })
      .value_or(Release::k1_1);
}

}  // namespace

Habits learn_habits(const Settings& service, const Settings& site) {
  const auto is_on = [&](const std::string& name, bool absent = false) {
    const std::optional<std::string> value = site(name).or_else([&] { return service(name); });
    return value ? is_java_true(trim(*value)) : absent;
  };
  const auto either_is_on = [&](const std::string& name) {
    return is_on("hive." + name) || is_on("metastore." + name);
  };
  const Release release = release_of(service);
  Habits habits{.release = release,
                .skips_parquet_conversion = is_on("hive.parquet.timestamp.skip.conversion", release == Release::k4)};
  if (release < Release::k3) return habits;
  habits.is_strict = either_is_on("strict.managed.tables");
  habits.creates_acid = either_is_on("create.as.acid");
  habits.creates_insert_only = is_on("hive.create.as.insert.only");
  return habits;
}

std::string title_of(Release release) {
  constexpr std::array kNames = {"1.1", "1.2", "2.0 to 2.2", "2.3", "3", "4"};
  return std::string("Hive ") + kNames.at(std::to_underlying(release));
}

}  // namespace ladle::hive
