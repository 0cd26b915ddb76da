#include "format/transcoding.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <array>

#include "core/error.h"

namespace ladle {
namespace {

icu::LocalUConverterPointer open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0) {
    fail(ErrorKind::kUsage, "--input-encoding does not know '{}'. It takes names such as windows-1252 and UTF-16.",
         encoding);
  }
  return converter;
}

class DecodedInput final : public ByteSource {
 public:
  DecodedInput(std::unique_ptr<ByteSource> source, const std::string& encoding, std::string path)
      : source_(std::move(source)), encoding_(encoding), path_(std::move(path)), from_(open_converter(encoding)) {}

  const InputFile& file() const override { return source_->file(); }
  size_t read(std::span<char> to) override {
    char* at = to.data();
    while (!done_) {
      if (next_ == end_ && !source_ended_) refill();
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(utf8_.getAlias(), from_.getAlias(), &at, to.data() + to.size(), &next_, end_, pivot_.begin(),
                     &pivot_from_, &pivot_to_, pivot_.end(), 0, static_cast<UBool>(source_ended_), &status);
      if (status == U_BUFFER_OVERFLOW_ERROR) break;
      if (U_FAILURE(status) != 0) {
        fail(ErrorKind::kData, "'{}' is not in {} near byte {}. Give its character set with --input-encoding.", path_,
             encoding_, bytes_read_ - (end_ - next_));
      }
      done_ = source_ended_;
    }
    return at - to.data();
  }

 private:
  void refill() {
    const size_t count = source_->read(input_);
    source_ended_ = count < input_.size();
    next_ = input_.data();
    end_ = next_ + count;
    bytes_read_ += end_ - next_;
  }

  std::unique_ptr<ByteSource> source_;
  std::string encoding_;
  std::string path_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer utf8_ = open_converter("UTF-8");
  std::array<char, size_t{128} << 10> input_{};
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  int64_t bytes_read_ = 0;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_from_ = pivot_.data();
  UChar* pivot_to_ = pivot_.data();
  bool source_ended_ = false;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> decoded_input(std::unique_ptr<ByteSource> source, const std::string& encoding,
                                          std::string path) {
  return std::make_unique<DecodedInput>(std::move(source), encoding, std::move(path));
}

std::string decoded(std::string_view bytes, const std::string& encoding, std::string_view path) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString text(bytes.begin(), static_cast<int32_t>(bytes.size()), open_converter(encoding).getAlias(),
                                status);
  if (U_FAILURE(status) != 0)
    fail(ErrorKind::kData, "'{}' is not in {}. Give its character set with --input-encoding.", path, encoding);
  std::string utf8;
  return text.toUTF8String(utf8);
}

std::string encoded(std::string_view utf8, const std::string& encoding) {
  const auto convert = [&](const icu::UnicodeString& text) {
    std::string bytes(text.extract(0, text.length(), nullptr, 0, encoding.c_str()), '\0');
    text.extract(0, text.length(), bytes.data(), bytes.size(), encoding.c_str());
    return bytes;
  };
  // Any byte order mark goes with the first character.
  const icu::UnicodeString first(u' ');
  return convert(first + icu::UnicodeString::fromUTF8(utf8)).substr(convert(first).size());
}

}  // namespace ladle
