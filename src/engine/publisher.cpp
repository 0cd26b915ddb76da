#include "engine/publisher.h"

#include "core/error.h"

namespace ladle {

std::string workspace_of(const std::string& target) {
  return child_of(parent_of(target), fmt::format(".{}.ladle", name_of(target)));
}

std::optional<std::string> target_of_workspace(const std::string& path) {
  const std::string name = name_of(path);
  const size_t end = name.rfind('.');
  if (!name.starts_with('.') || !name.ends_with(".ladle") || end < 2) return std::nullopt;
  return child_of(parent_of(path), name.substr(1, end - 1));
}

std::string receipt_of(const std::string& target, std::string_view token) {
  return child_of(workspace_of(target), fmt::format("receipt-{}", token));
}

void fail_as_existing(const Location& target) {
  throw TargetExists(target.shown(), "Use --delete-target-dir to replace it, or --append to add to it.");
}

void fail_as_foreign(const Location& journal) {
  fail(ErrorKind::kData, "'{}' was left by another version of Ladle, which must be run to finish.", journal.shown());
}

void copy_file(const Location& from, OutputFile& to) {
  constexpr size_t kCopyBytes = size_t{1} << 20;
  const std::unique_ptr<InputFile> original = from.open();
  if (const std::string label = original->label(); !label.empty()) to.set_label(label);
  std::string piece(kCopyBytes, '\0');
  while (const size_t got = original->read_at(to.size(), piece)) to.write({piece.data(), got});
  to.close();
}

}  // namespace ladle
