#include "storage/locator/mount_table.h"

#include <ranges>

#include "core/error.h"
#include "storage/hadoop_config.h"

namespace ladle {
namespace {

std::string without_last_slash(std::string text) { return text.erase(text.find_last_not_of('/') + 1); }

}  // namespace

MountTable::MountTable(const std::string& name, const Properties& properties)
    : name_(name.empty() ? hadoop_value(properties, "fs.viewfs.mounttable.default.name.key").value_or("default")
                         : name) {
  const std::string prefix = fmt::format("fs.viewfs.mounttable.{}.", name_);
  for (const std::string& key : properties.entries() | std::views::keys) {
    if (const auto value = key.starts_with(prefix) ? hadoop_value(properties, key) : std::nullopt)
      entries_.set(without_last_slash(key.substr(prefix.size())), *value);
  }
}

std::string MountTable::homes() const { return without_last_slash(entries_.get("homedir").value_or("/user")); }

std::string MountTable::resolve(const std::string& path) const {
  for (std::string mount = path; mount != "/"; mount = parent_of(mount)) {
    if (const auto target = entries_.get("link." + mount))
      return without_last_slash(*target) + path.substr(mount.size()) + "/";
  }
  for (const std::string& key : entries_.entries() | std::views::keys) {
    if (key.starts_with("link." + child_of(path, "")))
      fail(ErrorKind::kUsage, "'viewfs://{}{}' lies above the mount point {}. Name a path within one.", name_, path,
           key.substr(5));
    // Any of these may claim the path before the fallback does.
    if (key.starts_with("linkRegex") || key.starts_with("linkNfly") || key.starts_with("linkMerge.")) {
      fail(ErrorKind::kUsage,
           "No plain link leads to 'viewfs://{}{}', and Ladle does not follow {}. Give the path's hdfs:// form.", name_,
           path, key.substr(0, key.find('.')));
    }
  }
  if (const auto root = entries_.get("linkMergeSlash").or_else([&] { return entries_.get("linkFallback"); }))
    return without_last_slash(*root) + path;
  fail(ErrorKind::kUsage, "'viewfs://{0}{1}' is below no mount point of fs.viewfs.mounttable.{0}.", name_, path);
}

}  // namespace ladle
