#include "sqoop2/secrets.h"

#include <algorithm>

#include "core/home.h"
#include "core/secret_names.h"
#include "core/strings.h"

namespace ladle::sqoop2 {
namespace {

bool is_secret_key(const Input& map, const std::string& key) {
  // Sqoop's clients are told the map's own words, and hide the same entries.
  return is_secret_name(key) ||
         std::ranges::any_of(split(map.words, ','), [&](const std::string& word) { return lower(key).contains(word); });
}

Values shown_values(const Form& form, const Values& values) {
  Values shown;
  for (const auto& [name, value] : values.entries.items()) {
    const Input* input = find_input(form, name);
    if (input == nullptr || input->role == Role::kSecret) continue;
    Json& copy = shown.entries[name] = value;
    if (input->role != Role::kAddress) continue;
    if (input->type == InputType::kString) hide_in_url(copy.get_ref<std::string&>(), kMasked);
    if (input->type != InputType::kMap) continue;
    for (const auto& [key, setting] : copy.items()) {
      auto& text = setting.get_ref<std::string&>();
      if (is_secret_key(*input, key)) text.clear();
      if (is_url(text)) hide_in_url(text, kMasked);
    }
  }
  return shown;
}

// A map's secrets do not say where a link leads, and neither do Ladle's options for the transfer.
Json address_of(const Form& form, const Values& values) {
  Json address = Json::object();
  for (const auto& [name, value] : values.entries.items()) {
    const Input* input = find_input(form, name);
    if (input == nullptr || input->role != Role::kAddress) continue;
    if (input->type != InputType::kMap) {
      if (!values.text(name).empty()) address[name] = value;
      continue;
    }
    for (const auto& [key, setting] : values.map(name)) {
      const bool is_option = key.starts_with("ladle.") && std::ranges::count(key, '.') == 1;
      if (is_url(setting) || (!is_secret_key(*input, key) && !is_option)) address[name][key] = setting;
    }
  }
  return address;
}

void restore_secret(const Input& input, const Values& old, const Values& old_shown, Values& values) {
  if (!old.has(input.name)) return;
  if (input.type == InputType::kMap) {
    const auto before = old.map(input.name);
    const auto shown = old_shown.map(input.name);
    for (const auto& [key, setting] : values.map(input.name)) {
      if (before.contains(key) && shown.contains(key) && setting == shown.at(key))
        values.entries[input.name][key] = before.at(key);
    }
  } else if (input.role == Role::kSecret ? !values.has(input.name)
                                         : values.text(input.name) == old_shown.text(input.name)) {
    values.entries[input.name] = old.text(input.name);
  }
}

}  // namespace

store::Vault open_vault() { return store::Vault::from_file(ladle_home() + "/server.key"); }

void seal(Link& link, const store::Vault& vault) {
  const Values shown = shown_values(connector_of(link.connector).link, link.values);
  link.sealed = shown.entries == link.values.entries ? "" : vault.seal(json_text(link.values.entries));
  link.values = shown;
}

std::optional<Values> unsealed(const Link& link, const store::Vault& vault) {
  if (link.sealed.empty()) return link.values;
  // The address is sealed with the secrets, so that whoever can write the store cannot send them elsewhere.
  return vault.unseal(link.sealed).transform([](const std::string& text) { return Values{parse_json(text)}; });
}

Values require_unsealed(const Link& link, const store::Vault& vault) {
  if (std::optional<Values> values = unsealed(link, vault)) return std::move(*values);
  fail(
      ErrorKind::kData,
      "The secrets of link '{}' were encrypted with another key than '{}/server.key'. Restore that file, or update the "
      "link with its password.",
      link.name, ladle_home());
}

void keep_secrets(Link& link, const Link& old, const store::Vault& vault, Problems& problems) {
  const std::optional<Values> before = unsealed(old, vault);
  if (old.sealed.empty() || !before) return;
  const Form& form = connector_of(link.connector).link;
  Values restored = link.values;
  for (const Config& config : form) {
    for (const Input& input : config.inputs) {
      if (input.role != Role::kPlain) restore_secret(input, *before, old.values, restored);
    }
  }
  if (address_of(form, restored) == address_of(form, *before)) {
    link.values = restored;
  } else if (restored.entries != link.values.entries) {
    problems.warning(form.front().name,
                     "The link's address has changed, so its stored password or keys were not kept. Enter them again.");
  }
}

bool is_masked(std::string_view url) { return url.contains(kMasked); }

}  // namespace ladle::sqoop2
