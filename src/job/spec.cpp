#include "job/spec.h"

#include "job/registry.h"

namespace ladle {
namespace {

struct PlainSpec {
  std::array<std::string, 2> connectors;
  std::array<Arguments::Values, 3> options;
  std::string table;
  bool takes_all_tables = false;
  bool compares = false;
};

template <class End>
Endpoint choose(const Arguments& options, std::optional<End> Connector::* end, std::string_view usual,
                const std::function<bool(const Connector&)>& counts) {
  Endpoint chosen{.connector = std::string(usual), .options = options};
  std::string chooser;
  for (const Connector* connector : all_connectors()) {
    const std::optional<End>& role = connector->*end;
    for (const std::string& option : split(role && counts(*connector) ? role->role.chosen_by : "", ' ')) {
      if (!options.has(option)) continue;
      if (!chooser.empty()) fail(ErrorKind::kUsage, "--{} and --{} cannot be used together.", option, chooser);
      chooser = option;
      chosen.connector = connector->name;
    }
  }
  return chosen;
}

template <class End>
Endpoint choose_beside(const Arguments& options, std::optional<End> Connector::* end, std::string_view usual,
                       std::string_view other_end) {
  return choose(options, end, usual, [&](const Connector& each) { return !each.claims || each.name != other_end; });
}

template <class End>
Endpoint database_or_plugin(const Arguments& options, std::optional<End> Connector::* end) {
  for (const Connector* connector : all_connectors()) {
    if (connector->claims && connector->claims(options))
      return {.connector = std::string(connector->name), .options = options};
  }
  return choose(options, end, kTableConnector,
                [&](const Connector& each) { return each.claims && !options.has("connect"); });
}

}  // namespace

const SourceRole& JobSpec::source() const {
  const Connector& connector = connector_named(from.connector);
  if (!connector.source) fail(ErrorKind::kUsage, "Ladle cannot read from {}.", connector.title);
  return *connector.source;
}

const SinkRole& JobSpec::sink() const {
  const Connector& connector = connector_named(to.connector);
  if (!connector.sink) fail(ErrorKind::kUsage, "Ladle cannot write to {}.", connector.title);
  return *connector.sink;
}

bool JobSpec::keeps_instants() const {
  const auto keeps = sink().keeps_instants;
  return keeps != nullptr && keeps(to.options);
}

Situation JobSpec::situation() const {
  // That is how Sqoop was kept off the cluster, as by -jt local. It overrules the site's choice.
  const bool stays_here = options.own_properties().get("mapreduce.framework.name") == "local" &&
                          !std::ranges::contains(options.given(), "runner", &Option::name);
  return {.table = table,
          .takes_all_tables = takes_all_tables,
          .is_remote = !compares && !stays_here && options.text("runner") == "yarn"};
}

Endpoint choose_source(const Arguments& options, std::string_view usual, std::string_view other_end) {
  return choose_beside(options, &Connector::source, usual, other_end);
}

Endpoint choose_sink(const Arguments& options, std::string_view usual, std::string_view other_end) {
  return choose_beside(options, &Connector::sink, usual, other_end);
}

Endpoint imported_end(const Arguments& options) { return database_or_plugin(options, &Connector::source); }
Endpoint exported_end(const Arguments& options) { return database_or_plugin(options, &Connector::sink); }

std::string to_bytes(const JobSpec& spec) {
  return pack(PlainSpec{.connectors = {spec.from.connector, spec.to.connector},
                        .options = {spec.from.options.values(), spec.to.options.values(), spec.options.values()},
                        .table = spec.table,
                        .takes_all_tables = spec.takes_all_tables,
                        .compares = spec.compares})
      .bytes;
}

JobSpec job_from_bytes(const std::string& bytes) {
  const auto plain = unpack<PlainSpec>({bytes});
  return {.from = {.connector = plain.connectors[0], .options = {all_options(), plain.options[0]}},
          .to = {.connector = plain.connectors[1], .options = {all_options(), plain.options[1]}},
          .options = {all_options(), plain.options[2]},
          .table = plain.table,
          .takes_all_tables = plain.takes_all_tables,
          .compares = plain.compares};
}

}  // namespace ladle
