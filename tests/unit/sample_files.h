#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "format_support.h"
#include "storage/local.h"
#include "types/convert.h"

/// Whole files to and from the text that a user would see.
namespace ladle::samples {

using format_test::Row;
using format_test::Rows;
using format_test::StringInput;
using format_test::StringOutput;
using format_test::write_rows;

inline constexpr const char* kPath = "/data/part";

inline std::string recorded(const std::string& file) { return read_local_file("tests/cases/sqoop-output/" + file); }

inline std::string write(const Format& format, const Schema& schema, const Rows& rows) {
  LossLog losses;
  std::string bytes = write_rows(format, schema, rows, losses);
  EXPECT_FALSE(losses.refused());
  return bytes;
}

struct Table {
  Schema schema;
  Rows rows;
  LossLog losses;
  int batches = 0;
};

inline Table read(const Format& format, const std::string& bytes, const std::optional<Schema>& columns = {}) {
  StringInput file(kPath, bytes);
  const auto reader = format.open_reader(file, columns);
  Table table{.schema = reader->schema(), .losses = LossLog()};
  reader->read(table.losses, [&](Batch batch) {
    ++table.batches;
    for (size_t i = 0; i < table.schema.size(); ++i)
      batch.columns[i] = make_printer(table.schema[i], Zone())(batch.columns[i], {.log = &table.losses, .column = i});
    format_test::append_rows(table.rows, Schema(table.schema.size()), batch);
  });
  return table;
}

inline std::optional<Loss> loss_in(const LossLog& losses) {
  return losses.refused().transform([](const auto& refusal) { return refusal.misfit.loss; });
}

inline auto fails_with(ErrorKind kind, const std::string& pattern) {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::kind, kind),
                                               testing::Property(&Error::what, testing::ContainsRegex(pattern))));
}

inline auto fails_at_an_offset() { return fails_with(ErrorKind::kData, "^/data/part .* at offset [0-9]+"); }

/// Whichever byte is wrong, the outcome is rows or a data Error that names the file.
inline void expect_damage_is_survived(const Format& format, const std::string& bytes,
                                      const std::optional<Schema>& columns = {}) {
  int noticed = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(damaged[i] ^ (i % 2 == 0 ? 0xFF : 0x41));
    try {
      read(format, damaged, columns);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kData) << error.what();
      EXPECT_THAT(error.what(), testing::HasSubstr("/data/part"));
      ++noticed;
    }
  }
  EXPECT_GT(noticed, 0);
}

}  // namespace ladle::samples
