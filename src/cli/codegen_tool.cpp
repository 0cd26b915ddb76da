#include "cli/codegen_tool.h"

#include <filesystem>

#include "cli/hive_tools.h"
#include "codegen/jdk.h"
#include "codegen/source.h"
#include "connector/hive/connector.h"
#include "core/error.h"
#include "core/home.h"
#include "core/log.h"
#include "core/random_name.h"
#include "job/registry.h"
#include "option/settings.h"
#include "storage/local.h"
#include "types/java.h"

namespace ladle::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSupportJar = "ladle-records.jar";

codegen::RecordClass checked_record(const Invocation& invocation, const std::string& table) {
  const Arguments& arguments = invocation.arguments;
  codegen::RecordClass record{.name = record_class_name(arguments, table),
                              .output = format_options(invocation.arguments, table).text,
                              .input = input_text_options(arguments)};
  record.input.hive_replacement.reset();
  codegen::check_class_name(record.name);
  codegen::check_delimiters(record.output);
  codegen::check_delimiters(record.input);
  return record;
}

// Sqoop's, since scripts look there.
fs::path default_bindir() { return fs::path("/tmp") / ("sqoop-" + account_name()) / "compile" / random_token(); }

// A source that is there already may have been edited, so, as in Sqoop, the new one then goes beside the jar.
fs::path leave_source(const fs::path& usual, const fs::path& beside_jar, const std::string& source) {
  if (!fs::exists(usual) || fs::weakly_canonical(usual) == fs::weakly_canonical(beside_jar)) {
    codegen::replace_file(usual, source);
  } else if (read_local_file(usual) != source) {
    codegen::replace_file(beside_jar, source);
    log::warning(fmt::format("'{}' exists and is kept. The new source is '{}'.", usual.string(), beside_jar.string()));
    return beside_jar;
  }
  return usual;
}

void generate(const Invocation& invocation, const std::string& table, const Schema& schema) {
  const Arguments& arguments = invocation.arguments;
  codegen::RecordClass record = checked_record(invocation, table);
  record.schema = schema;
  const std::string source =
      codegen::java_source(record, arguments.properties().flag("sqoop.bigdecimal.format.string", true));
  const std::string class_path = replace_all(record.name, ".", "/");
  const auto compiled =
      codegen::find_jdk().transform([&](const fs::path& jdk) { return codegen::compile(jdk, class_path, source); });

  const fs::path outdir = arguments.value("outdir").value_or(".");
  const fs::path bindir = arguments.has("bindir") ? fs::path(arguments.text("bindir")) : default_bindir();
  const fs::path written = leave_source(outdir / (class_path + ".java"), bindir / (class_path + ".java"), source);
  if (!compiled) {
    log::warning(fmt::format("Wrote {}, but no jar: there is no JDK in JAVA_HOME or on PATH to compile it with.",
                             written.string()));
    return;
  }
  const std::string stem = arguments.value("class-name").value_or(table.empty() ? "QueryResult" : table);
  const fs::path jar = bindir / (replace_all(stem, "/", "%2F") + ".jar");
  log::sqoop_line("orm.CompilationManager", "Writing jar file: " + jar.string());
  codegen::replace_file(bindir / kSupportJar, compiled->support_jar);
  codegen::replace_file(bindir / (class_path + ".class"), compiled->class_file);
  codegen::replace_file(jar, compiled->jar);
  log::note(fmt::format("Wrote {} and {}. They need {} on the class path.", written.string(), jar.string(),
                        (bindir / kSupportJar).string()));
}

bool wants_record_class(const Arguments& arguments) {
  return !arguments.has("jar-file") &&
         (arguments.has("bindir") || arguments.has("outdir") || arguments.has("class-name"));
}

}  // namespace

void check_codegen_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.text("table").empty() && arguments.text("query").empty()) {
    fail(ErrorKind::kUsage, "--table or --query is required for code generation.");
  }
  checked_record(invocation, arguments.text("table"));
}

int run_codegen_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string table = arguments.text("table");
  const Schema schema = offered_columns({.connector = std::string(kTableConnector), .options = arguments}, {});
  log::sqoop_line("tool.CodeGenTool", "Beginning code generation");
  generate(invocation, table, schema);
  if (!arguments.has("hive-import")) return 0;
  const std::string stem = replace_all(table.empty() ? hive_spec(arguments, table).name.table : table, "/", "%2F");
  codegen::replace_file(fs::path(arguments.value("outdir").value_or(".")) / (stem + ".q"),
                        hive_script(arguments, table, schema, false));
  return 0;
}

void check_record_class_options(const Invocation& invocation, const std::string& table) {
  if (wants_record_class(invocation.arguments)) checked_record(invocation, table);
}

void leave_record_class(const Invocation& invocation, const std::string& table, const Schema& schema) {
  if (wants_record_class(invocation.arguments)) generate(invocation, table, schema);
}

}  // namespace ladle::cli
