#include "security/password_file.h"

#include <openssl/evp.h>
#include <openssl/ui.h>
#include <unistd.h>

#include <array>

#include "core/error.h"
#include "core/java_text.h"
#include "core/log.h"
#include "core/scoped.h"
#include "security/credential_store.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

constexpr std::string_view kLoader = "org.apache.sqoop.credentials.loader.";
constexpr int64_t kLargestFile = 64 << 10;

// What Sqoop's CryptoFileLoader reads.
std::string decrypt(const std::string& sealed, const std::string& path, const Properties& properties) {
  const auto name = [](std::string_view setting) { return fmt::format("{}crypto.{}", kLoader, setting); };
  const auto given = properties.get(name("passphrase"));
  if (!given) fail(ErrorKind::kUsage, "The encrypted password file needs -D {}=...", name("passphrase"));
  const Secret passphrase(*given);
  const std::string algorithm = properties.get(name("alg")).value_or("AES/ECB/PKCS5Padding");
  const std::string salt = properties.get(name("salt")).value_or("SALT");
  const int64_t bits = properties.integer(name("salt.key.len")).value_or(128);
  const EVP_CIPHER* cipher = EVP_get_cipherbyname(fmt::format("aes-{}-ecb", bits).c_str());
  if (cipher == nullptr || (algorithm != "AES" && algorithm != "AES/ECB/PKCS5Padding")) {
    fail(ErrorKind::kUsage,
         "A password file can be encrypted only with AES/ECB/PKCS5Padding and a key of 128, 192 or 256 bits.");
  }

  const auto bytes = [](const std::string& text) { return reinterpret_cast<const unsigned char*>(text.data()); };
  std::array<unsigned char, EVP_MAX_KEY_LENGTH> key{};
  std::vector<unsigned char> plain(sealed.size() + EVP_MAX_BLOCK_LENGTH);
  int body = 0;
  int tail = 0;
  const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
  const bool opened =
      PKCS5_PBKDF2_HMAC_SHA1(passphrase.reveal().c_str(), -1, bytes(salt), static_cast<int>(salt.size()),
                             static_cast<int>(properties.integer(name("iterations")).value_or(10'000)),
                             EVP_CIPHER_get_key_length(cipher), key.data()) == 1 &&
      EVP_DecryptInit(context.get(), cipher, key.data(), nullptr) == 1 &&
      EVP_DecryptUpdate(context.get(), plain.data(), &body, bytes(sealed), static_cast<int>(sealed.size())) == 1 &&
      EVP_DecryptFinal(context.get(), &plain[body], &tail) == 1;
  if (!opened) fail(ErrorKind::kUsage, "The passphrase does not decrypt the password file '{}'.", path);
  return {plain.begin(), plain.begin() + body + tail};
}

}  // namespace

std::optional<Secret> ask_for_password() {
  std::array<char, 1024> typed{};
  if (EVP_read_pw_string(typed.data(), typed.size() - 1, "Enter password: ", 0) == 0) return Secret(typed.data());
  if (isatty(STDIN_FILENO) != 0) fail(ErrorKind::kCancelled, "Cancelled.");
  log::warning("-P found no terminal to ask on, so no password is used.");
  return std::nullopt;
}

Secret read_password_file(const std::string& path, const Properties& properties) {
  const Location location = locate(path, properties);
  const auto file = location.open();
  if (file->size() > kLargestFile) fail(ErrorKind::kUsage, "'{}' is too large to be a password file.", path);
  const std::string contents = file->read_all();
  const std::string loader = properties.get(fmt::format("{}class", kLoader)).value_or(".FilePasswordLoader");
  if (loader.ends_with(".CryptoFileLoader")) return Secret(decrypt(contents, path, properties));
  const bool holds_alias = loader.ends_with(".CredentialProviderPasswordLoader");
  if (!holds_alias && !loader.ends_with(".FilePasswordLoader"))
    fail(ErrorKind::kUsage, "Ladle cannot run the password loader {}.", loader);

  if (contents.contains('\0')) fail(ErrorKind::kUsage, "The password file '{}' is not UTF-8 text.", path);
  // Sqoop kept the line break that every editor adds, and then failed to log in.
  const std::string_view password = without_bom(contents);
  // The alias is not shown, since a file may hold the password itself by mistake.
  if (holds_alias) return read_credential(std::string(trim(password)), fmt::format("in '{}'", path), properties);
  return Secret(std::string(password.substr(0, password.find_last_not_of("\r\n") + 1)));
}

}  // namespace ladle
