#include "connector/files.h"

#include "core/error.h"
#include "engine/staging/staged_directory.h"
#include "option/settings.h"
#include "storage/locator/locate.h"

namespace ladle {

DirectorySpec directory_spec(const Arguments& arguments, const std::string& table) {
  const Properties& properties = arguments.properties();
  DirectorySpec spec{
      .format = format_options(arguments, table),
      .basename = properties.get("mapreduce.output.basename").value_or("part"),
      .mark_success = properties.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs", true),
      .columns_are_in_place = properties.flag("ladle.columns.renamed") || properties.flag("ladle.columns.added"),
      .merge_memory = merge_memory(properties)};
  if (spec.basename.find_first_of("/\n") != std::string::npos)
    fail(ErrorKind::kUsage, "mapreduce.output.basename must be a plain file name.");
  const auto limit =
      arguments.integer("inline-lob-limit").or_else([&] { return properties.integer("sqoop.inline.lob.length.max"); });
  spec.inline_lob_limit = std::max<int64_t>(0, limit.value_or(spec.inline_lob_limit));
  if (const auto record = jar_record_class(arguments)) spec.format.text = record->output;
  return spec;
}

Location target_directory(const Arguments& arguments, const std::string& table) {
  if (const auto target = arguments.value("target-dir")) return locate(*target, arguments.properties());
  const Location warehouse = locate(arguments.value("warehouse-dir").value_or("."), arguments.properties());
  // A table's name may be anything, and must not lead out of the warehouse.
  const std::string name =
      table == "." || table == ".." ? replace_all(table, ".", "%2E") : replace_all(table, "/", "%2F");
  return locate(warehouse.child(name).uri(), arguments.properties());
}

int64_t merge_memory(const Properties& properties) {
  const int64_t bytes = properties.integer("ladle.merge.memory").value_or(int64_t{256} << 20);
  if (bytes < 1) fail(ErrorKind::kUsage, "ladle.merge.memory takes a number of bytes above 0.");
  return bytes;
}

bool writes_typed_files(const Arguments& arguments) {
  const FormatOptions format = format_options(arguments, "");
  return format.format != FileFormat::kText && format.format != FileFormat::kSequence &&
         format.types == TypeSystem::kLogical;
}

bool is_token_beside_files(const Arguments& arguments, const Promise& promise, const std::stop_token& stop) {
  return StagedDirectory::was_published(locate(promise.target, arguments.properties()), promise.token, stop);
}

void discard_token_beside_files(const Arguments& arguments, const Promise& promise) {
  StagedDirectory::discard_receipt(locate(promise.target, arguments.properties()), promise.token);
}

}  // namespace ladle
