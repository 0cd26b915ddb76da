#pragma once

#include "connector/delegation.h"
#include "connector/directory_sink.h"

/// A directory's files when tasks on other machines write them. Each attempt writes to the scratch folder under names
/// of its own, so whatever is not adopted goes with that folder.
namespace ladle {

/// `format` is the one that `stored` is for. The files are numbered from `first_number`.
SinkTerms part_terms(const DirectorySpec& spec, const FormatOptions& format, const Schema& stored, int64_t first_number,
                     StagedDirectory& staged);

std::unique_ptr<TaskSink> make_part_task_sink(const Brief& brief, const TaskContext& context);

struct AdoptedPart {
  /// In the scratch folder.
  Location file;
  /// What it is to be called.
  std::string name;
};

/// Stages the task's large objects, and returns its data file.
AdoptedPart adopt_part(const std::string& receipt, StagedDirectory& staged);

}  // namespace ladle
