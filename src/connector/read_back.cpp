#include "connector/read_back.h"

#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"

namespace ladle {

ReadBack::ReadBack(const Format& format, const Schema& stored, const std::string& zone)
    : format_(format), stored_(stored), zone_(zone), written_(stored, stored, {}, zone_) {}

void ReadBack::write(FileWriter& writer, const Batch& batch, LossLog& losses) {
  LossCounts before = losses.counts();
  writer.write(batch, losses);
  written_.add(batch);
  for (const auto& [where, values] : losses.counts()) {
    if (values == before[where]) continue;
    changed_.insert(where.first);
    has_broken_rows_ = has_broken_rows_ || (where.second == Loss::kDelimiters && losses.allows({where.second}));
  }
}

void ReadBack::check(const Location& location) const {
  const std::string name = name_of(location.path);
  if (has_broken_rows_) {
    log::warning(fmt::format("{} cannot be validated, as --allow-loss has left bare delimiters in it.", name));
    return;
  }
  const std::unique_ptr<InputFile> file = location.open();
  const std::unique_ptr<FileReader> reader = format_.open_reader(*file, stored_);
  RowHasher found(reader->schema(), stored_, {}, zone_);
  LossLog losses(AllowedLosses().set());
  reader->read(losses, [&](const Batch& batch) { found.add(batch); });

  const Checksums& expected = written_.checksums();
  if (found.checksums().rows != expected.rows) {
    fail(ErrorKind::kData, "Error validating row counts: {} rows were read for {}, and it holds {}.", expected.rows,
         name, found.checksums().rows);
  }
  std::vector<std::string> differing;
  for (size_t i = 0; i < stored_.size(); ++i) {
    if (!changed_.contains(i) && found.checksums().columns[i] != expected.columns[i])
      differing.push_back(stored_[i].name);
  }
  if (!differing.empty())
    fail(ErrorKind::kData, "Error validating values: {} does not hold those read for {}.", name, join(differing, ", "));
}

}  // namespace ladle
