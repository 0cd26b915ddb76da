#pragma once

#include "types/array.h"
#include "types/loss.h"

namespace ladle {

/// A Converter from kNumberText to the text of Java's BigDecimal.toString, in which 0.00000001 is 1E-8.
Array spell_like_big_decimal(const Array& plain, ColumnLosses losses);

}  // namespace ladle
