#include "cli/directory_properties.h"

#include "core/error.h"

namespace ladle::cli {

DirectorySpec directory_properties(const Properties& properties) {
  DirectorySpec spec{
      .basename = properties.get("mapreduce.output.basename").value_or("part"),
      .mark_success = properties.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs", true),
      .columns_are_in_place = properties.flag("ladle.columns.renamed") || properties.flag("ladle.columns.added")};
  if (spec.basename.find_first_of("/\n") != std::string::npos)
    fail(ErrorKind::kUsage, "mapreduce.output.basename must be a plain file name.");
  spec.merge_memory = properties.integer("ladle.merge.memory").value_or(spec.merge_memory);
  if (spec.merge_memory < 1) fail(ErrorKind::kUsage, "ladle.merge.memory takes a number of bytes above 0.");
  return spec;
}

}  // namespace ladle::cli
