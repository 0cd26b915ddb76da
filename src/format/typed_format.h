#pragma once

#include <functional>

#include "format/format.h"
#include "format/stored_types.h"

namespace ladle {

/// A format whose files declare their own columns.
class TypedFormat : public Format {
 public:
  using MakeWriter =
      std::function<std::unique_ptr<FileWriter>(const Schema& stored, const FormatOptions&, OutputFile&)>;
  using MakeReader = std::unique_ptr<FileReader> (*)(InputFile&);

  TypedFormat(std::string extension, FormatOptions options, MakeWriter make_writer, MakeReader make_reader)
      : extension_(std::move(extension)),
        options_(std::move(options)),
        make_writer_(std::move(make_writer)),
        make_reader_(make_reader) {}

  std::string extension() const override { return extension_; }
  Schema stored_as(const Schema& schema) const override { return typed_schema(schema, options_); }

  std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const override {
    return make_writer_(stored, options_, file);
  }

  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& /*columns*/) const override {
    return make_reader_(file);
  }

 protected:
  const FormatOptions& options() const { return options_; }

 private:
  std::string extension_;
  FormatOptions options_;
  MakeWriter make_writer_;
  MakeReader make_reader_;
};

}  // namespace ladle
