#include "connector/directory/file_rows.h"

#include <fmt/format.h>

#include <cstring>

#include "format/lob/side_files.h"
#include "format/text/spelling.h"
#include "format/transcoding.h"

namespace ladle {
namespace {

constexpr Misfit kTextReference{.loss = Loss::kInvalid,
                                .problem = "refers to a large object, which can only go into a binary column"};

// Text that merely looks like a reference names no file that exists.
void report_references(const Location& directory, const Array& text, ColumnLosses losses) {
  constexpr std::string_view kMark = "externalLob(";
  const std::string_view all = text.all_bytes();
  if (memmem(all.data(), all.size(), kMark.data(), kMark.size()) == nullptr) return;
  for (int64_t row = 0; row < text.size(); ++row) {
    const auto reference = lob::Reference::parse(text.bytes(row));
    if (!reference || parent_of(reference->file) != lob::kFolder) continue;
    if (directory.files->stat(child_of(directory.path, reference->file))) losses.report(row, kTextReference);
  }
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
  const Location directory{.files = file.files, .path = parent_of(file.path)};
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].kind == Kind::kString) report_references(directory, batch.columns[i], {.log = &found, .column = i});
  }
  std::vector<LossLog::Refusal> refusals = found.take_refusals();
  auto next = refusals.begin();
  lob::Resolver resolver(schema, directory);
  resolver.resolve(batch, [&](Batch piece, int64_t first_row) {
    // A folder that is published anew has other objects under the same names.
    if (!file.version.empty() && std::ranges::any_of(schema, &Column::is_lob)) file.open();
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
