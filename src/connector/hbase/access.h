#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/properties.h"
#include "storage/http/client.h"

namespace ladle::hbase {

/// How to reach a cluster's REST gateway.
struct Access {
  /// Where it may be, each without a slash at its end. The first that answers is used.
  std::vector<std::string> urls;
  /// With no login, Kerberos is tried if the gateway asks for one.
  http::Options http;
  /// Those of hbase-site.xml and of the job.
  Properties properties;
};

/// Throws a usage Error unless it is an HTTP or HTTPS address without a login or query.
void check_url(std::string_view url);

/// The job's properties over those of hbase-site.xml, which is in $HBASE_CONF_DIR, else in $HBASE_HOME/conf, else in
/// /etc/hbase/conf.
Properties with_site(const Properties& job);

/// The addresses that the properties point to, which may be none.
std::vector<std::string> gateway_urls(const Properties& properties);

/// The most bytes of a cell, with its key and names.
int64_t largest_cell(const Properties& properties);

}  // namespace ladle::hbase
