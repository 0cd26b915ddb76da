#pragma once

#include <memory>
#include <string>

#include "catalog/hive/endpoint.h"

namespace ladle::hive {

/// The Kerberos tickets for an endpoint that has a keytab. They stay in memory, and the file system goes on using the
/// ticket that kinit left. For any other endpoint this does nothing.
class Tickets {
 public:
  /// Throws a usage Error if the keytab does not get its user a ticket.
  explicit Tickets(const Endpoint& endpoint);

  /// Makes them this thread's tickets for as long as the result lives.
  std::shared_ptr<void> use() const;

 private:
  std::string cache_;
};

/// The short name of the user whose ticket kinit left. Empty if there is none.
std::string ticket_holder();

}  // namespace ladle::hive
