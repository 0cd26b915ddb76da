#include "cli/by_products.h"

#include <filesystem>

#include "cli/codegen_tool.h"
#include "connector/existing_files.h"
#include "core/error.h"
#include "core/log.h"
#include "format/avro/format.h"
#include "storage/local.h"

namespace ladle::cli {
namespace {

void leave_avro_schema(const Arguments& arguments, const DirectorySpec& sink, const Schema& schema) {
  // Rows that were added to other files took those files' types.
  const bool added = sink.mode == TargetMode::kAppend || arguments.has("merge-key") || arguments.has("incremental");
  const FormatOptions format =
      added && sink.target.files->stat(sink.target.path) ? following_existing_files(sink, schema).format : sink.format;
  const Location directory = local_location(arguments.value("outdir").value_or("."));
  const std::string path = child_of(directory.path, avro_format::record_name(format) + ".avsc");
  std::filesystem::create_directories(directory.path);
  directory.files->remove_all(path);
  const auto file = directory.files->create(path);
  file->write(avro_format::schema_json(schema, format));
  file->close();
}

}  // namespace

void leave_by_products(const Invocation& invocation, const JobSpec& job, const Schema& schema) {
  try {
    if (job.sink.format.format == FileFormat::kAvro) leave_avro_schema(invocation.arguments, job.sink, schema);
    leave_record_class(invocation, job.source.table, schema);
  } catch (const std::exception& error) {
    log::warning(fmt::format("{} The import itself is complete.", error.what()));
  }
}

}  // namespace ladle::cli
