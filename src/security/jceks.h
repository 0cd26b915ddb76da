#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ladle {

/// A key store in Java's JCEKS format, whose secret keys hold Hadoop's credentials.
class Jceks {
 public:
  /// Throws a data Error that names `path` if the bytes are no such store.
  Jceks(std::string bytes, const std::string& path);

  /// False if the password is wrong or the store was altered, which the format does not tell apart.
  bool opens_with(std::string_view password) const;
  /// Those of the secret keys, sorted.
  std::vector<std::string> aliases() const;
  /// Aliases match in any case.
  std::optional<std::string> secret(std::string_view alias, std::string_view password) const;

 private:
  /// The members of a serialised Java object that are strings or arrays of bytes, by name.
  using Members = std::map<std::string, std::string>;

  std::string bytes_;
  std::string what_;
  size_t signed_size_ = 0;
  std::map<std::string, Members> sealed_keys_;
};

}  // namespace ladle
