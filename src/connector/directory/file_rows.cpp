#include "connector/directory/file_rows.h"

#include <fmt/format.h>

#include <cstring>

#include "format/lob/side_files.h"
#include "format/text/spelling.h"
#include "format/transcoding.h"

namespace ladle {
namespace {

bool may_hold_references(const Array& text) {
  constexpr std::string_view kMark = "externalLob(";
  const std::string_view all = text.all_bytes();
  return memmem(all.data(), all.size(), kMark.data(), kMark.size()) != nullptr;
}

}  // namespace

std::unique_ptr<FileRows> open_rows(const FileToRead& what) {
  std::unique_ptr<InputFile> file = what.location.open();
  const FormatOptions& options = what.spec.format;
  const FileFormat format = format_of(*file, options);
  if (format == FileFormat::kJson) return open_json_rows(what, std::move(file));
  const bool is_text = file->size() == 0 || (is_any_text(format) && options.types != TypeSystem::kSqoop2);
  return is_text ? open_text_rows(what, std::move(file)) : open_typed_rows(what, std::move(file));
}

std::unique_ptr<ByteSource> open_text(InputFile& file, const std::string& encoding) {
  auto bytes = decompressed_input(file, file.size() == 0 ? Codec::kNone : codec_of_file(file.path()));
  return encoding.empty() ? std::move(bytes) : decoded_input(std::move(bytes), encoding, file.path());
}

Converter respeller_of(const Column& column, const FileSourceSpec& spec) {
  if (column.kind >= Kind::kInt32 && column.kind <= Kind::kNumberText && !spec.decimal_mark.empty())
    return text::number_respeller(column, spec.decimal_mark.front());
  if (!column.is_temporal() || column.kind == Kind::kTime) return nullptr;
  return spec.date_format.empty() ? text::plain_date_respeller(column) : text::date_respeller(column, spec.date_format);
}

void deliver_rows(const Location& file, const Schema& schema, const Batch& batch, LossLog& found, LossLog& losses,
                  const BatchHandler& handler) {
  // No file's schema says which strings were CLOBs.
  Schema marked = schema;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].kind == Kind::kString) marked[i].is_lob = may_hold_references(batch.columns[i]);
  }
  std::vector<LossLog::Refusal> refusals = found.take_refusals();
  auto next = refusals.begin();
  const bool has_objects = std::ranges::any_of(marked, &Column::is_lob);
  lob::Resolver resolver(std::move(marked), file.parent());
  resolver.resolve(batch, [&](Batch piece, int64_t first_row) {
    // A folder that is published anew has other objects under the same names.
    if (!file.version.empty() && has_objects) file.open();
    for (; next != refusals.end() && next->row < first_row + piece.rows; ++next) {
      // A misfit's own remedy is for an import.
      if (next->detail.empty() && !losses.allows(next->misfit))
        next->detail = fmt::format("the value {}.", next->misfit.problem);
      losses.report(next->column, next->row - first_row, next->misfit, std::move(next->detail));
    }
    handler(std::move(piece));
  });
}

}  // namespace ladle
