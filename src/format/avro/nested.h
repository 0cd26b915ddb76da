#pragma once

#include "format/avro/fields.h"
#include "format/old_calendar.h"
#include "format/row_decoder.h"

namespace ladle::avro_format {

/// For a field that has `shapes`. It gives each value as JSON text (docs/export-files.md).
CellDecoder make_nested_decoder(const Field& field, const WriterCalendar& calendar);

}  // namespace ladle::avro_format
