#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ladle::store {

/// The 64 random hexadecimal digits in a file that only its owner can read, which is made if it is missing. Throws a
/// usage Error if others could read it, or if it holds anything else.
std::string private_random_file(const std::string& path);

/// Encrypts secrets for the store, with AES-256-GCM. Thread-safe.
class Vault {
 public:
  /// `key` has 32 bytes.
  explicit Vault(std::string key);
  /// With the key of private_random_file.
  static Vault from_file(const std::string& path);

  /// Hexadecimal digits: the nonce, the encrypted text and the tag.
  std::string seal(std::string_view text) const;
  /// Nothing if another key sealed it, or if it was altered.
  std::optional<std::string> unseal(std::string_view sealed) const;

 private:
  std::string key_;
};

}  // namespace ladle::store
