#include "server/identity.h"

#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "core/error.h"
#include "storage/local.h"

namespace ladle::server {
namespace {

Handle<BIO, BIO_free> reading_bio(const std::string& bytes) {
  return Handle<BIO, BIO_free>(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())));
}

}  // namespace

Identity::Identity(const TlsSettings& settings) {
  const std::string bytes = read_local_file(settings.key_store);
  std::string password = settings.password.reveal();
  if (bytes.starts_with("\xFE\xED\xFE\xED") || bytes.starts_with("\xCE\xCE\xCE\xCE")) {
    fail(ErrorKind::kUsage,
         "'{0}' is in Java's own format. Convert it with: keytool -importkeystore -srckeystore {0} -destkeystore "
         "server.p12 -deststoretype pkcs12",
         settings.key_store);
  }
  if (const Handle<PKCS12, PKCS12_free> store(d2i_PKCS12_bio(reading_bio(bytes).get(), nullptr)); store) {
    X509* own = nullptr;
    STACK_OF(X509)* others = nullptr;
    if (PKCS12_parse(store.get(), password.c_str(), std::out_ptr(key_), &own, &others) != 1)
      fail(ErrorKind::kUsage, "The key store '{}' does not open with its password.", settings.key_store);
    if (own != nullptr) chain_.emplace_back(own);
    while (X509* issuer = sk_X509_shift(others)) chain_.emplace_back(issuer);
    sk_X509_free(others);
  } else {
    const auto certificates = reading_bio(bytes);
    while (X509* certificate = PEM_read_bio_X509(certificates.get(), nullptr, nullptr, password.data()))
      chain_.emplace_back(certificate);
    const std::string key = settings.key_file.empty() ? bytes : read_local_file(settings.key_file);
    key_.reset(PEM_read_bio_PrivateKey(reading_bio(key).get(), nullptr, nullptr, password.data()));
  }
  if (!key_ || chain_.empty() || X509_check_private_key(chain_.front().get(), key_.get()) != 1) {
    fail(ErrorKind::kUsage,
         "'{}' gives no certificate with its key. It must be PKCS #12 or PEM, with the right password.",
         settings.key_store);
  }
}

bool Identity::install(SSL_CTX& context) const {
  const auto add_issuer = [&](const auto& issuer) { return SSL_CTX_add1_chain_cert(&context, issuer.get()) == 1; };
  return SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1 &&
         SSL_CTX_use_certificate(&context, chain_.front().get()) == 1 &&
         SSL_CTX_use_PrivateKey(&context, key_.get()) == 1 && std::all_of(chain_.begin() + 1, chain_.end(), add_issuer);
}

bool Identity::is_for(const std::string& host) const {
  X509* own = chain_.front().get();
  return X509_check_ip_asc(own, host.c_str(), 0) == 1 ||
         X509_check_host(own, host.data(), host.size(), 0, nullptr) == 1;
}

}  // namespace ladle::server
