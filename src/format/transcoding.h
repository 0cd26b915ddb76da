#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "format/compressed_stream.h"

/// Text in a character set that ICU knows by the name `encoding`. Any other name throws a usage Error.
namespace ladle {

/// `source` in UTF-8. Bytes that the character set lacks throw a data Error that names `path`.
std::unique_ptr<ByteSource> decoded_input(std::unique_ptr<ByteSource> source, const std::string& encoding,
                                          std::string path);

/// The same for some whole lines.
std::string decoded(std::string_view bytes, const std::string& encoding, std::string_view path);

/// A piece of such text as it was before, without a byte order mark.
std::string encoded(std::string_view utf8, const std::string& encoding);

}  // namespace ladle
