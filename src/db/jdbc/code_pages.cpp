#include "db/jdbc/code_pages.h"

#include <unicode/ucnv.h>

#include <algorithm>

#include "db/jdbc/loader.h"

namespace ladle::db::jdbc {
namespace {

// A code page that ICU does not know is taken to hold everything.
bool fits_code_page(std::string_view text, const std::string& code_page) {
  if (std::ranges::all_of(text, [](char c) { return c >= 0; })) return true;
  const auto convert = [](const char* to, const char* from, std::string_view bytes, std::string& result) {
    UErrorCode status = U_ZERO_ERROR;
    result.resize((4 * bytes.size()) + 8);
    result.resize(ucnv_convert(to, from, result.data(), static_cast<int32_t>(result.size()), bytes.data(),
                               static_cast<int32_t>(bytes.size()), &status));
    return U_SUCCESS(status) != 0;
  };
  std::string stored;
  std::string back;
  return !convert(code_page.c_str(), "UTF-8", text, stored) ||
         (convert("UTF-8", code_page.c_str(), stored, back) && back == text);
}

}  // namespace

void guard_code_pages(Session& session, Target& target) {
  const Vendor& vendor = session.vendor();
  if (vendor.code_pages.empty()) return;
  const std::string table = literal(vendor, target.sql_name, {.jdbc = JdbcType::kVarChar});
  for (const Row& row : session.attempt(fill(vendor.code_pages, table)).value_or(std::vector<Row>())) {
    if (row.size() != 2) continue;
    for (TargetColumn& column : target.columns) {
      const bool is_national = std::bit_cast<NativeType>(column.native_type).form == Form::kNational ||
                               lower(column.sql_type).starts_with('n');
      if (column.column.kind != Kind::kString || is_national || (row[0] && row[0] != column.column.name)) continue;
      column.check = [code_page = text_at(row, 1)](std::string_view text) {
        return inexact_unless(fits_code_page(text, code_page), "has a character that the column's character set lacks");
      };
    }
  }
}

}  // namespace ladle::db::jdbc
