#include "format/orc/column_encoder.h"

#include "format/orc/statistics.h"
#include "types/calendar.h"

namespace ladle::orc_format {
namespace {

constexpr Misfit kLastSecondOf1969{
    .loss = Loss::kPrecision,
    .problem = "has a fraction in the last second before 1970, which ORC's readers would take for a second later",
    .remedy = "--as-parquetfile or --map-column-java {}=String"};

struct ValueStreams {
  ByteStream data;
  ByteStream second;
};

// Each of the following puts the values of one type into their streams, and has:
//   Bounded, the type of its statistics;
//   kSecond, the kind of its second stream, if it has one, and kHasIntegerRuns;
//   add(values, row, statistics, losses) for a value that is not NULL;
//   end_runs(ends_stripe), add_positions(to) and describe(statistics).

struct Booleans {
  using Bounded = bool;
  static constexpr std::optional<StreamKind> kSecond{};
  static constexpr bool kHasIntegerRuns = false;

  BitRuns bits;

  explicit Booleans(ValueStreams& streams) : bits(streams.data) {}
  void add(const Array& values, int64_t row, Statistics<bool>& statistics, ColumnLosses /*losses*/) {
    bits.add(values.get<bool>(row));
    statistics.sum += values.get<bool>(row) ? 1 : 0;
  }
  void end_runs(bool ends_stripe) { bits.end_run(ends_stripe); }
  void add_positions(Positions& to) const { bits.add_position(to); }
  static Message describe(const Statistics<bool>& statistics) { return describe_booleans(statistics); }
};

template <class Held>
struct Integers {
  using Bounded = int64_t;
  static constexpr std::optional<StreamKind> kSecond{};
  static constexpr bool kHasIntegerRuns = true;

  IntegerRuns runs;
  bool are_dates;

  Integers(ValueStreams& streams, bool dates) : runs(streams.data, true), are_dates(dates) {}
  void add(const Array& values, int64_t row, Statistics<int64_t>& statistics, ColumnLosses /*losses*/) {
    const auto value = values.get<Held>(row);
    runs.add(value);
    statistics.bounds.add(value);
  }
  void end_runs(bool /*ends_stripe*/) { runs.end_run(); }
  void add_positions(Positions& to) const { runs.add_position(to); }
  Message describe(const Statistics<int64_t>& statistics) const { return describe_integers(statistics, are_dates); }
};

template <class Held>
struct Reals {
  using Bounded = double;
  static constexpr std::optional<StreamKind> kSecond{};
  static constexpr bool kHasIntegerRuns = false;

  ByteStream& data;

  explicit Reals(ValueStreams& streams) : data(streams.data) {}
  void add(const Array& values, int64_t row, Statistics<double>& statistics, ColumnLosses /*losses*/) {
    const auto value = values.get<Held>(row);
    data.commit(store_little(data.reserve(sizeof value), value));
    statistics.bounds.add(value);
    statistics.sum += value;
  }
  void end_runs(bool /*ends_stripe*/) {}
  void add_positions(Positions& to) const { data.add_position(to); }
  Message describe(const Statistics<double>& statistics) const { return describe_reals(statistics); }
};

template <class Held>
struct Decimals {
  using Bounded = Int128;
  static constexpr std::optional kSecond = StreamKind::kSecondary;
  static constexpr bool kHasIntegerRuns = true;

  ByteStream& data;
  IntegerRuns scales;
  int scale;

  Decimals(ValueStreams& streams, int digits) : data(streams.data), scales(streams.second, true), scale(digits) {}
  void add(const Array& values, int64_t row, Statistics<Int128>& statistics, ColumnLosses /*losses*/) {
    using Signed = std::conditional_t<std::is_same_v<Held, int64_t>, int64_t, Int128>;
    const auto value = static_cast<Signed>(values.get<Held>(row));
    data.commit(put_varint(data.reserve(19), zigzag(value)));
    scales.add(scale);
    statistics.bounds.add(value);
  }
  void end_runs(bool /*ends_stripe*/) { scales.end_run(); }
  void add_positions(Positions& to) const {
    data.add_position(to);
    scales.add_position(to);
  }
  Message describe(const Statistics<Int128>& statistics) const { return describe_decimals(statistics, scale); }
};

struct Timestamps {
  using Bounded = int64_t;
  static constexpr std::optional kSecond = StreamKind::kSecondary;
  static constexpr bool kHasIntegerRuns = true;
  static constexpr int64_t kStartOf2015 = 1'420'070'400;

