#include "storage/hdfs/addresses.h"

#include <algorithm>

#include "core/error.h"
#include "storage/hadoop_config.h"

namespace ladle::hdfs {
namespace {

std::string port_of(const std::string& address) {
  return address.substr(std::min(host_of(address).size() + 1, address.size()));
}

class Resolver {
 public:
  Resolver(const Properties& properties, bool secure) : properties_(properties), protocol_(secure ? "https" : "http") {}

  /// What follows "dfs.namenode.rpc-address" in the keys of each NameNode of a nameservice.
  std::vector<std::string> name_nodes(const std::string& service) const {
    std::vector<std::string> suffixes = hadoop_list(properties_, "dfs.ha.namenodes." + service);
    for (std::string& id : suffixes) id = fmt::format(".{}.{}", service, id);
    if (suffixes.empty()) suffixes.push_back("." + service);
    return suffixes;
  }

  std::string rpc_address(const std::string& suffix) const {
    return hadoop_value(properties_, "dfs.namenode.rpc-address" + suffix).value_or("");
  }

  void add_configured(const std::string& suffix) {
    const std::string address = web_address(suffix);
    const std::string host = host_of(address);
    if (!host.empty() && host != "0.0.0.0") {
      add(address);
    } else if (const std::string rpc = rpc_address(suffix); !rpc.empty()) {
      address.empty() ? add_beside(rpc) : add_host(host_of(rpc), port_of(address));
    }
  }

  /// For a server of which only the RPC address is known. A router may share its host with a NameNode, which has other
  /// files. The site's web address may be another cluster's, so only its port is borrowed.
  void add_beside(const std::string& rpc) {
    const auto router_port = [&](const std::string& protocol, const char* usual) {
      return port_of(
          hadoop_value(properties_, fmt::format("dfs.federation.router.{}-address", protocol)).value_or(usual));
    };
    const bool is_router = port_of(rpc) == router_port("rpc", ":8888");
    add_host(host_of(rpc),
             is_router ? router_port(protocol_, protocol_ == "https" ? ":50072" : ":50071") : port_of(web_address("")));
  }

  /// Without a port, those of Hadoop 3 and Hadoop 2.
  void add_host(const std::string& host, const std::string& port) {
    if (!port.empty()) {
      add(host + ":" + port);
      return;
    }
    add(host + (protocol_ == "https" ? ":9871" : ":9870"));
    add(host + (protocol_ == "https" ? ":50470" : ":50070"));
  }

  std::string web_address(const std::string& suffix) const {
    return hadoop_value(properties_, fmt::format("dfs.namenode.{}-address{}", protocol_, suffix)).value_or("");
  }

  const std::vector<std::string>& urls() const { return urls_; }

 private:
  void add(const std::string& address) { urls_.push_back(protocol_ + "://" + address); }

  const Properties& properties_;
  std::string protocol_;
  std::vector<std::string> urls_;
};

bool is_same_server(const std::string& a, const std::string& b) {
  const auto port = [](const std::string& address) { return port_of(address).empty() ? "8020" : port_of(address); };
  return equal_ignoring_case(host_of(a), host_of(b)) && port(a) == port(b);
}

}  // namespace

std::string host_of(const std::string& address) {
  return address.substr(0, address.find(':', address.starts_with('[') ? address.find(']') : 0));
}

std::vector<std::string> web_addresses(const std::string& scheme, const std::string& authority,
                                       const Properties& properties) {
  if (authority.find_first_of("@?# ") != std::string::npos)
    fail(ErrorKind::kUsage, "'{}://{}' must name a nameservice, or a host and port.", scheme, authority);
  if (scheme == "hdfs") {
    std::vector<std::string> gateways = hadoop_list(properties, "ladle.hdfs.url." + host_of(authority));
    for (std::string& url : gateways) url.erase(url.find_last_not_of('/') + 1);
    if (!gateways.empty()) return gateways;
  }
  const std::string policy = lower(hadoop_value(properties, "dfs.http.policy").value_or(""));
  Resolver resolver(properties, scheme == "swebhdfs" || (scheme == "hdfs" && policy.contains("https")));

  const std::vector<std::string> services = hadoop_list(properties, "dfs.nameservices");
  if (std::ranges::contains(services, host_of(authority))) {
    for (const std::string& suffix : resolver.name_nodes(host_of(authority))) resolver.add_configured(suffix);
    if (!resolver.urls().empty()) return resolver.urls();
    if (hadoop_value(properties, "dfs.ha.namenodes." + host_of(authority)))
      fail(ErrorKind::kUsage, "hdfs-site.xml gives no address for the NameNodes of the nameservice '{}'.", authority);
  }
  if (scheme == "hdfs") {
    std::vector<std::string> suffixes{""};
    for (const std::string& service : services) suffixes.append_range(resolver.name_nodes(service));
    for (const std::string& suffix : suffixes) {
      if (!is_same_server(resolver.rpc_address(suffix), authority)) continue;
      resolver.add_configured(suffix);
      return resolver.urls();
    }
  }
  const bool has_web_port = scheme != "hdfs" && !port_of(authority).empty();
  has_web_port ? resolver.add_host(host_of(authority), port_of(authority)) : resolver.add_beside(authority);
  return resolver.urls();
}

}  // namespace ladle::hdfs
