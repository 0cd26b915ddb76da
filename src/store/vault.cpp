#include "store/vault.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/error.h"
#include "core/scoped.h"
#include "core/strings.h"
#include "storage/local.h"
#include "store/private_file.h"

namespace ladle::store {
namespace {

constexpr int kVaultKeyBytes = 32;
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;

using Octets = std::vector<unsigned char>;

Octets random_octets(int count) {
  Octets octets(count);
  if (RAND_bytes(octets.data(), count) != 1) fail(ErrorKind::kInternal, "The system gave no random bytes.");
  return octets;
}

std::string to_hex(const Octets& octets) { return fmt::format("{:02x}", fmt::join(octets, "")); }

// Empty if the text is not pairs of hexadecimal digits.
Octets from_hex(std::string_view text) {
  Octets octets;
  for (size_t at = 0; at < text.size(); at += 2) {
    const auto octet = parse_integer<unsigned char>(text.substr(at, 2), 16);
    if (!octet || at + 1 == text.size()) return {};
    octets.push_back(*octet);
  }
  return octets;
}

// Runs the cipher over `message`, which is a nonce, a text and a tag, where it lies.
bool run_cipher(const std::string& key, Octets& message, bool encrypt) {
  const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
  unsigned char* const text = message.data() + kNonceBytes;
  const int size = static_cast<int>(message.size()) - kNonceBytes - kTagBytes;
  const auto pass_tag = [&](int how) { return EVP_CIPHER_CTX_ctrl(context.get(), how, kTagBytes, text + size) == 1; };
  int written = 0;
  return EVP_CipherInit_ex(context.get(), EVP_aes_256_gcm(), nullptr,
                           reinterpret_cast<const unsigned char*>(key.data()), message.data(), encrypt ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context.get(), text, &written, text, size) == 1 &&
         (encrypt || pass_tag(EVP_CTRL_GCM_SET_TAG)) && EVP_CipherFinal_ex(context.get(), text + size, &written) == 1 &&
         (!encrypt || pass_tag(EVP_CTRL_GCM_GET_TAG));
}

// It appears whole, and of two processes that make it at once, one wins.
void make_random_file(const std::string& path) {
  const std::string folder = std::filesystem::absolute(path).parent_path();
  make_private_parent(path);
  std::string draft = path + ".XXXXXX";
  const std::string line = to_hex(random_octets(kVaultKeyBytes)) + "\n";
  const int file = mkstemp(draft.data());
  const bool made = file >= 0 && write(file, line.data(), line.size()) == std::ssize(line) && fsync(file) == 0 &&
                    (link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
  const int error = errno;
  if (file >= 0) {
    close(file);
    unlink(draft.c_str());
  }
  if (!made) fail(ErrorKind::kUsage, "Cannot create '{}': {}.", path, std::strerror(error));
  local_location(folder).files->sync_directory(folder);
}

}  // namespace

std::string private_random_file(const std::string& path) {
  if (!std::filesystem::exists(path)) make_random_file(path);
  using std::filesystem::perms;
  if ((std::filesystem::status(path).permissions() & (perms::group_all | perms::others_all)) != perms::none)
    fail(ErrorKind::kUsage, "'{0}' is open to other users. Run: chmod 600 {0}", path);
  std::string digits(trim(read_local_file(path)));
  if (from_hex(digits).size() != kVaultKeyBytes)
    fail(ErrorKind::kUsage, "'{}' must hold {} hexadecimal digits.", path, 2 * kVaultKeyBytes);
  return digits;
}

Vault::Vault(std::string key) : key_(std::move(key)) {
  if (key_.size() != kVaultKeyBytes) fail(ErrorKind::kInternal, "A vault's key has {} bytes.", key_.size());
}

Vault Vault::from_file(const std::string& path) {
  const Octets key = from_hex(private_random_file(path));
  return Vault({key.begin(), key.end()});
}

std::string Vault::seal(std::string_view text) const {
  Octets message = random_octets(kNonceBytes);
  message.resize(kNonceBytes + text.size() + kTagBytes);
  std::ranges::copy(text, message.begin() + kNonceBytes);
  if (!run_cipher(key_, message, true)) fail(ErrorKind::kInternal, "A secret could not be encrypted.");
  return to_hex(message);
}

std::optional<std::string> Vault::unseal(std::string_view sealed) const {
  Octets message = from_hex(sealed);
  if (message.size() < kNonceBytes + kTagBytes || !run_cipher(key_, message, false)) return std::nullopt;
  return std::string(message.begin() + kNonceBytes, message.end() - kTagBytes);
}

}  // namespace ladle::store
