#include "connector/parcel.h"

#include "connector/delegation.h"
#include "core/error.h"
#include "storage/locator/locate.h"

namespace ladle {

void ParcelWriter::put(const std::string& text) {
  put(text.size());
  bytes_ += text;
}

void ParcelWriter::put(const Location& location) {
  require_reach(location);
  put(location.uri());
  put(location.version);
}

std::string_view ParcelReader::take(size_t count) {
  if (count > rest_.size()) fail(ErrorKind::kInternal, "A message between the job and a task is cut short.");
  return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

void ParcelReader::get(Properties& properties) {
  for (const auto& [name, value] : next<Properties::Entries>()) properties.set(name, value);
}

void ParcelReader::get(Location& location) {
  location = locate(next<std::string>(), site_);
  location.version = next<std::string>();
}

}  // namespace ladle
