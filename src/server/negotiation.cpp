#include "server/negotiation.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "core/base64.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/log.h"
#include "core/scoped.h"
#include "core/strings.h"
#include "storage/http/client.h"

namespace ladle::server {
namespace {

constexpr std::string_view kNegotiate = "Negotiate ";
constexpr std::string_view kCookie = "hadoop.auth=";
constexpr std::string_view kSignature = "&s=";
// As in Hadoop, unless the ticket ends sooner.
constexpr OM_uint32 kCookieSeconds = 36'000;

std::string take_text(gss_buffer_desc& buffer) {
  std::string text(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 minor = 0;
  gss_release_buffer(&minor, &buffer);
  return text;
}

std::string reason_for(OM_uint32 major, OM_uint32 minor) {
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc text{};
  gss_display_status(&ignored, minor != 0 ? minor : major, minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID,
                     &more, &text);
  return take_text(text);
}

std::string take_name(gss_name_t& name) {
  OM_uint32 minor = 0;
  gss_buffer_desc text{};
  gss_display_name(&minor, name, &text, nullptr);
  gss_release_name(&minor, &name);
  return take_text(text);
}

}  // namespace

struct Negotiation::Keys {
  gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
};

Negotiation::Negotiation(const KerberosSettings& settings, Secret key, bool has_tls)
    : keys_(std::make_unique<Keys>()), key_(std::move(key)), has_tls_(has_tls) {
  OM_uint32 minor = 0;
  std::string principal = settings.http_principal;
  gss_buffer_desc text{.length = principal.size(), .value = principal.data()};
  gss_name_t name = GSS_C_NO_NAME;
  gss_key_value_element_desc keytab{.key = "keytab", .value = settings.http_keytab.c_str()};
  const gss_key_value_set_desc store{.count = 1, .elements = &keytab};
  // Without a name, any key of the keytab counts.
  OM_uint32 major =
      principal == "*" ? GSS_S_COMPLETE : gss_import_name(&minor, &text, GSS_KRB5_NT_PRINCIPAL_NAME, &name);
  if (major == GSS_S_COMPLETE)
    major = gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, GSS_C_NO_OID_SET, GSS_C_ACCEPT, &store,
                                  &keys_->credentials, nullptr, nullptr);
  const std::string reason = major == GSS_S_COMPLETE ? "" : reason_for(major, minor);
  gss_release_name(&minor, &name);
  if (major != GSS_S_COMPLETE)
    fail(ErrorKind::kUsage, "The keytab '{}' gives no key of {}: {}.", settings.http_keytab, principal, reason);
}

Negotiation::~Negotiation() {
  OM_uint32 minor = 0;
  gss_release_cred(&minor, &keys_->credentials);
}

std::optional<Negotiation::Login> Negotiation::log_in(std::string_view authorization, std::string_view cookies) const {
  if (std::optional<Login> known = recognise(cookies)) return known;
  if (!equal_ignoring_case(authorization.substr(0, kNegotiate.size()), kNegotiate)) return std::nullopt;
  return accept(trim(authorization.substr(kNegotiate.size())));
}

std::optional<Negotiation::Login> Negotiation::accept(std::string_view ticket) const {
  std::string bytes = from_base64(ticket);
  gss_buffer_desc given{.length = bytes.size(), .value = bytes.data()};
  gss_buffer_desc answer{};
  gss_ctx_id_t context = GSS_C_NO_CONTEXT;
  OM_uint32 minor = 0;
  OM_uint32 flags = 0;
  OM_uint32 seconds = 0;
  const ScopeExit release([&] { gss_delete_sec_context(&minor, &context, GSS_C_NO_BUFFER); });
  const OM_uint32 major =
      gss_accept_sec_context(&minor, &context, keys_->credentials, &given, GSS_C_NO_CHANNEL_BINDINGS, nullptr, nullptr,
                             &answer, &flags, &seconds, nullptr);
  const std::string proof = take_text(answer);
  if (major != GSS_S_COMPLETE || (flags & GSS_C_ANON_FLAG) != 0) {
    log::debug(fmt::format("A Kerberos login was refused: {}.", reason_for(major, minor)));
    return std::nullopt;
  }
  gss_name_t client = GSS_C_NO_NAME;
  gss_name_t server = GSS_C_NO_NAME;
  if (gss_inquire_context(&minor, context, &client, &server, nullptr, nullptr, nullptr, nullptr, nullptr) !=
      GSS_S_COMPLETE)
    return std::nullopt;
  const std::string principal = take_name(client);
  const std::string own = take_name(server);
  Login login{.user = principal.ends_with(own.substr(std::min(own.rfind('@'), own.size())))
                          ? principal.substr(0, principal.rfind('@'))
                          : principal};

  const std::string claims =
      fmt::format("u={}&p={}&t=kerberos&e={}", http::percent_encode(login.user), http::percent_encode(principal),
                  now_millis() + (int64_t{1000} * std::min(seconds, kCookieSeconds)));
  login.headers.emplace_back(
      "Set-Cookie", fmt::format("{}\"{}{}{}\"; Path=/; HttpOnly; SameSite=Strict{}", kCookie, claims, kSignature,
                                signature_of(claims), has_tls_ ? "; Secure" : ""));
  if (!proof.empty()) login.headers.emplace_back("WWW-Authenticate", std::string(kNegotiate) + to_base64(proof));
  return login;
}

std::optional<Negotiation::Login> Negotiation::recognise(std::string_view cookies) const {
  for (const std::string& cookie : split(cookies, ';')) {
    if (!trim(cookie).starts_with(kCookie)) continue;
    const std::string value = replace_all(trim(cookie).substr(kCookie.size()), "\"", "");
    const std::string claims = value.substr(0, value.rfind(kSignature));
    const std::string expected = claims + std::string(kSignature) + signature_of(claims);
    if (value.size() != expected.size() || CRYPTO_memcmp(value.data(), expected.data(), value.size()) != 0) continue;
    const std::vector<std::string> parts = split(claims, '&');
    if (parse_integer<int64_t>(parts.back().substr(2)) > now_millis())
      return Login{.user = percent_decode(parts.front().substr(2))};
  }
  return std::nullopt;
}

std::string Negotiation::signature_of(std::string_view text) const {
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), key_.reveal().data(), static_cast<int>(key_.reveal().size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr);
  return to_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace ladle::server
