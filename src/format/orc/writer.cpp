#include "format/orc/writer.h"

#include <numeric>

#include "core/limits.h"
#include "format/gathered_output.h"
#include "format/orc/column_encoder.h"
#include "format/orc/schema.h"
#include "format/stored_types.h"
#include "types/convert.h"

namespace ladle::orc_format {
namespace {

// A stripe is held in memory, compressed, until it is complete.
constexpr size_t kStripeBytes = size_t{32} << 20;
constexpr int64_t kGroupRows = 10'000;
constexpr std::string_view kMagic = "ORC";
// Readers work around the faults of each writer by these. Ours has those of none since liborc's first version.
constexpr int kCppWriter = 1;
constexpr int kUtcStatisticsVersion = 6;

Chunking chunking_for(Codec codec, size_t columns) {
  // A reader holds a chunk of each stream, as we do.
  return {.codec = codec == Codec::kGzip ? Codec::kDeflate : codec,
          .chunk_bytes =
              std::clamp<size_t>(std::bit_floor((size_t{4} << 20) / std::max<size_t>(columns, 1)), 4096, 65'536)};
}

// As Java knows it.
std::string writers_zone(const FormatOptions& options) {
  if (options.types != TypeSystem::kHive) return "GMT";
  const std::optional<int> offset = Zone::parse_offset(options.zone);
  if (!offset) return options.zone;
  const int minutes = std::abs(*offset) / 60;
  return minutes == 0 ? "GMT" : fmt::format("GMT{}{:02}:{:02}", *offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

Message pair_of(std::string_view key, std::string_view value) { return Message().text(1, key).text(2, value); }

// The statistics of the struct that holds the columns.
Message rows_statistics(int64_t rows) { return Message().number(1, rows).number(10, 0); }

// The numbers of the fields are those of orc_proto.proto.
class OrcWriter final : public FileWriter {
 public:
  OrcWriter(const Schema& stored, const FormatOptions& options, OutputFile& file)
      : stored_(stored),
        options_(options),
        chunking_(chunking_for(options.codec, stored.size())),
        zone_(writers_zone(options)),
        // Such a Hive finds no bounds in today's index of timestamps, and would skip their rows as if all were NULL.
        has_index_(!options.for_old_hive || !std::ranges::contains(stored, Kind::kTimestamp, &Column::kind)),
        print_time_(make_printer({.kind = Kind::kTime}, Zone())),
        out_(file) {
    const Zone zone(zone_);
    for (const Column& column : stored) encoders_.push_back(make_column_encoder(column, zone, chunking_));
    out_.write(kMagic);
  }

  void write(const Batch& batch, LossLog& log) override {
    size_t memory = 0;
    for (size_t i = 0; i < stored_.size(); ++i) {
      const ColumnLosses losses{.log = &log, .column = i};
      const Array values = stored_[i].kind == Kind::kTime ? print_time_(batch.columns[i], losses)
                                                          : within_calendar(stored_[i], batch.columns[i], losses);
      for (int64_t first = 0, end = 0; first < batch.rows; first = end) {
        end = std::min(batch.rows, first + kGroupRows - ((stripe_rows_ + first) % kGroupRows));
        encoders_[i]->append(values, first, end, losses);
        if ((stripe_rows_ + end) % kGroupRows == 0) encoders_[i]->end_group();
      }
      memory += encoders_[i]->memory();
    }
    stripe_rows_ += batch.rows;
    if (memory >= share_.bytes(kStripeBytes)) write_stripe();
  }

  void finish() override {
    if (stripe_rows_ > 0) write_stripe();
    complete_footer();
    const size_t metadata_size = write_message(metadata_);
    Message postscript;
    postscript.number(1, write_message(footer_))
        .number(2, std::ranges::find(kCodecs, chunking_.codec) - kCodecs.begin())
        .number(3, chunking_.chunk_bytes)
        .numbers(4, {0, 12})
        .number(5, metadata_size);
    // Hive 2.1 fails on a version that it does not know. Without one, the file passes for the first Java writer's,
    // whose statistics of stripes no Hive trusts.
    if (!options_.for_old_hive) postscript.number(6, kUtcStatisticsVersion);
    postscript.text(8000, kMagic);
    out_.write(postscript.bytes() + static_cast<char>(postscript.bytes().size()));
    out_.flush();
  }

 private:
  size_t write_message(const Message& message) {
    ByteStream stream(chunking_);
    stream.append(message.bytes());
    const ByteBuffer bytes = stream.finish();
    out_.write(bytes.view());
    return bytes.size();
  }

  // The struct of the rows, and then the columns.
  std::vector<StripeColumn> end_columns(int64_t rows) {
    std::vector<StripeColumn> columns(1);
    columns[0].encoding.number(1, 0);
    columns[0].statistics = rows_statistics(rows);
    for (int64_t first = 0; first < rows; first += kGroupRows)
      columns[0].index.message(1, Message().message(2, rows_statistics(std::min(kGroupRows, rows - first))));
    for (const auto& encoder : encoders_) {
      if (rows % kGroupRows != 0) encoder->end_group();
      columns.push_back(encoder->end_stripe());
    }
    return columns;
  }

  void write_stripe() {
    const int64_t rows = std::exchange(stripe_rows_, 0);
    const std::vector<StripeColumn> columns = end_columns(rows);
    Message footer;
    const auto list_stream = [&](StreamKind kind, size_t column, size_t size) {
      footer.message(1, Message().number(1, std::to_underlying(kind)).number(2, column).number(3, size));
    };
    const int64_t start = out_.size();
    for (size_t i = 0; has_index_ && i < columns.size(); ++i)
      list_stream(StreamKind::kRowIndex, i, write_message(columns[i].index));
    const int64_t data_start = out_.size();
    for (size_t i = 0; i < columns.size(); ++i) {
      for (const auto& [kind, bytes] : columns[i].streams) {
        out_.write(bytes.view());
        list_stream(kind, i, bytes.size());
      }
    }
    Message statistics;
    for (const StripeColumn& column : columns) {
      footer.message(2, column.encoding);
      statistics.message(1, column.statistics);
    }
    metadata_.message(1, statistics);
    Message stripe;
    stripe.number(1, start).number(2, data_start - start).number(3, out_.size() - data_start);
    footer_.message(3, stripe.number(4, write_message(footer.text(3, zone_))).number(5, rows));
    file_rows_ += rows;
  }

  void add_types() {
    std::vector<uint64_t> subtypes(stored_.size());
    std::ranges::iota(subtypes, 1);
    Message root;
    root.number(1, orc::STRUCT).numbers(2, subtypes);
    for (const std::string& name : stored_names(stored_, options_)) root.text(3, name);
    footer_.message(4, root);
    for (const Column& column : stored_) {
      const FlatType flat = to_orc(column);
      Message type;
      type.number(1, flat.kind);
      if (flat.kind == orc::DECIMAL) type.number(5, flat.precision).number(6, flat.scale);
      for (const auto& [key, value] : flat.attributes) type.message(7, pair_of(key, value));
      footer_.message(4, type);
    }
  }

  void complete_footer() {
    footer_.number(1, kMagic.size()).number(2, out_.size());
    add_types();
    if (states_zone(stored_, options_)) footer_.message(5, pair_of(kMillisZoneKey, options_.zone));
    footer_.number(6, file_rows_).message(7, rows_statistics(file_rows_));
    for (const auto& encoder : encoders_) footer_.message(7, encoder->file_statistics());
    // Without a calendar, Java counts days before 1582 as Julian ones, and would show 0001-01-01 as 0001-01-03.
    footer_.number(8, has_index_ ? kGroupRows : 0)
        .number(9, options_.for_old_hive ? 0 : kCppWriter)
        .number(11, options_.for_old_hive ? kJulianGregorian : kProlepticGregorian);
  }

  Schema stored_;
  FormatOptions options_;
  Chunking chunking_;
  std::string zone_;
  bool has_index_;
  Converter print_time_;
  MemoryShare share_;
  GatheredOutput out_;
  std::vector<std::unique_ptr<ColumnEncoder>> encoders_;
  int64_t stripe_rows_ = 0;
  int64_t file_rows_ = 0;
  Message metadata_;
  Message footer_;
};

}  // namespace

std::unique_ptr<FileWriter> make_writer(const Schema& stored, const FormatOptions& options, OutputFile& file) {
  return std::make_unique<OrcWriter>(stored, options, file);
}

}  // namespace ladle::orc_format
