#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "job/export.h"
#include "job/spec.h"

/// Tries what a job needs of each service, and moves no row.
namespace ladle {

struct Trial {
  std::string subject;
  /// Returns what it found, or throws the Error that the job would end with.
  std::function<std::string()> run;
};

/// To be run in order. The specs must outlive them.
std::vector<Trial> import_trials(const JobSpec& spec, const std::stop_token& stop);
std::vector<Trial> export_trials(const FileSourceSpec& files, const std::optional<HiveSpec>& hive, const LoadSpec& spec,
                                 const std::stop_token& stop);

}  // namespace ladle
