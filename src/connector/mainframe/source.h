#pragma once

#include "connector/connector.h"
#include "connector/mainframe/data_sets.h"

namespace ladle::mainframe {

/// Its one column has a line in each row or, for a binary transfer, some bytes. `spec` must outlive it.
std::unique_ptr<Source> open_source(const Spec& spec, int readers, const std::stop_token& stop);

}  // namespace ladle::mainframe
