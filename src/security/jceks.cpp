#include "security/jceks.h"

#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <openssl/x509.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <ranges>

#include "codegen/data_input.h"
#include "core/error.h"
#include "core/scoped.h"

namespace ladle {
namespace {

using codegen::DataInput;

constexpr uint32_t kMagic = 0xCECECECE;
enum EntryKind : uint8_t { kPrivateKey = 1, kCertificate = 2, kSecretKey = 3 };
// Java's own limit.
constexpr long kMostRounds = 5'000'000;

// From the Java Object Serialization Specification.
constexpr uint32_t kStreamHeader = 0xACED0005;
enum TypeCode : uint8_t {
  kNull = 0x70,
  kReference = 0x71,
  kClass = 0x72,
  kObject = 0x73,
  kString = 0x74,
  kArray = 0x75,
  kEndOfBlock = 0x78,
};

// Returns the names of a class's members, those of its superclasses first. All of them must be objects.
std::vector<std::string> read_class(DataInput& in) {
  std::vector<std::string> names;
  uint8_t code = 0;
  while ((code = in.u8()) == kClass) {
    in.utf();
    in.take(9);  // Its version and flags.
    std::vector<std::string> own;
    for (int count = in.u16(); count > 0; --count) {
      if (const uint8_t type = in.u8(); type != 'L' && type != '[') in.corrupt();
      own.push_back(in.utf());
      in.take(in.u8() == kString ? in.u16() : 4);  // The name of the member's class, or a reference to that.
    }
    if (in.u8() != kEndOfBlock) in.corrupt();
    names.insert(names.begin(), own.begin(), own.end());
  }
  if (code != kNull && code != kReference) in.corrupt();
  if (code == kReference) in.u32();
  return names;
}

std::map<std::string, std::string> read_object(DataInput& in) {
  if (in.u32() != kStreamHeader || in.u8() != kObject) in.corrupt();
  std::map<std::string, std::string> members;
  for (const std::string& name : read_class(in)) {
    switch (in.u8()) {
      case kArray:
        read_class(in);
        members[name] = in.take(in.u32());
        break;
      case kString: members[name] = in.utf(); break;
      case kReference: in.u32(); break;
      case kNull: break;
      default: in.corrupt();
    }
  }
  return members;
}

void skip_certificate(DataInput& in, uint32_t version) {
  if (version > 1) in.utf();
  in.take(in.u32());
}

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.begin()); }
unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// Java's PBEWithMD5AndTripleDES: each half of the salt gives half of a key and its initial vector.
std::string derive_key(std::string salt, long rounds, std::string_view password) {
  if (salt.substr(0, 4) == salt.substr(4)) std::reverse(salt.begin(), salt.begin() + 4);
  const Handle<EVP_MD, EVP_MD_free> md5(EVP_MD_fetch(nullptr, "MD5", nullptr));
  if (!md5) fail(ErrorKind::kUsage, "A JCEKS store needs MD5, which this system's OpenSSL has turned off.");
  std::string derived;
  for (std::string digest : {salt.substr(0, 4), salt.substr(4)}) {
    for (long round = 0; round < rounds; ++round) {
      const std::string input = digest.append(password);
      digest.resize(MD5_DIGEST_LENGTH);
      EVP_Digest(input.data(), input.size(), bytes_of(digest), nullptr, md5.get(), nullptr);
    }
    derived += digest;
  }
  return derived;
}

std::optional<std::string> unseal(std::string_view parameters, std::string_view sealed, std::string_view password) {
  const unsigned char* der = bytes_of(parameters);
  const Handle<PBEPARAM, PBEPARAM_free> pbe(d2i_PBEPARAM(nullptr, &der, static_cast<long>(parameters.size())));
  if (!pbe || ASN1_STRING_length(pbe->salt) != 8) return std::nullopt;
  const long rounds = ASN1_INTEGER_get(pbe->iter);
  if (rounds < 1 || rounds > kMostRounds) return std::nullopt;
  std::string key = derive_key({reinterpret_cast<const char*>(ASN1_STRING_get0_data(pbe->salt)), 8}, rounds, password);

  const EVP_CIPHER* cipher = EVP_des_ede3_cbc();
  const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
  std::string plain(sealed.size() + EVP_MAX_BLOCK_LENGTH, '\0');
  int body = 0;
  int tail = 0;
  if (EVP_DecryptInit(context.get(), cipher, bytes_of(key), bytes_of(key) + EVP_CIPHER_get_key_length(cipher)) != 1 ||
      EVP_DecryptUpdate(context.get(), bytes_of(plain), &body, bytes_of(sealed), static_cast<int>(sealed.size())) !=
          1 ||
      EVP_DecryptFinal(context.get(), bytes_of(plain) + body, &tail) != 1) {
    return std::nullopt;
  }
  return plain.substr(0, body + tail);
}

}  // namespace

Jceks::Jceks(std::string bytes, const std::string& path)
    : bytes_(std::move(bytes)), what_(fmt::format("The credential store '{}'", path)) {
  DataInput in(bytes_, what_);
  if (in.u32() != kMagic) fail(ErrorKind::kData, "{} is not a JCEKS file.", what_);
  const uint32_t version = in.u32();
  for (uint32_t count = in.u32(); count > 0; --count) {
    const uint32_t kind = in.u32();
    const std::string alias = in.utf();
    in.take(8);  // When it was made.
    switch (kind) {
      case kSecretKey: sealed_keys_[alias] = read_object(in); break;
      case kCertificate: skip_certificate(in, version); break;
      case kPrivateKey:
        in.take(in.u32());
        for (uint32_t chain = in.u32(); chain > 0; --chain) skip_certificate(in, version);
        break;
      default: in.corrupt();
    }
  }
  signed_size_ = in.offset();
  in.take(SHA_DIGEST_LENGTH);
}

bool Jceks::opens_with(std::string_view password) const {
  std::string input;
  for (const char16_t unit : std::u16string(icu::UnicodeString::fromUTF8(password))) {
    input += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  input.append("Mighty Aphrodite").append(bytes_, 0, signed_size_);
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(bytes_of(input), input.size(), bytes_of(digest));
  return bytes_.substr(signed_size_, digest.size()) == digest;
}

std::vector<std::string> Jceks::aliases() const {
  return sealed_keys_ | std::views::keys | std::ranges::to<std::vector>();
}

std::optional<std::string> Jceks::secret(std::string_view alias, std::string_view password) const {
  std::string stored_alias;
  icu::UnicodeString::fromUTF8(alias).toLower(icu::Locale::getRoot()).toUTF8String(stored_alias);
  const auto found = sealed_keys_.find(stored_alias);
  if (found == sealed_keys_.end()) return std::nullopt;
  Members sealed = found->second;
  const auto plain = unseal(sealed["encodedParams"], sealed["encryptedContent"], password);
  if (!plain) fail(ErrorKind::kData, "{} has the alias '{}' under another password than its own.", what_, stored_alias);
  DataInput in(*plain, fmt::format("{} has the alias '{}', but its key", what_, stored_alias));
  const Members key = read_object(in);
  if (!key.contains("key")) in.corrupt();
  return key.at("key");
}

}  // namespace ladle
