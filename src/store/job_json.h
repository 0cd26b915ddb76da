#pragma once

#include <nlohmann/json_fwd.hpp>

#include "store/store.h"

/// Saved jobs and their runs as they travel to and from the metastore. Reading throws the library's exceptions.
namespace ladle::store {

void to_json(nlohmann::json& object, const Job& job);
void from_json(const nlohmann::json& object, Job& job);
void to_json(nlohmann::json& object, const Run& run);
void from_json(const nlohmann::json& object, Run& run);

}  // namespace ladle::store