  IntegerRuns seconds;
  IntegerRuns nanos;
  Zone zone;
  /// The seconds count from the start of 2015 in `zone`.
  int64_t origin;

  Timestamps(ValueStreams& streams, Zone writers)
      : seconds(streams.data, true),
        nanos(streams.second, false),
        zone(std::move(writers)),
        origin(zone.to_instant(kStartOf2015 * kMicrosPerSecond).instant / kMicrosPerSecond) {}

  void add(const Array& values, int64_t row, Statistics<int64_t>& statistics, ColumnLosses losses) {
    auto value = values.get<int64_t>(row);
    const int64_t second = floor_div(value, kMicrosPerSecond);
    int64_t micros = floor_mod(value, kMicrosPerSecond);
    // ORC rounds seconds toward zero when there are milliseconds, and so loses this one's sign.
    if (second == -1 && micros >= 1000) {
      losses.report(row, kLastSecondOf1969);
      value -= std::exchange(micros, 0);
    }
    seconds.add(second + (second < 0 && micros >= 1000 ? 1 : 0) - origin);
    nanos.add(without_zeros(micros));
    statistics.bounds.add(zone.to_local(value));
  }
  // The lowest three bits are one less than the count of the zeros that the nanoseconds end in.
  static int64_t without_zeros(int64_t micros) {
    if (micros == 0) return 0;
    int64_t zeros = 3;
    for (; micros % 10 == 0; micros /= 10) ++zeros;
    return (micros << 3) | (zeros - 1);
  }
  void end_runs(bool /*ends_stripe*/) {
    seconds.end_run();
    nanos.end_run();
  }
  void add_positions(Positions& to) const {
    seconds.add_position(to);
    nanos.add_position(to);
  }
  static Message describe(const Statistics<int64_t>& statistics) { return describe_timestamps(statistics); }
};

struct Strings {
  using Bounded = std::string_view;
  static constexpr std::optional kSecond = StreamKind::kLength;
  static constexpr bool kHasIntegerRuns = true;

  ByteStream& data;
  IntegerRuns lengths;
  bool is_text;

  Strings(ValueStreams& streams, bool text) : data(streams.data), lengths(streams.second, false), is_text(text) {}
  /// The bytes of all the rows go in one step.
  void add_bytes(const Array& values, int64_t first, int64_t end) {
    data.append(values.all_bytes().substr(0, values.offsets()[end]).substr(values.offsets()[first]));
  }
  void add(const Array& values, int64_t row, Statistics<std::string_view>& statistics, ColumnLosses /*losses*/) {
    const std::string_view value = values.bytes(row);
    lengths.add(std::ssize(value));
    if (is_text) statistics.bounds.add(value);
    statistics.sum += std::ssize(value);
  }
  void end_runs(bool /*ends_stripe*/) { lengths.end_run(); }
  void add_positions(Positions& to) const {
    data.add_position(to);
    lengths.add_position(to);
  }
  Message describe(const Statistics<std::string_view>& statistics) const { return describe_bytes(statistics, is_text); }
};

template <class Values>
class TypedEncoder final : public ColumnEncoder {
 public:
  template <class... Details>
  explicit TypedEncoder(Chunking chunking, const Details&... details)
      : present_stream_(chunking),
        present_(present_stream_),
        streams_{.data = ByteStream(chunking), .second = ByteStream(chunking)},
        values_(streams_, details...) {
    start_group();
  }

