#pragma once

namespace ladle::cli {

/// Whether the site's log4j.properties sent Sqoop's log to standard output, where its scripts then look for it.
bool site_logs_to_output();

}  // namespace ladle::cli
