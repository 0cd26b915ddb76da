#pragma once

#include <memory>
#include <string>

#include "core/properties.h"
#include "storage/file_system.h"

/// HDFS over WebHDFS or HttpFS.
namespace ladle::hdfs {

class WebHdfs : public FileSystem {
 public:
  /// The user's home directory, which only the server knows for a Kerberos principal or a token.
  virtual std::string home() = 0;
  /// Cancels the token that it fetched, if any.
  virtual void log_out() noexcept = 0;
};

/// The scheme is hdfs, webhdfs or swebhdfs. This sends nothing yet.
std::shared_ptr<WebHdfs> open_webhdfs(const std::string& scheme, const std::string& authority,
                                      const Properties& properties);

/// The bits that fs.permissions.umask-mode takes away. It is octal, or symbolic as in u=rwx,g=rx,o=.
int umask_of(const Properties& properties);

}  // namespace ladle::hdfs
