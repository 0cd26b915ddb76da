#include "codegen/jdk.h"

#include <unistd.h>

#include <fstream>
#include <vector>

#include "codegen/support_sources.h"
#include "core/error.h"
#include "core/process.h"
#include "core/random_name.h"
#include "core/strings.h"
#include "storage/local.h"

namespace ladle::codegen {
namespace {

namespace fs = std::filesystem;

std::string first_complaint(const std::string& output) {
  const std::vector<std::string> lines = split(trim(output), '\n');
  for (const std::string& line : lines) {
    if (lower(line).contains("error")) return line;
  }
  return lines.empty() ? "it gave no reason" : lines.back();
}

// What the tool prints is kept in `folder`.
void run_tool(const fs::path& folder, const std::vector<std::string>& command) {
  const fs::path output = folder / "output";
  // In any other locale, Java cannot open the file of a class whose name is not ASCII.
  if (!run_command({.words = command, .variables = {"LC_ALL=C.UTF-8"}, .output = output, .errors = output})) {
    fail(ErrorKind::kUsage, "{} failed on the record class: {}", command.front(),
         first_complaint(read_local_file(output)));
  }
}

}  // namespace

std::optional<fs::path> find_jdk() {
  for (const fs::path folder : java_folders()) {
    if (access((folder / "javac").c_str(), X_OK) != 0) continue;
    // Some systems link only javac into a folder on the path.
    for (const fs::path& tools : {folder, fs::canonical(folder / "javac").parent_path()}) {
      if (access((tools / "jar").c_str(), X_OK) == 0) return tools;
    }
  }
  return std::nullopt;
}

Compiled compile(const fs::path& jdk, const std::string& class_path, std::string_view source) {
  const TemporaryFolder temporary("ladle-codegen");
  const fs::path& folder = temporary.path();
  const fs::path classes = folder / "classes";
  const fs::path record = folder / "record";
  fs::create_directory(classes);
  // Unlike --release, which JDK 8 lacks, -source and -target work everywhere.
  std::vector<std::string> javac{jdk / "javac", "-source", "8",          "-target",
                                 "8",           "-nowarn", "-proc:none", "-implicit:none"};
  javac.insert(javac.end(), {"-classpath", classes, "-sourcepath", folder / "declarations", "-d", classes});
  javac.push_back(folder / "source" / (class_path + ".java"));
  replace_file(javac.back(), source);
  for (const SourceFile& file : support_sources()) {
    replace_file(folder / file.path, file.text);
    if (file.path.starts_with("support/")) javac.push_back(folder / file.path);
  }
  run_tool(folder, javac);

  const std::string class_file = class_path + ".class";
  fs::create_directories((record / class_file).parent_path());
  fs::rename(classes / class_file, record / class_file);
  const auto pack = [&](const fs::path& contents) {
    run_tool(folder, {jdk / "jar", "cf", folder / "packed.jar", "-C", contents, "."});
    return read_local_file(folder / "packed.jar");
  };
  return {.class_file = read_local_file(record / class_file), .jar = pack(record), .support_jar = pack(classes)};
}

void replace_file(const fs::path& path, std::string_view contents) {
  const fs::path folder = fs::absolute(path).parent_path();
  const fs::path partial = folder / (".ladle-" + random_name());
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) {
    std::ofstream out(partial, std::ios::binary);
    out << contents;
    out.close();
    if (!out) error.assign(errno, std::generic_category());
  }
  if (!error) fs::rename(partial, path, error);
  if (!error) return;
  unlink(partial.c_str());
  fail(ErrorKind::kUsage, "Cannot write '{}': {}.", path.string(), error.message());
}

}  // namespace ladle::codegen
