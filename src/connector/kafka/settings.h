#pragma once

#include <string>
#include <string_view>

#include "core/properties.h"

namespace ladle::kafka {

/// Where the brokers are, and where the client's settings come from. Settings may have the names of Kafka's Java client
/// or of librdkafka.
struct Access {
  /// HOST:PORT, with commas between. If empty, the settings must have bootstrap.servers.
  std::string brokers;
  /// A file of Java properties, as Kafka's own tools take. May be empty.
  std::string config_file;
  /// A file with a KafkaClient section, for settings that ask for SASL and give no login. May be empty.
  std::string jaas_file;
  /// Those named kafka.SETTING win over the file's.
  Properties properties;
};

struct Settings {
  /// Under librdkafka's names.
  Properties library;
  /// If there is no keytab, Kerberos uses the ticket that kinit left.
  std::string principal;
  std::string keytab;
};

/// Throws a usage Error unless it is a list of addresses.
void check_brokers(std::string_view brokers);

/// Reads the files that `access` names, and the key stores that those name. Settings that would break a transaction's
/// promises are left out. Throws a usage Error that repeats no secret.
Settings read_settings(const Access& access);

}  // namespace ladle::kafka
