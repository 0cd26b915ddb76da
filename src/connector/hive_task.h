#pragma once

#include "connector/delegation.h"
#include "connector/hive_files.h"

/// A Hive table's files when tasks on other machines write them.
namespace ladle {

/// What a HiveLayout is made from, and the folder that all attempts write to.
struct HiveBrief {
  bool hcatalog = false;
  NamedValues partition;
  hive::Table table;
  FormatOptions asked;
  bool by_query = false;
  bool validate = false;
  Location folder;
};

SinkTerms hive_terms(const HiveBrief& brief);
std::unique_ptr<TaskSink> make_hive_task_sink(const Brief& brief, const TaskContext& context);
/// Moves a task's files from the brief's `folder` to `files`.
void adopt_hive_files(const std::string& receipt, const Location& folder, HiveFiles& files);

}  // namespace ladle
