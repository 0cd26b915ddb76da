#include "storage/http/trust_store.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include <array>
#include <filesystem>
#include <utility>

#include "core/bytes.h"
#include "core/error.h"
#include "core/scoped.h"
#include "storage/hadoop_config.h"
#include "storage/local.h"

namespace ladle::http {
namespace {

using Certificate = Handle<X509, X509_free>;

// `write` returns whether it succeeded.
std::string written_text(const auto& write) {
  const Handle<BIO, BIO_free> text(BIO_new(BIO_s_mem()));
  if (!write(text.get())) return "";
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(text.get(), &bytes);
  return {bytes, static_cast<size_t>(size)};
}

std::string as_pem(const Certificate& certificate) {
  return written_text([&](BIO* to) { return certificate && PEM_write_bio_X509(to, certificate.get()) == 1; });
}

Handle<BIO, BIO_free> reader_of(std::string_view bytes) {
  return Handle<BIO, BIO_free>(BIO_new_mem_buf(bytes.begin(), static_cast<int>(bytes.size())));
}

struct JavaStore {
  /// All of them, as PEM.
  std::string certificates;
  /// The first private key, still encrypted, and its certificates.
  std::string_view key;
  std::string chain;
};

// After a magic number, a version and a count, each entry has a tag, an alias and a time. Certificates lie in the
// clear.
JavaStore parse_java_store(std::string_view rest, const std::string& path) {
  const auto take = [&](size_t count) {
    if (count > rest.size()) fail(ErrorKind::kUsage, "The store '{}' is cut short.", path);
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  };
  const auto number = [&] { return load_big<uint32_t>(take(4).begin()); };
  const auto skip_text = [&] { take(load_big<uint16_t>(take(2).begin())); };
  constexpr uint32_t kPrivateKey = 1;
  constexpr uint32_t kTrusted = 2;

  JavaStore store;
  take(8);
  for (uint32_t entries = number(); entries > 0; --entries) {
    const uint32_t tag = number();
    if (tag != kPrivateKey && tag != kTrusted) fail(ErrorKind::kUsage, "'{}' holds secrets, not certificates.", path);
    skip_text();
    take(8);
    const std::string_view key = tag == kPrivateKey ? take(number()) : "";
    std::string pem;
    for (uint32_t chain = tag == kPrivateKey ? number() : 1; chain > 0; --chain) {
      skip_text();
      pem += as_pem(Certificate(d2i_X509_bio(reader_of(take(number())).get(), nullptr)));
    }
    store.certificates += pem;
    if (key.empty() || !store.key.empty()) continue;
    store.key = key;
    store.chain = pem;
  }
  return store;
}

std::string sha1_of(const std::string& first, const std::string& second) {
  const std::string bytes = first + second;
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha1(), nullptr);
  return {digest.begin(), digest.end()};
}

// JKS has a cipher of its own: a salt, the key XORed with a chain of SHA-1 digests, and one more digest as a check.
// Returns "" for a wrong password or another cipher.
std::string decrypt_java_key(std::string_view encrypted, const Secret& password) {
  const ScopeExit forget_errors(ERR_clear_error);
  const Handle<X509_SIG, X509_SIG_free> envelope(d2i_PKCS8_bio(reader_of(encrypted).get(), nullptr));
  if (!envelope) return "";
  const ASN1_OCTET_STRING* octets = nullptr;
  X509_SIG_get0(envelope.get(), nullptr, &octets);
  const std::string sealed(ASN1_STRING_get0_data(octets), ASN1_STRING_get0_data(octets) + ASN1_STRING_length(octets));
  constexpr size_t kDigest = SHA_DIGEST_LENGTH;
  if (sealed.size() <= 2 * kDigest) return "";

  unsigned char* wide = nullptr;
  int wide_size = 0;
  if (OPENSSL_utf82uni(password.reveal().c_str(), -1, &wide, &wide_size) == nullptr) return "";
  const std::string utf16(wide, wide + wide_size - 2);
  OPENSSL_free(wide);

  std::string mask = sealed.substr(0, kDigest);
  std::string plain = sealed.substr(kDigest, sealed.size() - (2 * kDigest));
  for (size_t i = 0; i < plain.size(); ++i) {
    if (i % kDigest == 0) mask = sha1_of(utf16, mask);
    plain[i] ^= mask[i % kDigest];
  }
  if (!sealed.ends_with(sha1_of(utf16, plain))) return "";
  const Handle<EVP_PKEY, EVP_PKEY_free> key(d2i_PrivateKey_bio(reader_of(plain).get(), nullptr));
  return written_text([&](BIO* to) {
    return key && PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1;
  });
}

std::string from_pkcs12(std::string_view bytes, const std::string& path, const Secret& password) {
  const ScopeExit forget_errors(ERR_clear_error);
  const Handle<PKCS12, PKCS12_free> store(d2i_PKCS12_bio(reader_of(bytes).get(), nullptr));
  if (!store) fail(ErrorKind::kUsage, "'{}' is no trust store: it must be JKS, PKCS #12 or PEM.", path);
  STACK_OF(X509)* certificates = nullptr;
  if (PKCS12_parse(store.get(), password.reveal().c_str(), nullptr, nullptr, &certificates) != 1) {
    fail(ErrorKind::kUsage, "Cannot open the trust store '{}': the password is wrong, or its cipher is obsolete.",
         path);
  }
  std::string pem;
  while (sk_X509_num(certificates) > 0) pem += as_pem(Certificate(sk_X509_shift(certificates)));
  sk_X509_free(certificates);
  return pem;
}

}  // namespace

std::string read_trust_store(const std::string& path, const Secret& password) {
  std::string bytes = read_local_file(path);
  if (bytes.contains("-----BEGIN CERTIFICATE-----")) return bytes;
  std::string pem =
      is_java_store(bytes) ? parse_java_store(bytes, path).certificates : from_pkcs12(bytes, path, password);
  if (pem.empty()) fail(ErrorKind::kUsage, "The trust store '{}' holds no certificate.", path);
  return pem;
}

void add_hadoop_trust(const Properties& properties, Options& options) {
  Properties tls;
  const std::filesystem::path file = std::filesystem::path(hadoop_conf_directory()) /
                                     hadoop_value(properties, "hadoop.ssl.client.conf").value_or("ssl-client.xml");
  if (std::filesystem::exists(file)) load_hadoop_xml(file, tls);
  for (const auto& [name, value] : properties.entries()) tls.set(name, value);
  if (const auto store = hadoop_value(tls, "ssl.client.truststore.location")) {
    options.authorities =
        read_trust_store(*store, Secret(hadoop_value(tls, "ssl.client.truststore.password").value_or("")));
  }
  options.verify_host_name = hadoop_value(properties, "hadoop.ssl.hostname.verifier") != "ALLOW_ALL";
}

bool is_java_store(std::string_view bytes) {
  return bytes.starts_with("\xFE\xED\xFE\xED") || bytes.starts_with("\xCE\xCE\xCE\xCE");
}

Identity identity_in_java_store(std::string_view bytes, const std::string& path, const Secret& password) {
  const JavaStore store = parse_java_store(bytes, path);
  if (store.key.empty()) fail(ErrorKind::kUsage, "The key store '{}' holds no private key.", path);
  const Secret key(decrypt_java_key(store.key, password));
  if (key.reveal().empty())
    fail(ErrorKind::kUsage, "Cannot open the key in '{}': the password is wrong, or the store is not JKS.", path);
  return {.chain = store.chain, .key = key};
}

}  // namespace ladle::http
