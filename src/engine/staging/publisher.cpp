#include "engine/staging/publisher.h"

#include <algorithm>

#include "core/error.h"

namespace ladle {

Workspace Workspace::beside(const Location& target) {
  return {.target = target, .path = child_of(parent_of(target.path), fmt::format(".{}.ladle", name_of(target.path)))};
}

Workspace Workspace::inside(const Location& target) {
  return {.target = target, .path = child_of(target.path, ".ladle")};
}

std::string Workspace::receipt(std::string_view token) const {
  return child_of(path, fmt::format("receipt-{}", token));
}

std::optional<std::string> target_of_workspace(const std::string& path) {
  const std::string name = name_of(path);
  if (!is_workspace(name)) return std::nullopt;
  const size_t end = name.rfind('.');
  return end < 2 ? parent_of(path) : child_of(parent_of(path), name.substr(1, end - 1));
}

void fail_as_existing(const Location& target) {
  fail(ErrorKind::kUsage,
       "Output directory {} already exists. Use --delete-target-dir to replace it, or --append to add to it.",
       target.shown());
}

void fail_as_foreign(const Location& journal) {
  fail(ErrorKind::kData, "'{}' was left by another version of Ladle, which must be run to finish.", journal.shown());
}

std::vector<std::string> folders_leading_to(const std::string& name) {
  std::vector<std::string> folders;
  for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1))
    folders.push_back(name.substr(0, slash));
  return folders;
}

bool is_at_or_below(const std::string& name, const std::set<std::string>& entries) {
  const auto is_entry = [&](const std::string& each) { return entries.contains(each); };
  return is_entry(name) || std::ranges::any_of(folders_leading_to(name), is_entry);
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
