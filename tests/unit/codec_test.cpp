#include <random>

#include "format/compressed_stream.h"
#include "format/compressor.h"
#include "format/parquet/page_compressor.h"
#include "sample_files.h"

namespace ladle::samples {
namespace {

std::string words(size_t size) {
  std::mt19937 random(size);
  std::string text;
  while (text.size() < size) text += std::to_string(random() % 5000) + ",";
  return text.substr(0, size);
}

std::string compress(std::string_view text, const FormatOptions& options) {
  StringOutput file;
  const auto output = compressed_output(file, options);
  output->write(text.substr(0, text.size() / 3));
  output->write(text.substr(text.size() / 3));
  output->close();
  EXPECT_FALSE(file.closed);
  return file.bytes;
}

std::string decompress(const std::string& bytes, Codec codec, size_t step = 70'001) {
  StringInput file(kPath, bytes);
  const auto input = decompressed_input(file, codec);
  std::string text;
  std::string piece(step, '\0');
  while (const size_t count = input->read(piece)) text.append(piece, 0, count);
  return text;
}

class EachCodec : public testing::TestWithParam<Codec> {};
INSTANTIATE_TEST_SUITE_P(Codecs, EachCodec,
                         testing::Values(Codec::kGzip, Codec::kDeflate, Codec::kBzip2, Codec::kSnappy, Codec::kLz4,
                                         Codec::kZstd, Codec::kLzo, Codec::kLzop));

TEST_P(EachCodec, StreamsOfAnySizeComeBack) {
  for (const size_t size : {0, 1, 1000, 65'536, 1 << 19, 719'000, 3'000'000})
    EXPECT_TRUE(decompress(compress(words(size), {.codec = GetParam()}), GetParam()) == words(size)) << size;
}

TEST_P(EachCodec, BytesThatGrowComeBack) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  std::string noise(1'500'000, '\0');
  std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
  // Runs of four are the worst case of bzip2's first step.
  std::string runs;
  for (const char byte : noise.substr(0, 400'000)) runs.append(4, byte);
  for (const std::string& bytes : {noise, runs})
    EXPECT_TRUE(decompress(compress(bytes, {.codec = GetParam()}), GetParam()) == bytes);
}

TEST(Codecs, AFileOfManyPiecesIsOneStream) {
  const std::string text = words(2'500'000);
  for (const auto& [codec, form] : {std::pair(Codec::kGzip, Compression::kGzip),
                                    {Codec::kDeflate, Compression::kZlib},
                                    {Codec::kBzip2, Compression::kBzip2},
                                    {Codec::kZstd, Compression::kZstd}}) {
    const std::string file = compress(text, {.codec = codec});
    std::string_view rest = file;
    std::string back(text.size() + 1, '\0');
    const auto decoder = make_stream_decoder(form);
    EXPECT_EQ(decoder->step(rest, back), text.size());
    EXPECT_TRUE(decoder->is_finished() && rest.empty());
  }
}

TEST(Codecs, APageIsCompressedWhereThatPaysAndItsColumnGrowsLittle) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const Compressor snappy(Codec::kSnappy);
  parquet_format::PageCompressor pages(snappy);
  size_t unchanged = 0;
  size_t size = 0;
  size_t least = 0;
  for (int i = 0; i < 60; ++i) {
    std::string page;
    // Hashes, as Parquet lays them out, and now and then a page that shrinks to nothing.
    while (page.size() < 100'000) {
      page.append(" \0\0\0", 4);
      for (int part = 0; part < 4; ++part) page += fmt::format("{:08x}", i % 20 == 10 ? 0 : random());
    }
    ByteBuffer ours;
    ByteBuffer whole;
    ByteBuffer back;
    pages.append(page, ours);
    snappy.append(page, whole);
    Decompressor(Codec::kSnappy, Wrapping::kParquet).append(ours.view(), back);
    ASSERT_TRUE(back.view() == page);
    unchanged += ours.size() > page.size() ? 1 : 0;
    size += ours.size();
    least += whole.size();
  }
  EXPECT_GT(unchanged, 30);
  EXPECT_LT(size, least * 11 / 10);
}

TEST_P(EachCodec, ConcatenatedStreamsAreReadWhole) {
  const FormatOptions options{.codec = GetParam()};
  const std::string bytes = compress(words(900), options) + compress("", options) + compress("end", options);
  for (const size_t step : {1, 900, 5000}) EXPECT_EQ(decompress(bytes, GetParam(), step), words(900) + "end");
}

TEST_P(EachCodec, TruncationAnywhereNamesTheFileAndOffset) {
  Compressor compressor(GetParam(), Wrapping::kHadoop);
  ByteBuffer whole;
  compressor.append(words(300), whole);
  for (size_t size = 1; size < whole.size(); ++size)
    EXPECT_THAT([&] { decompress(std::string(whole.view().substr(0, size)), GetParam()); }, fails_at_an_offset());
}

TEST_P(EachCodec, BytesAfterTheStreamAreAnError) {
  const std::string bytes = compress("rows", {.codec = GetParam()}) + "more rows";
  EXPECT_THAT([&] { decompress(bytes, GetParam()); }, fails_at_an_offset());
}

TEST_P(EachCodec, BlocksComeBackInEveryWrapping) {
  for (const Wrapping wrapping : {Wrapping::kParquet, Wrapping::kAvro, Wrapping::kHadoop}) {
    if (wrapping == Wrapping::kAvro && GetParam() == Codec::kLz4) continue;
    if (wrapping != Wrapping::kHadoop && is_lzo(GetParam())) continue;
    Compressor compressor(GetParam(), wrapping);
    Decompressor decompressor(GetParam(), wrapping);
    for (const std::string& text : {words(150'000), std::string(), std::string(size_t{1} << 17, 'x'), words(5)}) {
      ByteBuffer block;
      ByteBuffer back;
      compressor.append(text, block);
      decompressor.append(block.view(), back);
      EXPECT_TRUE(back.view() == text) << text.size();
    }
  }
}

TEST_P(EachCodec, TheExtensionNamesTheCodec) {
  EXPECT_EQ(codec_of_file("part-m-00000" + std::string(extension_of(GetParam()))), GetParam());
}

TEST(Codecs, HadoopsOwnFilesAreUnderstood) {
  const std::string plain = recorded("pg-text/part-m-00000");
  for (const char* name : {"gzip/part-m-00000.gz", "deflate/part-m-00000.deflate", "bzip2/part-m-00000.bz2",
                           "snappy/part-m-00000.snappy", "lz4/part-m-00000.lz4"})
    EXPECT_EQ(decompress(recorded(std::string("pg-text-") + name), codec_of_file(name)), plain) << name;
}

TEST(Codecs, NoCodecPassesBytesThrough) {
  EXPECT_EQ(codec_of_file("part.gz.txt"), Codec::kNone);
  EXPECT_EQ(compress("plain", {}), "plain");
  EXPECT_EQ(decompress("plain", Codec::kNone, 2), "plain");
}

TEST(Codecs, AHigherDeflateLevelGivesFewerBytes) {
  const auto size_at = [](int level) {
    return compress(words(200'000), {.codec = Codec::kDeflate, .deflate_level = level}).size();
  };
  EXPECT_LT(size_at(6), size_at(1) * 97 / 100);
}

TEST(Codecs, AHadoopBlockMayHaveSeveralPieces) {
  using namespace std::string_literals;
  EXPECT_EQ(decompress("\0\0\0\3\0\0\0\4\2\4ab\0\0\0\3\1\0c\0\0\0\0"s, Codec::kSnappy), "abc");
}

TEST(Codecs, ASizeThatTheBlockCannotHoldIsNotAllocated) {
  using namespace std::string_literals;
  EXPECT_THAT([] { decompress("\x7f\xff\xff\xff\0\0\0\6\xff\xff\xff\xff\7x"s, Codec::kSnappy); },
              fails_with(ErrorKind::kData, "offset 0: a block declares more bytes"));
}

}  // namespace
}  // namespace ladle::samples
