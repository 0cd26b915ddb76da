#include "sync/mask.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "core/error.h"
#include "core/scoped.h"

namespace ladle::sync {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

/// Looking an algorithm up costs more than hashing a short value, so its context is kept.
class Hasher {
 public:
  explicit Hasher(const std::optional<Secret>& key) {
    if (!key) {
      plain_.reset(EVP_MD_CTX_new());
      check(EVP_DigestInit_ex2(plain_.get(), EVP_sha256(), nullptr));
      return;
    }
    const Handle<EVP_MAC, EVP_MAC_free> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr));
    keyed_.reset(EVP_MAC_CTX_new(hmac.get()));
    std::string digest = "SHA256";
    const std::array parameters{OSSL_PARAM_construct_utf8_string("digest", digest.data(), 0),
                                OSSL_PARAM_construct_end()};
    check(EVP_MAC_init(keyed_.get(), bytes_of(key->reveal()), key->reveal().size(), parameters.data()));
  }

  Digest of(std::string_view text) const {
    Digest digest{};
    if (plain_) {
      check(EVP_DigestInit_ex2(plain_.get(), nullptr, nullptr));
      check(EVP_DigestUpdate(plain_.get(), text.data(), text.size()));
      check(EVP_DigestFinal_ex(plain_.get(), digest.data(), nullptr));
    } else {
      check(EVP_MAC_init(keyed_.get(), nullptr, 0, nullptr));
      check(EVP_MAC_update(keyed_.get(), bytes_of(text), text.size()));
      check(EVP_MAC_final(keyed_.get(), digest.data(), nullptr, digest.size()));
    }
    return digest;
  }

 private:
  static const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  }
  static void check(int status) {
    if (status != 1) fail(ErrorKind::kInternal, "OpenSSL could not compute a mask.");
  }

  Handle<EVP_MD_CTX, EVP_MD_CTX_free> plain_;
  Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> keyed_;
};

}  // namespace

Converter make_hasher(const Column& column, const std::optional<Secret>& key) {
  return [hasher = std::make_shared<Hasher>(key), print = column.holds_bytes() ? nullptr : make_printer(column, Zone()),
          hex = Column{.name = column.name}](const Array& values, ColumnLosses losses) {
    const Array texts = print ? print(values, losses) : values;
    return map_short_bytes(hex, texts, 2 * sizeof(Digest), [&](int64_t row, char* to) {
      constexpr std::string_view kDigits = "0123456789abcdef";
      for (const unsigned char byte : hasher->of(texts.bytes(row))) {
        *to++ = kDigits[byte >> 4];
        *to++ = kDigits[byte & 15];
      }
      return to;
    });
  };
}

}  // namespace ladle::sync
