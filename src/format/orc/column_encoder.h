#pragma once

#include <memory>
#include <vector>

#include "format/orc/encoding.h"
#include "types/array.h"
#include "types/loss.h"
#include "types/zone.h"

namespace ladle::orc_format {

/// By the numbers of ORC's Stream.Kind.
enum class StreamKind : uint8_t { kPresent = 0, kData = 1, kLength = 2, kSecondary = 5, kRowIndex = 6 };

/// One column of one stripe.
struct StripeColumn {
  /// A RowIndex, a ColumnEncoding and a ColumnStatistics.
  Message index;
  Message encoding;
  Message statistics;
  std::vector<std::pair<StreamKind, ByteBuffer>> streams;
};

class ColumnEncoder {
 public:
  virtual ~ColumnEncoder() = default;
  virtual void append(const Array& values, int64_t first, int64_t end, ColumnLosses losses) = 0;
  /// Ends the rows that one entry of the index stands for.
  virtual void end_group() = 0;
  virtual size_t memory() const = 0;
  /// After `end_group`. The next rows start another stripe.
  virtual StripeColumn end_stripe() = 0;
  virtual Message file_statistics() const = 0;
};

/// A kTime column is given as its text. `zone` is the one that the stripes name as their writer's.
std::unique_ptr<ColumnEncoder> make_column_encoder(const Column& column, const Zone& zone, Chunking chunking);

}  // namespace ladle::orc_format