  void append(const Array& values, int64_t first, int64_t end, ColumnLosses losses) override {
    if constexpr (std::is_same_v<Values, Strings>) values_.add_bytes(values, first, end);
    Summary group = std::move(group_);  // A local can stay in registers.
    if (values.null_count() == 0) {
      present_.add_ones(end - first);
      group.count += end - first;
      for (int64_t row = first; row < end; ++row) values_.add(values, row, group, losses);
    } else {
      for (int64_t row = first; row < end; ++row) {
        const bool is_null = values.is_null(row);
        present_.add(!is_null);
        group.has_null = group.has_null || is_null;
        if (is_null) continue;
        ++group.count;
        values_.add(values, row, group, losses);
      }
    }
    group_ = std::move(group);
  }

  void end_group() override {
    present_.end_run(false);
    values_.end_runs(false);
    // Hive 1.1 fails on the statistics of dates that are all NULL.
    entries_.back().statistics = group_.count > 0 ? values_.describe(group_) : group_.common();
    stripe_.add(std::exchange(group_, {}));
    start_group();
  }

  size_t memory() const override {
    return present_stream_.memory() + streams_.data.memory() + streams_.second.memory();
  }

  StripeColumn end_stripe() override {
    constexpr int kDirectV2 = 2;
    present_.end_run(true);
    values_.end_runs(true);
    StripeColumn column{.encoding = Message().number(1, Values::kHasIntegerRuns ? kDirectV2 : 0),
                        .statistics = values_.describe(stripe_)};
    // Without a NULL in the stripe, the stream is left out, and so are its positions.
    ByteBuffer present = present_stream_.finish();
    if (stripe_.has_null) column.streams.emplace_back(StreamKind::kPresent, std::move(present));
    column.streams.emplace_back(StreamKind::kData, streams_.data.finish());
    if (Values::kSecond) column.streams.emplace_back(*Values::kSecond, streams_.second.finish());
    entries_.pop_back();
    for (Entry& entry : std::exchange(entries_, {})) {
      if (stripe_.has_null) entry.of_values.insert_range(entry.of_values.begin(), entry.of_present);
      column.index.message(1, Message().numbers(1, entry.of_values).message(2, entry.statistics));
    }
    file_.add(std::exchange(stripe_, {}));
    start_group();
    return column;
  }

  Message file_statistics() const override { return values_.describe(file_); }

 private:
  using Summary = Statistics<typename Values::Bounded>;
  struct Entry {
    Positions of_present;
    Positions of_values;
    Message statistics;
  };

  void start_group() {
    Entry& entry = entries_.emplace_back();
    present_.add_position(entry.of_present);
    values_.add_positions(entry.of_values);
  }

  ByteStream present_stream_;
  BitRuns present_;
  ValueStreams streams_;
  Values values_;
  /// The last is that of the open group.
  std::vector<Entry> entries_;
  Summary group_;
  Summary stripe_;
  Summary file_;
};

}  // namespace

std::unique_ptr<ColumnEncoder> make_column_encoder(const Column& column, const Zone& zone, Chunking chunking) {
  const auto make = [&]<class Values>(const auto&... details) -> std::unique_ptr<ColumnEncoder> {
    return std::make_unique<TypedEncoder<Values>>(chunking, details...);
  };
  switch (column.kind) {
    case Kind::kBoolean: return make.operator()<Booleans>();
    case Kind::kInt32:
    case Kind::kDate: return make.operator()<Integers<int32_t>>(column.kind == Kind::kDate);
    case Kind::kInt64:
    case Kind::kEpochMillis: return make.operator()<Integers<int64_t>>(false);
    case Kind::kUInt64: return make.operator()<Decimals<uint64_t>>(0);
    case Kind::kFloat: return make.operator()<Reals<float>>();
    case Kind::kDouble: return make.operator()<Reals<double>>();
    case Kind::kDecimal:
      return column.is_narrow_decimal() ? make.operator()<Decimals<int64_t>>(column.scale)
                                        : make.operator()<Decimals<Int128>>(column.scale);
    case Kind::kTimestamp: return make.operator()<Timestamps>(zone);
    case Kind::kInstant: return make.operator()<Timestamps>(Zone());
    case Kind::kTime:
    case Kind::kNumberText:
    case Kind::kString:
    case Kind::kBinary: return make.operator()<Strings>(column.kind != Kind::kBinary);
  }
  std::unreachable();
}

}  // namespace ladle::orc_format
