#include "format/avro/nested.h"

#include <map>

#include "format/avro/container.h"
#include "format/avro/decode.h"
#include "format/json_values.h"

namespace ladle::avro_format {
namespace {

class NestedDecoder {
 public:
  NestedDecoder(Field field, const WriterCalendar& calendar) : field_(std::move(field)), calendar_(calendar) {}

  void operator()(ByteCursor& from, Cell& cell) {
    text_.clear();
    add(field_.shape, from, cell, 1);
    text_ == "null" ? cell.set_null() : cell.set_bytes(text_);
  }

 private:
  void add(size_t index, ByteCursor& from, Cell& cell, size_t depth) {
    check_nesting(depth);
    check_expansion(cell.bytes + text_.size(), cell.stored);
    const Shape& shape = (*field_.shapes)[index];
    const auto add_part = [&](size_t part) { add(shape.parts[part].second, from, cell, depth + 1); };
    const auto add_item = [&](size_t part, const std::string& key) {
      if (!text_.ends_with('[') && !text_.ends_with('{')) text_ += ',';
      text_ += key;
      add_part(part);
    };
    switch (shape.form) {
      case Shape::kFlat: add_flat(index, from, cell); return;
      case Shape::kUnion: {
        const auto branch = static_cast<uint64_t>(take_padded_long(from));
        if (branch >= shape.parts.size()) malformed("a value is of a branch that its union does not have");
        add_part(branch);
        return;
      }
      case Shape::kArray:
        text_ += '[';
        take_items(from, [&] { add_item(0, ""); });
        text_ += ']';
        return;
      case Shape::kMap:
        text_ += '{';
        take_items(from, [&] { add_item(0, json_string(from.take(take_padded_long(from))) + ":"); });
        text_ += '}';
        return;
      case Shape::kRecord:
        text_ += '{';
        for (size_t i = 0; i < shape.parts.size(); ++i) add_item(i, json_string(shape.parts[i].first) + ":");
        text_ += '}';
    }
  }

  // As a column of one row, so that logical types are read in one place only.
  void add_flat(size_t index, ByteCursor& from, Cell& cell) {
    const Field& flat = (*field_.shapes)[index].flat;
    auto& [decode, spell] = steps_[index];
    if (!decode) std::tie(decode, spell) = std::pair(make_decoder(flat), make_json_speller(flat.column, flat.column));
    ArrayBuilder builder(flat.column, 1);
    LossLog found;
    Cell one{.builder = &builder, .row = 0, .losses = {.log = &found, .column = 0}, .bytes = 0, .stored = cell.stored};
    decode(from, one);
    const Array json = spell(calendar_.mended(flat.column, builder.finish(), false, one.losses), one.losses);
    if (const auto refusal = found.refused()) cell.losses.report(cell.row, refusal->misfit);
    text_ += json.is_null(0) ? "null" : json.bytes(0);
  }

  Field field_;
  WriterCalendar calendar_;
  std::map<size_t, std::pair<CellDecoder, Converter>> steps_;
  std::string text_;
};

}  // namespace

CellDecoder make_nested_decoder(const Field& field, const WriterCalendar& calendar) {
  return NestedDecoder(field, calendar);
}

}  // namespace ladle::avro_format
