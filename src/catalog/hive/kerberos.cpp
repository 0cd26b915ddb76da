#include "catalog/hive/kerberos.h"

#include <gssapi/gssapi_krb5.h>
#include <krb5.h>

#include "core/error.h"
#include "core/scoped.h"

namespace ladle::hive {
namespace {

void choose_cache(const char* name) {
  OM_uint32 ignored = 0;
  gss_krb5_ccache_name(&ignored, name, nullptr);
}

}  // namespace

Tickets::Tickets(const Endpoint& endpoint) {
  if (endpoint.login != Login::kKerberos || endpoint.keytab.empty()) return;
  krb5_context context = nullptr;
  krb5_principal user = nullptr;
  krb5_keytab keys = nullptr;
  krb5_ccache cache = nullptr;
  krb5_creds ticket{};
  const auto check = [&](krb5_error_code code) {
    if (code == 0) return;
    const char* message = krb5_get_error_message(context, code);
    const ScopeExit release([&] { krb5_free_error_message(context, message); });
    fail(ErrorKind::kUsage, "Cannot log in as '{}' with the keytab '{}': {}.", endpoint.user, endpoint.keytab, message);
  };
  check(krb5_init_context(&context));
  const ScopeExit release([&] {
    krb5_free_cred_contents(context, &ticket);
    if (cache != nullptr) krb5_cc_close(context, cache);
    if (keys != nullptr) krb5_kt_close(context, keys);
    krb5_free_principal(context, user);
    krb5_free_context(context);
  });
  check(krb5_parse_name(context, endpoint.user.c_str(), &user));
  check(krb5_kt_resolve(context, ("FILE:" + endpoint.keytab).c_str(), &keys));
  check(krb5_get_init_creds_keytab(context, &ticket, user, keys, 0, nullptr, nullptr));
  check(krb5_cc_new_unique(context, "MEMORY", nullptr, &cache));
  check(krb5_cc_initialize(context, cache, user));
  check(krb5_cc_store_cred(context, cache, &ticket));
  cache_ = fmt::format("MEMORY:{}", krb5_cc_get_name(context, cache));
}

std::shared_ptr<void> Tickets::use() const {
  if (cache_.empty()) return nullptr;
  choose_cache(cache_.c_str());
  return {nullptr, [](void*) { choose_cache(nullptr); }};
}

std::string ticket_holder() {
  krb5_context context = nullptr;
  krb5_ccache cache = nullptr;
  krb5_principal user = nullptr;
  if (krb5_init_context(&context) != 0) return "";
  const ScopeExit release([&] {
    krb5_free_principal(context, user);
    if (cache != nullptr) krb5_cc_close(context, cache);
    krb5_free_context(context);
  });
  if (krb5_cc_default(context, &cache) != 0 || krb5_cc_get_principal(context, cache, &user) != 0 || user->length == 0)
    return "";
  return {user->data->data, user->data->length};
}

}  // namespace ladle::hive
