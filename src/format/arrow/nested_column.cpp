#include "format/arrow/nested_column.h"

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/base64.h>

#include <algorithm>

#include "core/strings.h"
#include "format/arrow/status.h"
#include "format/json_values.h"
#include "format/library_values.h"
#include "format/limits.h"
#include "types/utf8.h"

namespace ladle {
namespace {

class ArrowJson {
 public:
  ArrowJson(int64_t file_size, bool has_old_calendar) : file_size_(file_size), has_old_calendar_(has_old_calendar) {}

  std::string spell(const arrow::Array& values, int64_t row) {
    add(values, row);
    return std::exchange(text_, {});
  }

 private:
  void add(const arrow::Array& values, int64_t row) {
    check_expansion(text_.size(), file_size_);
    if (values.IsNull(row)) {
      text_ += "null";
    } else if (const auto* map = dynamic_cast<const arrow::MapArray*>(&values)) {
      add_all("{}", map->value_length(row), [&](int64_t i) {
        add_key(ArrowJson(file_size_, has_old_calendar_).spell(*map->keys(), map->value_offset(row) + i));
        add(*map->items(), map->value_offset(row) + i);
      });
    } else if (const auto* record = dynamic_cast<const arrow::StructArray*>(&values)) {
      add_all("{}", record->num_fields(), [&](int i) {
        add_key(json_string(record->type()->field(i)->name()));
        add(*record->field(i), row);
      });
    } else if (const auto* list = dynamic_cast<const arrow::ListArray*>(&values)) {
      add_all("[]", list->value_length(row), [&](int64_t i) { add(*list->values(), list->value_offset(row) + i); });
    } else {
      add_scalar(*or_malformed(values.GetScalar(row)));
    }
  }

  template <class AddPart>
  void add_all(std::string_view brackets, int count, AddPart add_part) {
    text_ += brackets.front();
    for (int i = 0; i < count; ++i) {
      if (i > 0) text_ += ',';
      add_part(i);
    }
    text_ += brackets.back();
  }

  void add_key(const std::string& json) { text_ += (json.starts_with('"') ? json : json_string(json)) + ":"; }

  void add_scalar(const arrow::Scalar& value) {
    const arrow::Type::type type = value.type->id();
    if (!value.is_valid) {
      text_ += "null";
    } else if (const auto* list = dynamic_cast<const arrow::BaseListScalar*>(&value)) {
      add_all("[]", static_cast<int>(list->value->length()), [&](int64_t i) { add(*list->value, i); });
    } else if (const auto* choice = dynamic_cast<const arrow::UnionScalar*>(&value)) {
      add(*or_malformed(arrow::MakeArrayFromScalar(*choice->child_value(), 1)), 0);
    } else if (const auto* coded = dynamic_cast<const arrow::DictionaryScalar*>(&value)) {
      add_scalar(*or_malformed(coded->GetEncodedValue()));
    } else if (const auto* extension = dynamic_cast<const arrow::ExtensionScalar*>(&value)) {
      add_scalar(*extension->value);
    } else if (const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(&value)) {
      const bool is_text = arrow::is_string(type) || type == arrow::Type::STRING_VIEW;
      if (is_text && !is_utf8(bytes->view())) malformed("a string within a nested value is not UTF-8");
      text_ += json_string(is_text ? bytes->view() : arrow::util::base64_encode(bytes->view()));
    } else if (arrow::is_temporal(type)) {
      add_moment(value.ToString());
    } else {
      // JSON has no such numbers.
      const std::string text = value.ToString();
      const bool is_special = text == "nan" || text.ends_with("inf");
      text_ += is_special ? json_string(replace_all(replace_all(text, "inf", "Infinity"), "nan", "NaN")) : text;
    }
  }

  void add_moment(std::string text) {
    if (has_old_calendar_ && text.contains('-') && text < "1582-10-15")
      malformed("a nested value has a date before 1582-10-15 in the old calendar, which is not read");
    std::ranges::replace(text, ' ', 'T');
    text_ += json_string(text);
  }

  int64_t file_size_;
  bool has_old_calendar_;
  std::string text_;
};

}  // namespace

int64_t NestedColumn::available(int64_t most) {
  ArrowJson json(file_size_, has_old_calendar_);
  while (std::ssize(ready_) < most && ready_bytes_ < kDecodedBatchBytes) {
    const std::shared_ptr<arrow::ChunkedArray> values = next_();
    if (!values || values->length() == 0) malformed("a nested column has fewer rows than the others");
    or_malformed(values->ValidateFull());
    for (const auto& chunk : values->chunks()) {
      for (int64_t row = 0; row < chunk->length(); ++row) {
        ready_bytes_ += ready_.emplace_back(json.spell(*chunk, row)).size();
        check_expansion(ready_bytes_, file_size_);
      }
    }
  }
  return std::min(most, std::ssize(ready_));
}

Array NestedColumn::take(int64_t rows) {
  const Column column;
  ArrayBuilder builder(column, rows);
  for (int64_t row = 0; row < rows; ++row, ready_.pop_front()) {
    ready_.front() == "null" ? builder.set_null(row) : builder.set_bytes(row, ready_.front());
    ready_bytes_ -= ready_.front().size();
  }
  return builder.finish();
}

}  // namespace ladle
