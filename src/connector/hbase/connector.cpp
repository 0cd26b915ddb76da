#include "connector/hbase/connector.h"

#include <algorithm>

#include "connector/hbase/sink.h"
#include "connector/table_mark.h"
#include "core/error.h"
#include "core/log.h"
#include "option/settings.h"
#include "option/values.h"
#include "security/password_file.h"
#include "storage/hadoop_config.h"
#include "storage/http/trust_store.h"

namespace ladle {
namespace {

using namespace group;

// clang-format off
constexpr auto kDeclared = std::to_array<Option>({
    Option{"hbase-table", "NAME", kImport, "Write to this HBase table; {table} stands for the source's name"}.excluding("as-avrodatafile as-sequencefile as-parquetfile as-orcfile").needing("column-family"),
    Option{"column-family", "NAME", kImport, "Its column family"}.needing("hbase-table"),
    {"hbase-row-key", "LIST", kImport, "The columns of the row key; by default the primary key, else --split-by"},
    {"hbase-create-table", "", kImport, "Create the table or family if it is missing"},
    Option{"hbase-bulkload", "", kImport, "Sqoop loaded HFiles; Ladle writes ordinary puts, and passes over NULLs"}.needing("hbase-table"),
    Option{"hbase-null-incremental-mode", "MODE", kImport, "What a NULL does to an existing cell: delete, or ignore"}.one_of("ignore delete"),
    {"hbase-url", "URL", kImport | kOurs, "The REST gateway; by default from hbase-site.xml"},
    {"hbase-user", "NAME", kImport | kOurs, "A login for a proxy in front of it, such as Knox"},
    {"hbase-password-file", "PATH", kImport | kOurs, "Its password"},
    Option{"hbase-binary", "FORM", kImport | kOurs, "hex for Sqoop's text of binary values, or raw for their bytes"}.one_of("hex raw"),
    {"hbase-allow-duplicates", "", kImport | kNew, "Let rows with the same row key overwrite each other"},
});
// clang-format on

// Creating a table, or waiting for a region that moves, takes a gateway longer than most requests may.
constexpr std::chrono::seconds kGatewaySilence{180};

constexpr size_t kLongestRowKey = 32'767;

// Sqoop 1.4.7 deleted, except in a bulk load.
bool deletes_nulls(const Arguments& arguments) {
  return arguments.value("hbase-null-incremental-mode")
             .value_or(arguments.has("hbase-bulkload") ? "ignore" : "delete") == "delete";
}

hbase::Access hbase_access(const Arguments& arguments) {
  hbase::Access access{.http = {.idle_timeout = kGatewaySilence},
                       .properties = hbase::with_site(arguments.properties())};
  if (const auto urls = arguments.value("hbase-url")) {
    access.urls = parse_list(*urls);
    for (std::string& url : access.urls) url.erase(url.find_last_not_of('/') + 1);
  } else {
    access.urls = hbase::gateway_urls(access.properties);
  }
  if (std::ranges::any_of(access.urls, [](const std::string& url) { return url.starts_with("https:"); }))
    http::add_hadoop_trust(access.properties, access.http);
  if (const auto user = arguments.value("hbase-user")) {
    access.http.login = http::Login::kBasic;
    access.http.user = *user;
    access.http.password = read_password_file(arguments.text("hbase-password-file"), arguments.properties());
  }
  return access;
}

// A gateway that the site names for all jobs serves the site's cluster.
void warn_of_other_cluster(const Arguments& arguments) {
  const Properties& own = arguments.own_properties();
  if (own.get("hbase.zookeeper.quorum") && arguments.has("hbase-url") && !own.get("ladle.hbase-url") &&
      !std::ranges::contains(arguments.given(), "hbase-url", &Option::name)) {
    log::warning("hbase.zookeeper.quorum has no effect: the rows go through the gateway that ladle.hbase-url names.");
  }
}

void check_hbase_sink(const Arguments& arguments, const Situation& situation) {
  const std::string table = arguments.text("hbase-table");
  const std::string family = arguments.text("column-family");
  const bool follows_table = table.contains(kTableMark) || family.contains(kTableMark);
  if (situation.table.empty() && !situation.takes_all_tables && follows_table)
    fail(ErrorKind::kUsage, "A --query has no name to put for {} in --hbase-table or --column-family.", kTableMark);
  if (situation.takes_all_tables && !follows_table) {
    fail(
        ErrorKind::kUsage,
        "The rows of different tables would overwrite each other in HBase. Put {} in --hbase-table or --column-family.",
        kTableMark);
  }
  if (arguments.has("column-family")) hbase::check_names(with_table(table, "t"), with_table(family, "t"));
  if (arguments.has("hbase-row-key") && parse_list(arguments.text("hbase-row-key")).empty())
    fail(ErrorKind::kUsage, "--hbase-row-key names no column.");
  if (arguments.has("hbase-user") != arguments.has("hbase-password-file"))
    fail(ErrorKind::kUsage, "--hbase-user and --hbase-password-file need each other.");
  for (const std::string& url : parse_list(arguments.text("hbase-url"))) hbase::check_url(url);
  const auto transformer = hadoop_value(arguments.properties(), "sqoop.hbase.insert.put.transformer.class");
  if (transformer && !transformer->ends_with(".sqoop.hbase.ToStringPutTransformer")) {
    fail(ErrorKind::kUsage,
         "Ladle does not support Java classes of your own (sqoop.hbase.insert.put.transformer.class={}).",
         *transformer);
  }
}

hbase::Spec hbase_spec(const Arguments& arguments, const std::string& table) {
  hbase::Access access = hbase_access(arguments);
  const bool add_row_key = access.properties.flag("sqoop.hbase.add.row.key");
  warn_of_other_cluster(arguments);
  if (arguments.has("hbase-bulkload")) log::note("--hbase-bulkload writes ordinary puts, and no HFiles.");
  RowKeys::Rules keys = RowKeys::Rules::of("HBase", "hbase", arguments);
  keys.longest = kLongestRowKey;
  keys.has_raw_bytes = arguments.text("hbase-binary") == "raw";
  return {.access = std::move(access),
          .table = with_table(arguments.text("hbase-table"), table),
          .family = with_table(arguments.text("column-family"), table),
          .create = arguments.has("hbase-create-table"),
          .keys = std::move(keys),
          .format = format_options(arguments, table),
          .add_row_key = add_row_key,
          .delete_nulls = deletes_nulls(arguments),
          .raw_binary = arguments.text("hbase-binary") == "raw",
          .plain_decimals = arguments.properties().flag("sqoop.bigdecimal.format.string", true)};
}

class CellDestination final : public Destination {
 public:
  CellDestination(const Arguments& arguments, const Situation& situation)
      : spec_(hbase_spec(arguments, situation.table)) {
    hbase::check_names(spec_.table, spec_.family);
  }

