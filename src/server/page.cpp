#include "server/page.h"

#include <fmt/format.h>

#include <span>

#include "core/random_name.h"
#include "core/strings.h"

namespace ladle::server {
namespace {

#ifdef __clang__
#pragma clang diagnostic ignored "-Wc23-extensions"
#endif

// clang-format off
constexpr unsigned char kPageMarkup[] = {
#embed "page/index.html"
};
constexpr unsigned char kPageStyle[] = {
#embed "page/style.css"
};
constexpr unsigned char kPageScript[] = {
#embed "page/dom.js" suffix(,)
#embed "page/words.js" suffix(,)
#embed "page/address.js" suffix(,)
#embed "page/views.js" suffix(,)
#embed "page/main.js"
};
// clang-format on

std::string embedded_text(std::span<const unsigned char> bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace

Route page_route() {
  const auto handle = [](const Request& /*request*/) {
    const std::string nonce = random_token();
    std::string page = replace_all(embedded_text(kPageMarkup), "@NONCE@", nonce);
    page = replace_all(replace_all(page, "@STYLE@", embedded_text(kPageStyle)), "@SCRIPT@", embedded_text(kPageScript));
    const std::string policy = fmt::format(
        "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
        nonce);
    return Response{.content_type = "text/html; charset=utf-8",
                    .body = std::move(page),
                    .headers = {{"Content-Security-Policy", policy}}};
  };
  return {.method = "GET", .pattern = "/", .handle = handle, .access = Access::kPage};
}

}  // namespace ladle::server
