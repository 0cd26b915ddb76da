#include "engine/staging/privacy.h"

#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

#include "storage/side_by_side.h"

namespace ladle {
namespace {

constexpr int kAllButOwner = S_IRWXG | S_IRWXO;

// Owners, groups and ACLs mean nothing on another file system, where the group gets what everybody has.
std::optional<Access> access_for(const Location& derived, const Location& origin) {
  std::optional<Access> access = origin.files->access(origin.path);
  if (!access || origin.files->root() == derived.files->root()) return access;
  return Access{.mode = without_group_rights(access->mode) & ACCESSPERMS};
}

// What a folder hands down was meant for every new file, so a group or ACL that comes from there stays.
void narrow(const Location& file, Access model, bool inherits_group) {
  const std::optional<Access> own = file.files->access(file.path);
  if (!own) return;
  model.mode = own->mode & (model.mode | S_IRWXU);
  if (inherits_group) model.group = own->group;
  if (model.acl.empty()) model.acl = own->acl;
  if (model != *own) file.files->grant(file.path, model);
}

// Nothing unless `origin` is a folder.
std::optional<Access> folder_access_for(const Location& derived, const Location& origin) {
  return origin.files->is_directory(origin.path) ? access_for(derived, origin) : std::nullopt;
}

std::optional<Access> strictest_file(const Location& derived, const Location& origin) {
  std::vector<FileInfo> files = origin.files->list(origin.path);
  std::erase_if(files, [](const FileInfo& file) { return file.is_directory || is_hidden(file.name); });
  if (files.empty()) return std::nullopt;
  const auto openness = [](const FileInfo& file) { return std::popcount<unsigned>(file.mode & kAllButOwner); };
  return access_for(derived, origin.child(std::ranges::min(files, {}, openness).name));
}

struct Matching {
  void match(const Location& folder, const Location& origin, const std::string& prefix,
             std::optional<Access> model) const {
    std::optional<Access> access = folder_access_for(folder, origin);
    if (access) model = strictest_file(folder, origin).or_else([&] { return model; });
    if (!access && !model) return;
    std::map<std::string, bool> entries;
    for (const FileInfo& entry : folder.files->list(folder.path)) entries[entry.name] = entry.is_directory;
    const auto match_entry = [&](const std::string& name) {
      if (entries.at(name)) {
        match(folder.child(name), origin.child(name), prefix + name + "/", model);
      } else if (model && is_new(prefix + name)) {
        narrow(folder.child(name), *model, access && (access->mode & S_ISGID) != 0);
      }
    };
    const std::vector<std::string> names(std::from_range, std::views::keys(entries));
    if (prefix.empty() && !folder.files->is_local()) {
      side_by_side(names, match_entry);
    } else {
      std::ranges::for_each(names, match_entry);
    }
    if (!access) return;
    // Nobody could move or clear up a folder that its owner cannot write.
    access->mode |= S_IRWXU;
    if (access != folder.files->access(folder.path)) folder.files->grant(folder.path, *access);
  }

  const std::function<bool(const std::string&)>& is_new;
};

}  // namespace

void open_as_private(const Location& folder, const Location& origin) {
  std::optional<Access> access = folder_access_for(folder, origin);
  if (!access) return;
  access->mode = (access->mode & S_ISGID) | S_IRWXU;
  access->owner.clear();
  folder.files->grant(folder.path, *access);
}

void match_access(const Location& folder, const Location& origin,
                  const std::function<bool(const std::string& name)>& is_new) {
  Matching{is_new}.match(folder, origin, "", std::nullopt);
}

void keep_as_private(const Location& file, const Location& origin) {
  std::optional<Access> model = access_for(file, origin);
  if (!model) return;
  const std::optional<Access> folder = access_for(file, origin.parent());
  if (folder && (folder->mode & S_IXOTH) == 0) {
    const bool shares_group = folder->group == model->group && (folder->mode & S_IXGRP) != 0;
    model->mode &= ~(shares_group ? S_IRWXO : kAllButOwner);
  }
  model->owner.clear();
  narrow(file, *model, false);
}

}  // namespace ladle