  std::string shown() const override { return "the HBase table " + spec_.table; }
  bool can_be_shared() const override { return true; }

  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const override {
    return hbase::open_sink(spec_, std::move(request), stop);
  }

 private:
  hbase::Spec spec_;
};

std::vector<std::string> hbase_differences(const Arguments& arguments, const Situation& /*situation*/) {
  const std::vector<std::string> urls = arguments.has("hbase-url")
                                            ? parse_list(arguments.text("hbase-url"))
                                            : hbase::gateway_urls(hbase::with_site(arguments.properties()));
  std::vector<std::string> lines = {
      fmt::format("Rows go through HBase's REST gateway, {}. They wait in $TMPDIR until all have been read.",
                  urls.empty() ? "whose address --hbase-url must give" : "which must run at " + join(urls, " or ")),
      "Two rows with the same row key stop the job, where Sqoop kept one; --hbase-allow-duplicates does the same.",
      "BLOB and CLOB columns arrive, and so does a row whose other columns are all NULL."};
  if (!arguments.has("hbase-row-key") && !arguments.has("query"))
    lines.emplace_back("The row key is the whole primary key, where Sqoop took --split-by or one column of the key.");
  if (deletes_nulls(arguments))
    lines.emplace_back("A NULL deletes every version of its cell, and not only the newest.");
  if (arguments.has("hbase-bulkload")) lines.emplace_back("--hbase-bulkload writes ordinary puts, and no HFiles.");
  return lines;
}

}  // namespace

const Connector& hbase_connector() {
  static const Connector connector{.name = "hbase",
                                   .title = "HBase",
                                   .number = 13,
                                   .options = {{"HBase", kDeclared}},
                                   .sink = SinkRole{.role = {.chosen_by = "hbase-table",
                                                             .was_in_sqoop = true,
                                                             .check = check_hbase_sink,
                                                             .differences = hbase_differences},
                                                    .is_atomic = false,
                                                    .syncing = {.implies = "hbase-create-table"},
                                                    .make = make_as<CellDestination, Destination>}};
  return connector;
}

}  // namespace ladle
