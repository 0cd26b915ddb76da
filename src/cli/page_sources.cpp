#include "cli/page_sources.h"

#include "cli/job_store.h"
#include "cli/metastore_tool.h"
#include "db/drivers/drivers.h"
#include "job/registry.h"
#include "sqoop2/job_spec.h"
#include "store/formats.h"
#include "store/sync_store.h"

namespace ladle::cli {
namespace {

using JobSources = std::vector<server::JobSource>;

void add_jobs_in(const db::Url& url, const std::string& name, JobSources& sources) {
  sources.push_back({.kind = "job", .store = name, .open = [url] { return store::open_job_history(url); }});
}

void add_database(const db::Url& url, const std::string& name, JobSources& sources) {
  add_jobs_in(url, name, sources);
  sources.push_back({.kind = "sync", .store = name, .open = [url] { return store::open_sync_history(url); }});
}

// The store that `job` would use with these arguments.
void add_shared(const Arguments& arguments, const std::string& name, JobSources& sources) {
  if (names_metastore(arguments)) {
    sources.push_back({.kind = "job", .store = name, .open = [arguments] { return open_store(arguments, false); }});
  } else {
    add_database(database_store_url(arguments), name, sources);
  }
}

}  // namespace

JobSources stored_job_sources(const server::Settings& settings, const ServerRole& role) {
  JobSources sources;
  add_database(store::default_url(), "", sources);

  const Arguments site = sqoop2::Site{.properties = settings.properties}.arguments();
  // A site's metastore is the one in this home, if there is one. The metastore itself does not ask itself.
  if (names_metastore(site) && role.name != kMetastoreRole) {
    add_shared(site, "metastore", sources);
  } else {
    add_jobs_in(metastore_file(site.properties()), "metastore", sources);
  }
  // Sqoop's own sqoop-site.xml may name HSQLDB's files, which hold no job of ours.
  if (db::engine_of(meta_connect(site).value_or(""))) add_shared(site, "shared", sources);

  for (const auto& [name, store] : settings.stores) {
    // The site's login is not for this store.
    Arguments::Values values{.options = store};
    for (const auto& [key, value] : site.properties().entries()) {
      if (key.starts_with("javax.net.ssl.")) values.properties[key] = value;
    }
    add_shared(Arguments(all_options(), std::move(values)), name, sources);
  }
  return sources;
}

}  // namespace ladle::cli
