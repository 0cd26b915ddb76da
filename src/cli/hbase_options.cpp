#include "cli/hbase_options.h"

#include <algorithm>

#include "cli/password.h"
#include "cli/settings.h"
#include "cli/table_mark.h"
#include "cli/values.h"
#include "connector/hbase/destination.h"
#include "core/error.h"
#include "core/log.h"
#include "storage/hadoop_config.h"
#include "storage/http/trust_store.h"

namespace ladle::cli {
namespace {

// Creating a table, or waiting for a region that moves, takes a gateway longer than most requests may.
constexpr std::chrono::seconds kGatewaySilence{180};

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

}  // namespace

void check_hbase_options(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string table = arguments.text("hbase-table");
  const std::string family = arguments.text("column-family");
  const bool follows_table = table.contains(kTableMark) || family.contains(kTableMark);
  if (arguments.has("query") && follows_table)
    fail(ErrorKind::kUsage, "A --query has no name to put for {} in --hbase-table or --column-family.", kTableMark);
  if (imports_all_tables(arguments) && !follows_table) {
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

std::shared_ptr<const Destination> hbase_destination(const Invocation& invocation, const std::string& table) {
  const Arguments& arguments = invocation.arguments;
  hbase::Access access = hbase_access(arguments);
  const bool add_row_key = access.properties.flag("sqoop.hbase.add.row.key");
  warn_of_other_cluster(arguments);
  if (arguments.has("hbase-bulkload")) log::note("--hbase-bulkload writes ordinary puts, and no HFiles.");
  return hbase::make_destination(
      {.access = std::move(access),
       .table = with_table(arguments.text("hbase-table"), table),
       .family = with_table(arguments.text("column-family"), table),
       .create = arguments.has("hbase-create-table"),
       .row_key = parse_list(arguments.text("hbase-row-key")),
       .split_by = arguments.text("split-by"),
       .add_row_key = add_row_key,
       .allow_duplicates = arguments.has("hbase-allow-duplicates") ||
                           (kAllLosses & ~transfer_options(invocation).allowed_losses).none(),
       .delete_nulls = deletes_nulls(arguments),
       .raw_binary = arguments.text("hbase-binary") == "raw",
       .plain_decimals = arguments.properties().flag("sqoop.bigdecimal.format.string", true)});
}

std::vector<std::string> hbase_differences(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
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

}  // namespace ladle::cli
