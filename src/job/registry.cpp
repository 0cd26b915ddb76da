#include "job/registry.h"

#include "connector/directory/connector.h"
#include "connector/hbase/connector.h"
#include "connector/hive/connector.h"
#include "connector/iceberg/connector.h"
#include "connector/kafka/connector.h"
#include "connector/mainframe/connector.h"
#include "connector/plugin/connector.h"
#include "connector/table/connector.h"
#include "option/shared.h"

namespace ladle {

std::span<const Connector* const> all_connectors() {
  static const std::vector<const Connector*> connectors = [] {
    std::vector<const Connector*> all = {
        &table_connector(),      //
        &directory_connector(),  //
        &hive_connector(),       //
        &iceberg_connector(),    //
        &kafka_connector(),      //
        &hbase_connector(),      //
        &mainframe_connector(),  //
    };
    all.append_range(plugin_connectors(all));
    return all;
  }();
  return connectors;
}

const Connector& connector_named(std::string_view name) {
  const auto found = std::ranges::find(all_connectors(), name, &Connector::name);
  if (found == all_connectors().end()) fail(ErrorKind::kUsage, "This version of Ladle has no connector '{}'.", name);
  return **found;
}

std::span<const Option> all_options() {
  static const std::vector<Option> options = [] {
    std::vector<OptionSet> sets{kConnectionOptions, kModeOptions, kFileOptions, kWritingText, kReadingText};
    // What to read comes right after where from.
    sets.insert_range(sets.begin() + 1, all_connectors().front()->options);
    for (const Connector* connector : all_connectors().subspan(1)) sets.append_range(connector->options);
    sets.append_range(general_options());
    std::vector<Option> all;
    for (const OptionSet& set : sets) {
      for (const Option& option : set.options) all.emplace_back(option).section = set.title;
    }
    return all;
  }();
  return options;
}

}  // namespace ladle
