#include "engine/pack.h"

#include "core/error.h"

namespace ladle {

void Packer::put(const std::string& text) {
  put(text.size());
  packed_.bytes += text;
}

void Packer::put(const Location& location) {
  put(location.files != nullptr);
  if (location.files == nullptr) return;
  put(packed_.locations.size());
  packed_.locations.push_back(location);
}

std::string_view Unpacker::take(size_t count) {
  if (count > rest_.size()) fail(ErrorKind::kInternal, "A message between the job and a task is cut short.");
  return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

void Unpacker::get(Properties& properties) {
  for (const auto& [name, value] : next<Properties::Entries>()) properties.set(name, value);
}

void Unpacker::get(Location& location) {
  if (next<bool>()) location = locations_.at(next<size_t>());
}

}  // namespace ladle
